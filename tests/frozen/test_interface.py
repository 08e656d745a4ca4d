from tests.frozen.interface import interface, promised


def test_no_name_that_was_promised_has_disappeared(tmp_path):
    """To retire one on purpose, delete its line from interface.txt and say so in docs/backup.md."""
    kinds = {name.split()[0] for name in promised()}
    assert kinds == {"command", "flag", "route", "page", "setting", "variable", "mcp", "python", "dagster"}
    assert sorted(promised() - interface(tmp_path)) == []
