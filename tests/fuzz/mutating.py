"""Turns sound input into input that is nearly so, the same for each seed."""

import io
import json
import re
import zipfile

import yaml

from tests.support.documents import archive

_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_NUMBERS = ["0", "-1", "00", "13", "31", "99", "9999", "0001", "0000", "1e999", "1e-999", "nan", "inf", "9" * 10]
_NUMBERS += ["9" * 20, "9" * 400, "9" * 5000, "1.5", "\u00b2", "\u0663", "\u00bd", "\u2460"]
_PIECES = [*"()[]{}<>'\"`\\,;:.-+*/%&|@#$!?=~^_ \t\n\r\0", *_NUMBERS, "{{", "}}", "--", "/*", "]]>", "&#0;", "%00"]
_PIECES += [
    "\u0130",
    "\u0131",
    "\u017f",
    "\u212a",
    "\u00df",
    "\u0301",
    "\u200b",
    "\u2028",
    "\x85",
    "\ufeff",
    "\U0001f600",
]
_PIECES += ["\\ud800", "\\u0000", "null", "None", "9999-12-31", "0001-01-01", "2026-02-30", "24:00", "+99:99"]
_VALUES = [
    None,
    True,
    0,
    -1,
    10**30,
    1.5,
    1e308,
    "",
    " ",
    "a\0",
    "{a}",
    "a" * 300,
    [],
    {},
    [[]],
    [None],
    [{}],
    {"": ""},
]
_NESTS = [("(", ")"), ("[", "]"), ("{", "}"), ("<a>", "</a>"), ('{"a":', "}"), ("not ", ""), ("-", ""), ("> ", "")]


def mutated(dice, seeds, *, is_tree=False):
    given = dice.choice(seeds)
    if isinstance(given, bytes):
        return _in_bytes(dice, given)
    if is_tree and dice.random() < 0.75:
        return _in_tree(dice, given)
    return _in_text(dice, given, dice.choice(seeds))


def stretched(dice, seeds, length):
    """With a few words repeated or nested up to that length, which shows work that grows faster than the text."""
    tokens = _TOKEN.findall(dice.choice(seeds))
    start = dice.randrange(len(tokens))
    end = start + dice.randint(1, 4)
    before, middle, after = ("".join(part) for part in (tokens[:start], tokens[start:end], tokens[end:]))
    opening, closing = dice.choice([(middle, "")] * 12 + [(dice.choice(_PIECES), "")] * 6 + _NESTS)
    times = max(0, length - len(before + middle + after)) // len(opening + closing)
    return before + opening * times + middle + closing * times + after


def _in_text(dice, text, other):
    tokens, others = _TOKEN.findall(text) or [""], _TOKEN.findall(other) or [""]
    for _ in range(dice.choice([1, 1, 2, 4])):
        at, there = dice.randrange(len(tokens)), dice.randrange(len(others))
        numbers = [place for place, token in enumerate(tokens) if token.isdigit()]
        match dice.randrange(8):
            case 0:
                tokens[at : at + dice.randint(1, 4)] = [""]
            case 1:
                tokens[at:at] = others[there : there + dice.randint(1, 8)]
            case 2:
                tokens[at] = others[there]
            case 3:
                tokens[at:] = others[there:] if dice.random() < 0.7 else [""]
            case 4 if numbers:
                tokens[dice.choice(numbers)] = dice.choice(_NUMBERS)
            case 5:
                (opening, closing), times = dice.choice(_NESTS), dice.choice([1, 2, 25, 45, 190, 1100])
                tokens[at] = opening * times + tokens[at] + closing * times
            case _:
                tokens[at : at + dice.randrange(2)] = [dice.choice(_PIECES)]
    return "".join(tokens)


def _in_tree(dice, text):
    data = json.loads(text) if text.startswith('{"') else yaml.load(text, yaml.CBaseLoader)
    places, holders = [], [data]
    for holder in holders:
        places += [(holder, key) for key in (holder if isinstance(holder, dict) else range(len(holder)))]
        holders += [
            each for each in (holder.values() if isinstance(holder, dict) else holder) if isinstance(each, dict | list)
        ]
    for holder, key in dice.sample(places, dice.choice([1, 1, 2])):
        (elsewhere, name), kind = dice.choice(places), dice.randrange(5)
        if kind < 2 and isinstance(holder[key], str):
            holder[key] = _in_text(dice, holder[key], str(elsewhere[name])[:200])
        elif kind == 2 and isinstance(holder, dict):
            holder[str(name)] = json.loads(json.dumps(elsewhere[name]))
        else:
            holder[key] = json.loads(json.dumps(elsewhere[name] if kind == 3 else dice.choice(_VALUES)))
    return json.dumps(data, ensure_ascii=False)


def _in_bytes(dice, content):
    if content.startswith(b"PK") and dice.random() < 0.7:
        with zipfile.ZipFile(io.BytesIO(content)) as packed:
            parts = {name: packed.read(name).decode() for name in packed.namelist()}
        name = dice.choice([*parts, *(name for name in parts if "sheet" in name)])
        return archive(parts | {name: _in_text(dice, parts[name], parts[name])})
    at = dice.randrange(len(content))
    return content[:at] + dice.randbytes(dice.randrange(3)) + content[at + dice.choice([0, 1, 1, 2, 50, 10**6]) :]
