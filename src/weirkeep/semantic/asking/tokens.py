"""A question as tokens that remember where they were written."""

import re
from dataclasses import dataclass
from functools import lru_cache

from weirkeep.catalog.words import NAMES_REMEMBERED
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import one_line
from weirkeep.semantic.retrieval.words import plain, words_of

_IDIOMS = {
    **dict.fromkeys(("other than", "apart from"), "except"),
    **dict.fromkeys(("all time", "of all time", "for all time"), "ever"),
    **{f"{unit} by {unit}": f"{unit.replace('day', 'dai')}ly" for unit in ("day", "week", "month", "quarter", "year")},
}
# Signs that could change a number are tokens, so that they cannot be overlooked.
_TOKEN = re.compile(
    rf"(?ai:{'|'.join(_IDIOMS)})\b|"
    r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f])*(?:['\u2019]s\b)?|\d+(?:[.,]\d+)*|!=|(?<!\w)-|[^\w\s\-.?!:;=()'\"`\u2018-\u201e]"
)
_SPELT_OUT = {"avg": "average", "mean": "average", "qty": "quantity", "amt": "amount", "&": "and", "vs": "versus"}
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
NUMBERS = {word: number for number, word in enumerate(_NUMBERS.split(), start=1)} | {"twenty": 20, "thirty": 30}


@dataclass(frozen=True)
class Token:
    word: str
    # The same for every spelling of the word.
    key: str
    start: int
    end: int

    @property
    def number(self) -> int | None:
        return int(self.word) if self.word.isdecimal() and len(self.word) < 10 else NUMBERS.get(self.word)


def checked(question: str) -> str:
    if len(question) > limits.QUESTION_CHARACTERS:
        raise InvalidInputError(
            f"A question has at most {limits.QUESTION_CHARACTERS:,} characters.", "Ask one thing at a time."
        )
    if not (line := one_line(question)):
        raise InvalidInputError("The question is empty.", "Ask something such as 'revenue by city last month'.")
    return line


def tokens_of(text: str) -> list[Token]:
    tokens = []
    for found in _TOKEN.finditer(text):
        if " " in found[0]:
            meaning = _IDIOMS[found[0].lower()]
            tokens.append(Token(meaning, plain(meaning), *found.span()))
            continue
        word = re.sub(r"['\u2019]s$", "", found[0].lower())
        bare = "".join(words_of(word)) if word[0].isalpha() else word
        tokens.append(Token(_SPELT_OUT.get(word, word), plain(_SPELT_OUT.get(bare, bare)), *found.span()))
    return tokens


def key_of(phrase: str) -> str:
    """Without gaps, so that `dine_in`, `DineIn` and "dine in" are one."""
    return "".join(map(_key_of_name, phrase.split()))


@lru_cache(maxsize=NAMES_REMEMBERED)
def _key_of_name(name: str) -> str:
    return "".join(plain(_SPELT_OUT.get(word, word)) for word in words_of(name))
