"""One message with the cause and the fix, exit status 2, and the state as it was."""

import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.servers import free_port
from tests.support.shortcuts import duckdb_files


@pytest.fixture
def refused(cli, lite, tmp_path):
    def state():
        with closing(sqlite3.connect(tmp_path / ".weirkeep/state.db")) as connection:
            return [line for line in connection.iterdump() if "leases" not in line]

    def expect(*command, saying):
        before = state()
        done = cli(*command, "--json")
        assert (done.status, done.err.count("\n"), state()) == (2, 2, before)
        assert all(words in done.err and words in done.json["error"] for words in saying), done.err
        return done

    lite.sql("CREATE TABLE fct_sales (id integer, updated_at timestamp)")
    cli("connect", "wh", lite.url)
    cli("enroll", "wh", "--all")
    return expect


@pytest.mark.parametrize(
    ("command", "saying"),
    [
        ("connect new shop.db", ["://", "duckdb:///PATH"]),
        ("connect new postgresqll://127.0.0.1/db", ["Did you mean 'postgresql'"]),
        ("connect new duckdb:///nowhere.db", ["no database file", "nowhere.db"]),
        ("connect new duckdb:///shop.sqlite", ["sqlite:///PATH"]),
        ("connect wh sqlite:///other.db", ["exists already", "connection edit"]),
        ("connect a|b sqlite:///shop.sqlite", ["letters, digits"]),
        ("connect new sqlite:///shop.sqlite --timezone Mars", ["not a time zone"]),
        ("connection edit wh --url sqlite:///nowhere.db", ["no database file"]),
        ("connection edit wh", ["Nothing to change"]),
        ("connection remove wh", ["1 watched table", "--yes"]),
        ("scan whh", ["Did you mean 'wh'"]),
        ("enroll wh", ["--all"]),
        ("enroll wh main.fct_sale", ["Did you mean 'main.fct_sales'"]),
        ("enroll wh --all --sla 0", ["--sla", "90, 6h or 2d"]),
        ("enroll wh --all --checks volum", ["Did you mean 'volume'"]),
        ("history nothing", ["no watched table"]),
        ("mark wh fct_sales expected", ["no such alarm"]),
    ],
)
def test_wrong_arguments(refused, tmp_path, command, saying):
    refused(*command.split(), saying=saying)
    assert not (tmp_path / "nowhere.db").exists()


def test_a_misspelt_setting(refused, tmp_path):
    (tmp_path / "weirkeep.yaml").write_text("scan:\n  every_minute: 5\n")
    refused("scan", saying=["weirkeep.yaml, line 2", "Did you mean 'every_minutes'"])


def test_a_server_that_is_not_there(refused):
    refused("connect", "new", f"postgresql://me@127.0.0.1:{free_port()}/db", saying=["refused", "host and port"])


def test_a_missing_driver(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg2", None)
    monkeypatch.delitem(sys.modules, "weirkeep.warehouse.adapters.postgres", raising=False)
    refused("connect", "new", f"postgresql://127.0.0.1:{free_port()}/db", saying=["not installed", "psycopg2"])


def test_a_locked_duckdb_file(refused, duck, tmp_path, monkeypatch):
    monkeypatch.setenv("WEIRKEEP_SCAN__LOCK_TIMEOUT_SECONDS", "0.05")
    duckdb_files.release()
    holding = "import duckdb; held = duckdb.connect('shop.duckdb'); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", holding], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        refused("connect", "new", duck.url, saying=["locked", "Close that program"])
        writer.communicate(b"\n")


def test_a_port_in_use(refused):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused("up", "--dagster-port", taken.getsockname()[1], saying=["already in use", "--dagster-port"])


def test_the_demo_leaves_a_folder_that_is_not_its_own(refused, tmp_path):
    refused("demo", "--once", "--folder", tmp_path, saying=["did not make it"])


def test_a_password_is_never_stored_or_shown_in_clear(refused, cli, postgres, tmp_path, monkeypatch):
    password = "s3cr@t/pa:ss"
    postgres.guard_with(password)
    wrong = refused("connect", "a", postgres.url("postgres", "guarded:not-this-one"), saying=["authentication failed"])
    assert "not-this-one" not in wrong.out + wrong.err

    assert cli("connect", "a", postgres.url("postgres", f"guarded:{password}")).status == 0
    monkeypatch.setenv("SHOP_PASSWORD", password)
    assert cli("connect", "b", postgres.url("postgres", "guarded"), "--password-env", "SHOP_PASSWORD").status == 0
    assert [cli("connection", "test", name).status for name in "ab"] == [0, 0]
    assert "s3cr" not in cli("connection", "list").out + cli("connection", "list", "--json").out
    assert not any(b"s3cr" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())

    monkeypatch.delenv("SHOP_PASSWORD")
    refused("connection", "test", "b", saying=["SHOP_PASSWORD", "not set"])


def test_a_usage_error_is_json_too_if_that_was_asked_for(cli):
    for command, saying in (
        ("scan --tabel x", "No such option: --tabel"),
        ("connect wh", "Missing argument"),
        ("audit --limit many", "Invalid value for '--limit'"),
        ("tabel list", "No such command 'tabel'"),
        ("connect wh a postgresql://ann:hunter2@127.0.0.1/db", "unexpected extra argument"),
    ):
        plain, done = cli(*command.split()), cli(*command.split(), "--json")
        assert (plain.status, plain.out, done.status) == (2, "", 2)
        assert saying in plain.err and saying in done.err and saying in done.json["error"]
        assert "hunter2" not in done.out
    helped = cli("scan", "--json", "--help")
    assert helped.status == 0 and '"error"' not in helped.out
