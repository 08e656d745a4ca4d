"""One new mention against stored entities."""

from collections.abc import Iterable, Sequence
from math import log2

from rapidfuzz.distance import JaroWinkler

from weirkeep.core.entity_settings import EntitySettings
from weirkeep.knowledge.resolution.mention import PERSON, Candidate, Decision, Evidence, Frequencies, Mention
from weirkeep.knowledge.resolution.org_names import OrgName
from weirkeep.knowledge.resolution.records import record_of
from weirkeep.knowledge.resolution.weights import Weights


def learn_weights(mentions: Iterable[Mention]) -> Weights:
    return Weights()


def decide(
    mention: Mention,
    candidates: Sequence[Candidate],
    weights: Weights,
    frequencies: Frequencies,
    settings: EntitySettings,
) -> list[Decision]:
    found = sorted((_one(mention, candidate, settings) for candidate in candidates), key=lambda d: -d.probability)
    return [
        Decision(d.candidate, "review", d.probability, d.evidence) if index and d.outcome == "merge" else d
        for index, d in enumerate(found)
    ]


def _one(mention: Mention, candidate: Candidate, settings: EntitySettings) -> Decision:
    new, held = record_of(mention), [record_of(other) for other in candidate.mentions]
    ids = {pair for record in held for pair in record.ids}
    if any(other.kind != mention.kind for other in candidate.mentions):
        return Decision(candidate.id, "distinct", 0, (), "They are of different types.")
    if any(scheme in dict(ids) and (scheme, value) not in ids for scheme, value in new.ids):
        return Decision(candidate.id, "distinct", 0, (), "Their external ids differ.")
    names = [(a, b) for a in new.names for record in held for b in record.names]
    evidence = [Evidence("Before any evidence", "", -10)]
    if ids & set(new.ids):
        evidence.append(Evidence("Same external id", "", 40))
    elif any(
        isinstance(a, OrgName) and isinstance(b, OrgName) and a.offshoot != b.offshoot and a.stem == b.stem
        for a, b in names
    ):
        return Decision(candidate.id, "distinct", 0, (), "One is named after the other.", namesake=True)
    alike = max((JaroWinkler.similarity(a.text, b.text) for a, b in names), default=0)
    evidence.append(Evidence("Name", mention.name, max(-6, (13 if mention.kind == PERSON else 16) - 60 * (1 - alike))))
    values = {pair for record in held for pair in record.values}
    for column, value in new.values:
        if column in dict(values):
            evidence.append(Evidence(column, value, log2(32 if (column, value) in values else 0.25)))
    probability = 1 / (1 + 2 ** -sum(piece.weight for piece in evidence))
    if probability > settings.merge_threshold:
        return Decision(candidate.id, "merge", probability, tuple(evidence))
    doubtful = probability >= settings.review_threshold
    return Decision(candidate.id, "review" if doubtful else "distinct", probability, tuple(evidence))
