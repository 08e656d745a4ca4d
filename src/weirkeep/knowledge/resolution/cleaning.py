"""Text as it is compared: without case, accents or punctuation, and empty if it only stands in for a value."""

import html
import re
import unicodedata
from functools import cache, lru_cache

from anyascii import anyascii

# Longer text is prose, and comparing it costs the square of its length.
LONGEST = 300

_PLACEHOLDERS = frozenset(
    phrase.replace(" ", "")
    for phrase in re.split(
        r",\s*",
        """n a, nan, nat, null, nil, none, no name, unnamed, no data, no value, blank, empty, missing, undefined,
        unknown, unk, not known, name unknown, unknown unknown, unknown name, not applicable, not available,
        not provided, not given, not specified, not stated, not listed, not disclosed, undisclosed, unspecified, tbd,
        tba, tbc, withheld, name withheld, redacted, confidential, refused, declined, anonymous, anon, anonymous donor,
        various, other, misc, miscellaneous, same, same as above, see above, see attached, see attachment, self,
        self employed, selfemp, unemployed, not employed, retired, homemaker, requested, info requested,
        information requested, information requested per best efforts, best efforts, test, test test, none none,
        null null, n a n a, fnu lnu, first last, firstname lastname""",
    )
)
# What forms hold in place of an id.
_NO_ID = frozenset(
    {"appliedfor", "applied", "pending", "exempt", "foreign", "foreignus", "onfile", "notrequired", "no"}
)
_FILLER = re.compile(r"0*|x{3,}|9{7,}|1{7,}|123456789|1234567890")
# Apostrophes, and the colour codes of text copied from a terminal.
_SILENT = re.compile("\x1b\\[[0-9;]*m|['`\u00b4\u2018\u2019\u02bc]")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_DATE = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T]00:00(?::00)?)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})")
_SHORT_FORMS = {
    "street": "st", "avenue": "ave", "road": "rd", "drive": "dr", "boulevard": "blvd", "lane": "ln", "court": "ct",
    "place": "pl", "suite": "ste", "apartment": "apt", "highway": "hwy", "north": "n", "south": "s", "east": "e",
    "west": "w", "saint": "st",
}  # fmt: skip


def words(text: str) -> list[str]:
    text = _SILENT.sub("", html.unescape(text[:LONGEST]) if ";" in text else text[:LONGEST])
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return "".join(map(_plain, unicodedata.normalize("NFKC", text).casefold())).split()


@cache
def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" or "\u0300" <= character <= "\u036f":
        return ""
    if category[0] not in "LMN":
        return " "
    script = unicodedata.name(character, "").partition(" ")[0]
    if script == "LATIN" or category == "Nd":
        return "".join(_ASCII_WORD.findall(anyascii(character).lower()))
    # Elsewhere a mark makes another letter or is a vowel, so it stays.
    return unicodedata.normalize("NFD", character)[0] if script == "GREEK" else character


def is_placeholder(text: str) -> bool:
    """Whether the text is empty, or stands where a value is missing, as `N/A` and `SELF-EMPLOYED` do."""
    return _stands_in("".join(words(text)))


def _stands_in(squashed: str) -> bool:
    return squashed in _PLACEHOLDERS or _FILLER.fullmatch(squashed) is not None


@lru_cache(maxsize=20_000)
def clean_value(text: str) -> str:
    if date := _DATE.fullmatch(text.strip()):
        text = f"{date[1]}{date[2]:0>2}{date[3]:0>2}"
    elif date := _YEAR_LAST.fullmatch(text.strip()):
        # A wrong guess at the order is made for every such date, so equal dates stay equal.
        month, day = (date[3], date[1]) if int(date[1]) > 12 or date[2] == "." else (date[1], date[3])
        text = f"{date[4]}{month:0>2}{day:0>2}"
    found = words(text)
    squashed = "".join(found)
    if _stands_in(squashed):
        return ""
    return squashed if squashed.isdigit() else " ".join(_SHORT_FORMS.get(word, word) for word in found)


def normalise_id(text: str) -> str:
    """An external id without punctuation or the leading zeros that spreadsheets drop. Empty for a placeholder."""
    squashed = "".join(words(text.strip().removesuffix(".0")))
    return "" if _stands_in(squashed) or squashed in _NO_ID else squashed.lstrip("0")
