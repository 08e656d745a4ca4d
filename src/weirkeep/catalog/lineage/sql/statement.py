"""A run of tokens, read as words so that strings, quoted names and comments are never taken for keywords."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from sqlglot.tokenizer_core import Token, TokenType

QUOTED = "'"
STRINGS = frozenset({TokenType.STRING, TokenType.HEREDOC_STRING, TokenType.RAW_STRING, TokenType.NATIONAL_STRING})
OPENING, CLOSING = frozenset("([{"), frozenset(")]}")
_QUOTED_TYPES = STRINGS | {TokenType.IDENTIFIER}


@dataclass(frozen=True, slots=True)
class Statement:
    # The text that the tokens' offsets refer to, and how many lines of the script come before it.
    source: str
    lines_before: int
    tokens: list[Token]
    words: list[str]
    in_routine: bool = False

    @classmethod
    def of(cls, source: str, tokens: list[Token], lines_before: int = 0) -> Self:
        words = [QUOTED if token.token_type in _QUOTED_TYPES else token.text.upper() for token in tokens]
        return cls(source, lines_before, tokens, words)

    @property
    def line(self) -> int:
        return self.lines_before + self.tokens[0].line

    @property
    def text(self) -> str:
        return self.source[self.tokens[0].start : self.tokens[-1].end + 1] if self.tokens else ""

    def part(self, start: int, end: int | None = None) -> Self:
        return replace(self, tokens=self.tokens[start:end], words=self.words[start:end])

    def word(self, position: int) -> str:
        return self.words[position] if 0 <= position < len(self.words) else ""

    def outer_words(self, start: int = 0) -> Iterator[tuple[int, str]]:
        """The words outside all brackets and CASE expressions, less those that are parts of names."""
        brackets = cases = 0
        for position in range(start, len(self.words)):
            word = self.words[position]
            if word in OPENING or word in CLOSING:
                brackets += 1 if word in OPENING else -1
            elif brackets > 0 or self.word(position - 1) in (".", "@", "#"):
                continue
            elif word == "CASE" and position > start and self.word(position - 1) != "END":
                cases += 1
            elif word == "END" and cases:
                cases -= 1
            elif not cases:
                yield position, word

    def find(self, *wanted: str, start: int = 0) -> int | None:
        return next((position for position, word in self.outer_words(start) if word in wanted), None)

    def opens_cte(self, position: int) -> bool:
        """Whether the WITH here does so. The word also introduces hints and options."""
        after_name = position + (3 if self.word(position + 1) == "RECURSIVE" else 2)
        if self.word(after_name) == "(":
            after_name = self.closing(after_name) + 1
        defines = self.word(after_name) == "AS" and self.word(after_name + 1) in ("(", "MATERIALIZED", "NOT")
        return defines and self.word(position + 1) != "("

    def closing(self, opening: int) -> int:
        depth = 0
        for position in range(opening, len(self.words)):
            depth += (self.words[position] in OPENING) - (self.words[position] in CLOSING)
            if not depth:
                return position
        return len(self.words)

    def name_at(self, start: int) -> str:
        return self.part(start, self.name_end(start)).text

    def name_end(self, start: int) -> int:
        end = start + 1
        while self.word(end) in (".", "-") or (self.word(end) and self.word(end - 1) in (".", "-", "#")):
            end += 1
        return end
