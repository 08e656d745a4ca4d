"""Parts a question into the things that it names and the words between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from weirkeep.catalog.words import vocabulary
from weirkeep.core.wall_time import WEEKDAYS
from weirkeep.semantic.asking.lexicon import Kind, Lexicon, Term, lexicon_of
from weirkeep.semantic.asking.periods import Calendar, Period, find_periods
from weirkeep.semantic.asking.tokens import Token, tokens_of
from weirkeep.semantic.layer import Layer
from weirkeep.semantic.rules import week_start

# Leaving any of these out changes no number.
HARMLESS = vocabulary(
    "a an the what how much is are was were be been do does did has have had there show tell give get list display me "
    "us i we our my you can could would like want see know please of in for on at from during and , it its their "
    "make made placed that all overall just only with ever altogether hi hello thanks"
)
GROUPING = vocabulary("by per each every across which")
NEGATING = vocabulary("not non excluding exclude except without outside")
HIGHEST, LOWEST = (
    vocabulary("top highest most largest biggest greatest"),
    vocabulary("bottom lowest least fewest smallest"),
)
GRAMMAR = HARMLESS | GROUPING | NEGATING | HIGHEST | LOWEST | vocabulary("or versus total many number count")
# Codes of countries and states, and first names.
_ALSO_VALUES = vocabulary("us it me my i a an in at on is be do are was will can hi")
_BEFORE_A_VALUE = NEGATING | vocabulary("in the from or and versus ,")
_LONGEST_PHRASE = 10


@dataclass(frozen=True)
class Mention:
    """A period, a phrase with the terms that it may stand for, or else a single word."""

    text: str
    start: int
    end: int
    # Only for a single token.
    word: str = ""
    number: int | None = None
    terms: tuple[Term, ...] = ()
    period: Period | None = None

    def of(self, *kinds: Kind) -> list[Term]:
        """Of the first of these kinds that it has. Whole names push out shortened ones."""
        for kind in kinds:
            if found := [term for term in self.terms if term.kind == kind]:
                return [term for term in found if not term.loose] or found
        return []

    @property
    def is_bare(self) -> bool:
        return not self.terms and not self.period


def mentions_in(layer: Layer, question: str, today: date, values: Lexicon | None = None) -> list[Mention]:
    """The longest phrases win."""
    tokens, lexicons = tokens_of(question), (lexicon_of(layer), values or {})
    mentions = _parted(question, tokens, lexicons, Calendar(today))
    calendar = calendar_of(layer, connection_of(layer, mentions), today)
    return _parted(question, tokens, lexicons, calendar) if calendar.first_weekday else mentions


def connection_of(layer: Layer, mentions: Sequence[Mention]) -> str:
    """That of the first measure named, or else any."""
    measures = (layer.measures.get(term.name) for each in mentions for term in each.of("measure", "count"))
    return next((measure.connection for measure in measures if measure), next(iter(layer.sources), ""))


def is_out_of_place(mentions: Sequence[Mention], at: int) -> bool:
    """A small word where only a value can stand: "in the us" is about a country."""
    word, before = mentions[at].word, mentions[at - 1] if at else None
    if not before or word not in _ALSO_VALUES:
        return False
    is_last = at == len(mentions) - 1
    if word in ("a", "an", "in", "at", "on", "is", "be", "do", "are", "was"):
        return is_last and before.word in ("in", "the", "for", "from")
    if is_last and before.word in ("about", "and", "or", "versus"):
        return True
    return before.word in ("in", "the", "from", "outside") and (is_last or word in ("us", "it", "me"))


def calendar_of(layer: Layer, connection: str, today: date) -> Calendar:
    return Calendar(today, WEEKDAYS.index(week_start(layer, connection)))


def _parted(question: str, tokens: list[Token], lexicons: Sequence[Lexicon], calendar: Calendar) -> list[Mention]:
    candidates = [*_periods(question, tokens, calendar), *_phrases(question, tokens, lexicons)]
    candidates += [(position, position + 1, (), None) for position in range(len(tokens))]
    taken: set[int] = set()
    chosen = []
    for first, after, terms, period in sorted(candidates, key=_precedence):
        if taken.isdisjoint(range(first, after)):
            taken.update(range(first, after))
            start, end = tokens[first].start, tokens[after - 1].end
            word, number = (tokens[first].word, tokens[first].number) if after == first + 1 else ("", None)
            chosen.append(Mention(question[start:end], start, end, word, number, terms, period))
    return sorted(chosen, key=lambda mention: mention.start)


_Candidate = tuple[int, int, tuple[Term, ...], Period | None]


def _precedence(candidate: _Candidate) -> tuple[int, bool, bool, int]:
    first, after, terms, period = candidate
    return first - after, not any(term.kind == "measure" for term in terms), not period, first


def _periods(question: str, tokens: list[Token], calendar: Calendar) -> Iterator[_Candidate]:
    for start, end, period in find_periods(question, calendar):
        inside = [position for position, token in enumerate(tokens) if start <= token.start < end]
        # "May I see" and "did May order" name no month.
        is_verb = question[start:].lower().startswith(("may i ", "may we "))
        if inside and not is_verb and not question[:end].lower().endswith("did may"):
            yield inside[0], inside[-1] + 1, (), period


def _is_placed_as_a_value(tokens: list[Token], at: int, question: str) -> bool:
    """In "customers in IN", only the second is a state."""
    token = tokens[at]
    if question[token.start : token.end].isupper() and not question.isupper():
        return True
    is_led = at > 0 and tokens[at - 1].word in _BEFORE_A_VALUE
    return at == len(tokens) - 1 or (is_led and token.word not in ("the", "and", "or", "in", "for"))


def _phrases(question: str, tokens: list[Token], lexicons: Sequence[Lexicon]) -> Iterator[_Candidate]:
    for first in range(len(tokens)):
        key = ""
        for after, token in enumerate(tokens[first : first + _LONGEST_PHRASE], start=first + 1):
            key += token.key
            terms = [term for lexicon in lexicons for term in lexicon.get(key, ())]
            if all(each.word in GRAMMAR for each in tokens[first:after]):
                # A column called `total` or `in` does not take the word over.
                terms = [term for term in terms if term.kind == "value" or (term.kind == "measure" and not term.loose)]
                if terms and after == first + 1 and not _is_placed_as_a_value(tokens, first, question):
                    terms = [term for term in terms if term.kind != "value"]
            is_grouped = first > 0 and tokens[first - 1].word in GROUPING
            rest = lexicons[0].get(key.removeprefix("total"), ()) if tokens[first].word == "total" else ()
            if not is_grouped and any(term.kind == "count" for term in rest):
                # Nor does a column called `total_orders` take over "total orders".
                terms = [term for term in terms if term.kind != "dimension"]
            if terms:
                yield first, after, tuple(terms), None
