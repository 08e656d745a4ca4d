"""Takes a playbook's inputs from a message by rules. Each rule strikes out what it has used."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from weirkeep.agents.playbooks.inputs import Input
from weirkeep.agents.references import as_text
from weirkeep.app.chat import quantities
from weirkeep.app.chat.phrases import only_says_go, subject_of
from weirkeep.app.chat.quantities import Sort, sort_of
from weirkeep.files.json_file import within_depth

_QUOTED = r"\"([^\"]*)\"|\u201c([^\u201d]*)\u201d|\u2018([^\u2019]*)\u2019|`([^`]*)`|(?<!\w)'((?:[^']|'(?=\w))*)'(?!\w)"
_STRUCK = "\0"
_YES, _NO = ("yes", "y", "true", "on", "sure", "yes please"), ("no", "n", "false", "off", "no thanks")


@dataclass
class Taken:
    # What the message named outright. Nothing overrules it, and None clears an earlier value.
    named: dict[str, Any] = field(default_factory=dict)
    # What was read from its wording.
    inferred: dict[str, Any] = field(default_factory=dict)
    # A name in it for which no input could be chosen.
    left_over: str = ""
    # Whether it has any words besides what it named.
    has_prose: bool = False

    @property
    def values(self) -> dict[str, Any]:
        return self.inferred | self.named


def take_inputs(
    message: str,
    inputs: Sequence[Input],
    now: datetime,
    own_words: Collection[str] = (),
    asked: Sequence[str] = (),
    terms: Collection[str] = (),
) -> Taken:
    """`asked` names the inputs for which the message is an answer. `now` is in the writer's time zone.

    `terms` names those that go into a search, and so take the subject and not the sentence, whatever they are called.
    """
    reader = _Reader(message.replace(_STRUCK, " "), inputs, now, terms)
    reader.take_named()
    whole = reader.rest
    reader.taken.has_prose = bool(whole)
    waiting = [each for each in reader.open() if each.name in asked]
    if len(asked) == 1 and waiting and whole:
        reader.taken.named[waiting[0].name] = value_of(waiting[0], _answer_in(whole), now)
        return reader.taken
    reader.take_by_wording()
    if not only_says_go(whole):
        reader.take_rest(whole, own_words, waiting)
    return reader.taken


def value_of(wanted: Input, text: str, now: datetime) -> Any:
    """All of the text, as this input's value. What does not read as its type is left, for the input to refuse."""
    sort, plain = sort_of(wanted), text.strip(" .!").lower()
    if sort is Sort.FLAG:
        return True if plain in _YES else False if plain in _NO else text
    if sort in (Sort.TEXT, Sort.QUESTION, Sort.OTHER):
        return _as_list(text) if wanted.is_list and not text.startswith("[") else text
    reader = _Reader(text, [wanted.model_copy(update={"required": True, "default": None})], now)
    reader.take_by_wording()
    return (
        text
        if wanted.type in ("any", "string") and reader.rest and not wanted.enum
        else reader.taken.values.get(wanted.name, text)
    )


def _answer_in(text: str) -> str:
    text = re.sub(r"(?i)^(it's|it is|use|try|make it) ", "", text)
    return _unquoted(quoted) if (quoted := re.fullmatch(_QUOTED, text.rstrip("."))) else text


def _unquoted(found: re.Match[str]) -> str:
    return next(each for each in found.groups() if each is not None)


def _as_list(text: str) -> list[str]:
    return [
        part.strip() for part in re.split(r",(?: and )?|;|\n" if "," in text else r" and |;|\n", text) if part.strip()
    ]


def _pattern_of(name: str) -> str:
    return "[ _-]".join(map(re.escape, re.split("[ _-]", name)))


class _Reader:
    def __init__(self, text: str, inputs: Sequence[Input], now: datetime, terms: Collection[str] = ()) -> None:
        self.text, self.inputs, self.now, self.taken = text, inputs, now, Taken()
        self.sorts = {each.name: sort_of(each) for each in inputs}
        self.sorts |= {name: Sort.TEXT for name in terms if self.sorts.get(name) is Sort.QUESTION}

    @property
    def rest(self) -> str:
        return re.sub(f"(?<! ) *+{_STRUCK}[{_STRUCK} ]*", " ", self.text).strip(" ,;\n")

    def open(self, *sorts: Sort) -> list[Input]:
        return [
            e for e in self.inputs if e.name not in self.taken.values and (not sorts or self.sorts[e.name] in sorts)
        ]

    def strike(self, start: int, end: int) -> None:
        self.text = self.text[:start] + _STRUCK * (end - start) + self.text[end:]

    def take_named(self) -> None:
        """`name=value` or `name: value`. Without quotes, a text runs to the next name."""
        names = "|".join(f"({_pattern_of(each.name)})" for each in self.inputs) or "(?!)"
        label = re.compile(rf"(?i)(?<![\w?&/-])(?:--)?(?:{names})(?: ?=(?!=)|:(?=\s))")
        quotes = [each.span() for each in re.finditer(_QUOTED, self.text)]
        labels = [f for f in label.finditer(self.text) if not any(a < f.start() < b for a, b in quotes)]
        for found, end in zip(labels, [*(each.start() for each in labels[1:]), len(self.text)], strict=False):
            wanted, tail = self.inputs[(found.lastindex or 1) - 1], self.text[found.end() : end]
            value, length = self._value_at(wanted, tail.lstrip())
            self.taken.named[wanted.name] = value
            self.strike(found.start(), end - len(tail.lstrip()) + length)

    def _value_at(self, wanted: Input, text: str) -> tuple[Any, int]:
        if quoted := re.match(_QUOTED, text):
            return value_of(wanted, _unquoted(quoted), self.now), quoted.end()
        if text[:1] in "[{":
            with suppress(ValueError, RecursionError):
                value, length = json.JSONDecoder().raw_decode(text)
                return within_depth(value), length
        line = re.sub(r"(,| and)$", "", re.split(r"[;\n]", text)[0].rstrip())
        if not wanted.is_list and (length := quantities.leading(sort_of(wanted), line, self.now)):
            line = line[:length]
        return value_of(wanted, line, self.now) if line else None, len(line)

    def take_by_wording(self) -> None:
        self._take_quoted()
        self._take_choices()
        self._take_flags()
        has_text = any(sort_of(each) in (Sort.TEXT, Sort.QUESTION) for each in self.inputs)
        for rule in (quantities.labelled_numbers, quantities.dates, quantities.numbers):
            for name, value, start, end in rule(self.text, self.open(), self.now, has_text):
                self.taken.inferred[name] = value
                self.strike(start, end)

    def _take_quoted(self) -> None:
        for found in list(re.finditer(_QUOTED, self.text)):
            texts = sorted(self.open(Sort.TEXT), key=lambda each: not each.is_needed)
            before = self.text[: found.start()]
            labelled = [e for e in texts if re.search(rf"(?i)\b{_pattern_of(e.name)}( is)? $", before)]
            if (wanted := next(iter(labelled or texts), None)) is None:
                return
            if wanted.is_list:
                every = list(re.finditer(_QUOTED, self.text))
                self.taken.inferred[wanted.name] = [_unquoted(each) for each in every]
                self.strike(every[0].start(), every[-1].end())
                return
            self.taken.inferred[wanted.name] = _unquoted(found)
            self.strike(*found.span())

    def _take_choices(self) -> None:
        for wanted in self.open(Sort.CHOICE):
            chosen = []
            for choice in sorted(wanted.enum, key=lambda each: -len(as_text(each))):
                # A code such as OR or IN is also a word, unless it is all that was said.
                is_code = len(as_text(choice)) <= 2 and len(self.rest) > 2
                pattern = rf"(?<![\w.-]){_pattern_of(as_text(choice))}(?![\w-])"
                if found := re.search(pattern, self.text, 0 if is_code else re.IGNORECASE):
                    is_denied = re.search(r"(?i)\b(not|except|without) $", self.text[: found.start()])
                    chosen += [] if is_denied else [(found.start(), choice)]
                    self.strike(*found.span())
            values = [choice for _, choice in sorted(chosen, key=lambda each: each[0])]
            if len(values) == 1 or (values and wanted.is_list):
                self.taken.inferred[wanted.name] = values if wanted.is_list else values[0]

    def _take_flags(self) -> None:
        for wanted in self.open(Sort.FLAG):
            name = _pattern_of(re.sub("^(include|with|is|show|use)_", "", wanted.name))
            denial = r"(no|not|without|exclud\w+|skip|(?:don't|do not) \w+) "
            if found := re.search(rf"(?i)\b(?:{denial}|(?:with|includ\w+) )?(?:the )?{name}\b", self.text):
                self.taken.inferred[wanted.name] = not found[1]
                self.strike(*found.span())

    def take_rest(self, whole: str, own_words: Collection[str], waiting: Sequence[Input]) -> None:
        if questions := self.open(Sort.QUESTION):
            self.taken.inferred[max(questions, key=lambda each: each.is_needed).name] = whole
        subject, is_a_name = subject_of(self.rest, own_words)
        texts = self.open(Sort.TEXT)
        needed = [each for each in texts if each.is_needed and (not waiting or each in waiting)]
        if not subject or not texts:
            return
        if len(needed) == 1 or (len(texts) == 1 and is_a_name and not questions and not self._has_a_text()):
            wanted = (needed or texts)[0]
            self.taken.inferred[wanted.name] = value_of(wanted, subject, self.now)
        elif len(parts := [part.strip() for part in subject.split(",")]) == len(needed) and waiting:
            self.taken.inferred |= {each.name: part for each, part in zip(needed, parts, strict=True)}
        elif is_a_name:
            self.taken.left_over = subject

    def _has_a_text(self) -> bool:
        return any(self.sorts[name] is Sort.TEXT for name in self.taken.values)
