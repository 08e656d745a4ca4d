import random
from contextlib import suppress
from typing import Any, Literal

import pytest
from pydantic import Field

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.settings import Section
from weirkeep.files.yaml_file import read_yaml


class Rule(Section):
    column: str
    kind: Literal["unique", "not_null"] = "unique"
    values: list[str | int | float | bool] = Field(default_factory=list)


class Limits(Section):
    retries: int = 2
    strict: bool = True


class Project(Section):
    name: str | None = None
    limits: Limits = Field(default_factory=Limits)
    rules: list[Rule] = Field(default_factory=list)
    named: dict[str, Rule] = Field(default_factory=dict)
    free: Any = None


@pytest.fixture
def read(write):
    return lambda text: read_yaml(write(text, "p.yaml"), Project)


@pytest.fixture
def refusal(read):
    def refusal(text):
        with pytest.raises(InvalidInputError) as caught:
            read(text)
        return str(caught.value)

    return refusal


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n", "limits:\nrules:\nnamed:\nname:\n"])
def test_empty_means_defaults(read, text):
    assert read(text) == Project()


@pytest.mark.parametrize("word", ["no", "on", "NO", "true", "010", "12:30", "2024-01-31", "1.10", "1e3", "0x1F", "7"])
def test_text_stays_text(read, word):
    project = read(f"name: {word}\nnamed:\n  {word}: {{column: {word}}}")
    assert project.name == project.named[word].column == word


def test_other_types_follow_the_model(read):
    project = read("limits: {retries: 010, strict: no}\nrules: [{column: a, values: [NO, 1, '1', 1.5, 1.10, true]}]")
    assert project.limits == Limits(retries=10, strict=False)
    assert project.rules[0].values == ["NO", 1, "1", 1.5, "1.10", True]
    assert read("free: [on, 010, 12:30, 3, 0.5, false, null]").free == ["on", "010", "12:30", 3, 0.5, False, None]


def test_anchors_and_merges(read):
    project = read("rules:\n- &a {column: x, kind: not_null}\n- <<: *a\n  column: y")
    assert project.rules[1] == Rule(column="y", kind="not_null")


def test_harmless_tabs_and_pasted_spaces(read):
    assert read("limits:\t\n\xa0\xa0retries:\t5\t\n").limits.retries == 5


def test_all_problems_are_reported_with_their_lines(refusal):
    message = refusal("nmae: a\nretries: 1\nrules:\n  - column: a\n    kind: uniqe\n  - colum: b\nrules2: 1\nnmae: b")
    for expected in (
        "line 1: 'nmae' is not a known key. Did you mean 'name'?",
        "line 2: 'retries' is not a known key. It belongs under 'limits'",
        "line 5: 'rules[0].kind' should be 'unique' or 'not_null'. Did you mean 'unique'?",
        "line 6: 'rules[1].colum' is not a known key. Did you mean 'column'?",
        "line 6: 'rules[1].column' is missing",
        "line 8: 'nmae' is already set on line 1",
    ):
        assert f"p.yaml, {expected}" in message


BOMB = "free:\n- &a0 [x]\n" + "".join(f"- &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("limits:\n\tretries: 1", "line 2: there is a tab"),
        ("limits:\n  retries: true", "line 2: 'limits.retries' should be a whole number"),
        ("limits:\n  retries:", "line 2: 'limits.retries' has no value"),
        ("limits.retries: 1", "indented under 'limits'"),
        ("limits:\n  name: a", "It belongs at the top level"),
        ("rules:\n  column: a", "line 1: 'rules' should be a list"),
        ("- a", "the file should hold 'key: value' lines"),
        ("name: 'a\nfree: 1", "line 1: a quote is never closed"),
        ("name: “a”", "curly quotes"),
        ("name: a\n---\nname: b", "line 3: a second document"),
        ("```yaml\nname: a\n```", "code fence"),
        ("free: !!python/name:os.getcwd", "tags are not read"),
        ("free: &a [*a]", "refer to themselves"),
        ("free: &a {<<: *a}", "refer to themselves"),
        pytest.param("free: " + "[" * 5000, "nested more than 50 deep", id="deep"),
        pytest.param(BOMB, "its aliases stand for more", id="bomb"),
    ],
)
def test_refusals(refusal, text, expected):
    assert expected in refusal(text)


@pytest.mark.parametrize(
    "text",
    ["limits: {retries: hunter2}", "name: *hunter2", "name: !hunter2", "name: 'hunter2", "limits: {key:hunter2}"],
)
def test_values_are_not_echoed(refusal, text):
    assert "hunter2" not in refusal(text)


def test_damaged_files_are_read_or_refused(read):
    chance = random.Random(1)
    for _ in range(400):
        text = list('name: "a"\nlimits:\n  retries: 3\nrules:\n  - &r {column: a, values: [1, b]}\n  - <<: *r\n')
        for _ in range(3):
            text[chance.randrange(len(text))] = chance.choice(" \n\t:-[]{}&*!|>'\"%?#\\")
        with suppress(InvalidInputError):
            read("".join(text))
