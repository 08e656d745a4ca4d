"""A score as lines of evidence whose weights add up to its log odds."""

from collections.abc import Iterable

from weirkeep.core.entity_settings import EntitySettings
from weirkeep.knowledge.resolution.mention import Evidence
from weirkeep.knowledge.resolution.scales import MISSING
from weirkeep.knowledge.resolution.scoring import Scorer, Scores, bits_of

# An equal external id leaves the odds at a million to one, or better.
_LINKED_BITS = 20


def evidence_of(scorer: Scorer, scores: Scores, pair: int) -> list[Evidence]:
    found = [Evidence("Before any evidence", f"among {scorer.fields[0].total:,} known", float(scores.prior[pair]))]
    places = ((field, offset) for field in scorer.fields for offset in range(len(field.parts)))
    columns = scores.levels[:, pair].tolist(), scores.bits[:, pair].tolist(), scores.codes[:, pair].tolist()
    for (field, offset), level, bits, codes in zip(places, *columns, strict=True):
        if level != MISSING:
            part = field.parts[offset]
            values = " / ".join(dict.fromkeys(field.shown(offset, code) for code in codes))
            found.append(Evidence(part.label, f"{part.scale.levels[level].wording}: {values}", bits))
    return held_to(found, float(scores.total[pair]), "Names differ", "so what else they share cannot make them one")


def total_of(evidence: Iterable[Evidence]) -> float:
    return sum(piece.weight for piece in evidence)


def probability_of(evidence: Iterable[Evidence]) -> float:
    return 1 / (1 + 2 ** min(-total_of(evidence), 100))


def in_doubt(settings: EntitySettings) -> float:
    """The log odds left to a pair that would merge but for a rival: just enough for a person to be asked."""
    return bits_of(settings.review_threshold) + 1e-9


def held_to(evidence: list[Evidence], most: float, label: str, reason: str) -> list[Evidence]:
    excess = total_of(evidence) - most
    return [*evidence, Evidence(label, reason, -excess)] if excess > 1e-6 else evidence


def with_rival(evidence: list[Evidence], settings: EntitySettings) -> list[Evidence]:
    return held_to(evidence, in_doubt(settings), "Rival", "another entity fits about as well")


def with_shared_id(evidence: list[Evidence], scheme: str, value: str) -> list[Evidence]:
    weight = max(_LINKED_BITS, _LINKED_BITS - total_of(evidence))
    return [*evidence, Evidence(f"External id {scheme}", f"same: {value}", weight)]
