"""Finds the measures that a question asks for."""

from itertools import pairwise, takewhile

from weirkeep.core.wording import listed
from weirkeep.semantic.asking.lexicon import Term
from weirkeep.semantic.asking.mentions import Mention
from weirkeep.semantic.asking.scope import UnclearError
from weirkeep.semantic.asking.sentence import AND, QUANTIFIERS, Sentence
from weirkeep.semantic.asking.tokens import key_of

# How far before "orders" the words "how many" may stand.
_LONGEST_LEAD = 4


def find_measures(sentence: Sentence) -> None:
    has_named = any(mention.of("measure", "hint") and not mention.of("count") for mention in sentence.mentions)
    groups: list[int] = []
    for at, mention in enumerate(sentence.mentions):
        # In "revenue by city and labour cost", the list of groups has ended.
        is_listed = bool(mention.of("measure")) and sentence.word(sentence.before(at)) in AND
        could_group = (bool(sentence.measures) and not is_listed) or bool(
            mention.of("table", "entity", "dimension", "grain")
        )
        if could_group and sentence.is_cued_as_group(at, groups) and not sentence.is_ranked_by(at):
            groups.append(at)
            continue
        terms = mention.of("measure") or (mention.of("count") if _is_counted(sentence, at, has_named) else [])
        terms = terms or _of_the_named_table(sentence, at)
        if (
            not terms
            and mention.of("hint")
            and not mention.of("filter", "value", "table", "entity", "dimension", "grain")
        ):
            raise UnclearError(
                f"By '{mention.text}', do you mean {_either([term.name for term in mention.of('hint')])}?"
            )
        if len(terms) > 1:
            raise UnclearError(f"By '{mention.text}', do you mean {_either([term.name for term in terms])}?")
        if terms:
            sentence.measures[at] = terms[0].name
    if not sentence.measures:
        hinted = next((each for each in sentence.mentions if each.of("hint") and not each.of("table")), None)
        raise UnclearError(f"Do you mean {_either([term.name for term in hinted.of('hint')])}?" if hinted else "")
    for first, second in pairwise(sentence.measures):
        if not sentence.is_ranked_by(second) and not any(sentence.word(at) in AND for at in range(first, second)):
            both = f"{sentence.measures[first]} and {sentence.measures[second]}"
            raise UnclearError(f"How should {both} be combined? To see both, join them with 'and'.")
    sentence.reading.measures = list(dict.fromkeys(sentence.measures.values()))
    sentence.used.update(sentence.measures)


def _of_the_named_table(sentence: Sentence, at: int) -> list[Term]:
    """The "total amount of orders" is `orders_total_amount`."""
    mention = sentence.mentions[at]
    if not mention.of("hint"):
        return []
    after = sentence.mentions[at + 1 :]
    owners = after[: len(list(takewhile(_leads_to_an_owner, after))) + 1]
    keys = {key_of(f"{term.table} {mention.text}") for owner in owners for term in owner.of("table")}
    return [term for term in mention.of("hint") if key_of(term.name) in keys]


def _leads_to_an_owner(mention: Mention) -> bool:
    return mention.word in ("of", "the", "all", "our") or bool(mention.of("filter", "value"))


def _either(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}" if 1 < len(names) <= 8 else listed(names, 8)


def _is_counted(sentence: Sentence, at: int, has_named: bool) -> bool:
    """Whether "orders" stands for their number here, and is not only the table's name."""
    start = at
    while start and sentence.mentions[start - 1].of("filter", "value"):
        start -= 1
    cue = sentence.before(start, (*QUANTIFIERS, "how", "many"))
    follows_one = sentence.word(cue) in AND and sentence.before(cue, (",",)) in sentence.measures
    leads_one = sentence.word(at + 1) in AND and any(each.of("measure") for each in sentence.mentions[at + 2 : at + 3])
    if follows_one or leads_one or sentence.is_ranked_by(at):
        return True
    is_asked = any(sentence.word(each) in ("many", "number", "count") for each in range(at - _LONGEST_LEAD, at))
    return not sentence.measures and (is_asked or not (has_named or sentence.ranks))
