"""One new mention against stored entities, scored as a file's records are."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from weirkeep.core.entity_settings import EntitySettings
from weirkeep.knowledge.resolution import cautions, explaining
from weirkeep.knowledge.resolution.batch import learn
from weirkeep.knowledge.resolution.columns import repeats_name
from weirkeep.knowledge.resolution.groups import Groups
from weirkeep.knowledge.resolution.identifiers import clash, ids_of, is_overused, shared
from weirkeep.knowledge.resolution.keys import namesake_keys
from weirkeep.knowledge.resolution.mention import PERSON, Candidate, Decision, Evidence, Frequencies, Mention
from weirkeep.knowledge.resolution.record_fields import fields_of
from weirkeep.knowledge.resolution.records import Record, record_of, term
from weirkeep.knowledge.resolution.rivals import RIVAL_MARGIN, are_rivals
from weirkeep.knowledge.resolution.scales import MISSING, ORG_NAME, Org
from weirkeep.knowledge.resolution.scoring import Scorer, Scores, bits_of
from weirkeep.knowledge.resolution.weights import KindWeights, Weights

_MOST_VALUES = 50


def learn_weights(mentions: Iterable[Mention]) -> Weights:
    by_kind: dict[str, list[Mention]] = {}
    for mention in mentions:
        by_kind.setdefault(mention.kind, []).append(mention)
    return Weights(kinds={kind: learn(found, kind).scorer.weights for kind, found in sorted(by_kind.items())})


def decide(
    mention: Mention,
    candidates: Sequence[Candidate],
    weights: Weights,
    frequencies: Frequencies,
    settings: EntitySettings,
) -> list[Decision]:
    alike, decisions = [], []
    for candidate in candidates:
        if all(other.kind == mention.kind for other in candidate.mentions):
            alike.append(candidate)
        else:
            namesake = any(namesake_keys(mention) & namesake_keys(other) for other in candidate.mentions)
            decisions.append(Decision(candidate.id, "distinct", 0, (), "They are of different types.", namesake))
    if alike:
        learned = weights.kinds.get(mention.kind) or KindWeights()
        decisions[:0] = _Contest(mention, alike, learned, frequencies, settings).decisions()
    return decisions


class _Contest:
    """The mention is group 0, and the candidates follow."""

    def __init__(
        self,
        mention: Mention,
        candidates: Sequence[Candidate],
        weights: KindWeights,
        frequencies: Frequencies,
        settings: EntitySettings,
    ) -> None:
        self._mention, self._candidates, self._settings = mention, candidates, settings
        ignored = {*weights.ignored, *(c for c, v in mention.attributes.items() if repeats_name(v, mention.name))}
        self._held: list[list[Record]] = [
            list(dict.fromkeys(record_of(each, ignored) for each in mentions))
            for mentions in ([mention], *(candidate.mentions for candidate in candidates))
        ]
        self._ids = [ids_of(records) for records in self._held]
        fields = fields_of([record for records in self._held for record in records], mention.kind, weights)
        terms = [[term(mention.kind, field.family, value) for value in ("", *field.vocabulary)] for field in fields]
        counts = frequencies.counts({each for found in terms for each in found})
        for field, (total, *found) in zip(fields, terms, strict=True):
            field.counts = np.array([counts.get(each, 0) for each in found], np.int64)
            field.total = counts.get(total, 0)
        self._scorer = Scorer(fields, weights)
        labels = np.repeat(np.arange(len(self._held)), [len(records) for records in self._held])
        self._groups = Groups(fields, labels, _MOST_VALUES, count=len(self._held))

    def decisions(self) -> list[Decision]:
        groups = np.arange(1, len(self._held))
        scores = self._scorer.scores(self._groups, np.zeros_like(groups), groups)
        found = {group: self._judged(group, scores) for group in groups.tolist()}
        odds = {group: -np.inf if each.veto else explaining.total_of(each.evidence) for group, each in found.items()}
        first, *rest = sorted(found, key=lambda group: -odds[group])
        close = [group for group in rest if odds[group] > odds[first] - RIVAL_MARGIN]
        torn = found[first].outcome == "merge" and not self._link(first) and self._has_rival(first, close)
        for group in (first, *rest) if torn else rest:
            if found[group].outcome == "merge":
                found[group] = self._in_doubt(found[group])
        best = found[first]
        if best.outcome == "merge" and not self._link(first) and (why := self._caution(first, scores, best.evidence)):
            asked = self._decision(best.candidate, self._for_review(best.evidence, "Caution", why))
            found[first] = replace(asked, outcome="review")
        return [found[group] for group in (first, *rest)]

    def _judged(self, group: int, scores: Scores) -> Decision:
        id = self._candidates[group - 1].id
        evidence = explaining.evidence_of(self._scorer, scores, group - 1)
        if not (self._held[0][0].names and any(record.names for record in self._held[group])):
            evidence = evidence[:1]
        link = self._link(group)
        namesake = self._scorer.parts[0].scale is ORG_NAME and scores.levels[0, group - 1] == Org.NAMESAKE
        if scheme := clash(self._ids[0], self._ids[group]):
            return Decision(id, "distinct", 0, tuple(evidence), f"Their {scheme} ids differ.", bool(namesake))
        if link:
            return self._decision(id, explaining.with_shared_id(evidence, *link))
        if namesake:
            return Decision(id, "distinct", 0, tuple(evidence), "One is named after the other.", namesake=True)
        if self._mention.kind == PERSON and self._scorer.rests_on_name(scores.bits[:, group - 1]):
            # Unlike the rows of one file, unrelated sources draw on everyone who has that name.
            evidence = self._for_review(evidence, "Name alone", "nothing else shows it to be the same person")
        return self._decision(id, evidence)

    def _for_review(self, evidence: Sequence[Evidence], label: str, reason: str) -> list[Evidence]:
        most = bits_of((self._settings.merge_threshold + self._settings.review_threshold) / 2)
        return explaining.held_to(list(evidence), most, label, reason)

    def _caution(self, group: int, scores: Scores, evidence: Sequence[Evidence]) -> str | None:
        known, levels = self._candidates[group - 1].mentions, scores.levels[:, group - 1]
        if self._mention.kind != PERSON:
            return cautions.about_organisation(self._mention, known, words_differ=levels[0] == Org.MOSTLY)
        of_name = int((levels[: self._scorer.name_parts] != MISSING).sum())
        return cautions.about_person(self._mention, known, evidence[1 + of_name :])

    def _link(self, group: int) -> tuple[str, str] | None:
        return None if is_overused(self._held[group]) else shared(self._ids[0], self._ids[group])

    def _has_rival(self, first: int, others: list[int]) -> bool:
        if any(clash(self._ids[first], self._ids[other]) for other in others):
            return True
        rivals = np.array(others, np.int64)
        subject, leader = np.zeros_like(rivals), np.full_like(rivals, first)
        return bool(others and are_rivals(self._scorer, self._groups, subject, leader, rivals).any())

    def _in_doubt(self, decision: Decision) -> Decision:
        evidence = explaining.with_rival(list(decision.evidence), self._settings)
        return replace(self._decision(decision.candidate, evidence), outcome="review")

    def _decision(self, id: int | str, evidence: list[Evidence]) -> Decision:
        bits = explaining.total_of(evidence)
        outcome: Literal["merge", "review", "distinct"] = "distinct"
        if bits > bits_of(self._settings.merge_threshold):
            outcome = "merge"
        elif bits >= bits_of(self._settings.review_threshold):
            outcome = "review"
        return Decision(id, outcome, explaining.probability_of(evidence), tuple(evidence))
