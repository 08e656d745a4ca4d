"""Many mentions of one kind against each other."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import log2

import numpy as np

from weirkeep.core.entity_settings import EntitySettings
from weirkeep.knowledge.resolution.blocking import candidate_pairs
from weirkeep.knowledge.resolution.clustering import Clustering
from weirkeep.knowledge.resolution.columns import survey_columns
from weirkeep.knowledge.resolution.groups import Groups
from weirkeep.knowledge.resolution.identifiers import is_overused
from weirkeep.knowledge.resolution.learning import Learner
from weirkeep.knowledge.resolution.mention import Mention
from weirkeep.knowledge.resolution.record_fields import fields_of
from weirkeep.knowledge.resolution.records import Record, record_of
from weirkeep.knowledge.resolution.scales import ORG_NAME, Array, Org
from weirkeep.knowledge.resolution.scoring import Scorer, bits_of
from weirkeep.knowledge.resolution.spelling import pair_codes, pair_ends

STEPS = 5
# Below these log odds, no regrouping makes a pair a match.
_HOPELESS = -9
# Generous, since an entity left in pieces makes its own values look common.
_DRAFT_THRESHOLD = -1
_MOST_STRAY_BITS = 3


@dataclass(frozen=True)
class Batch:
    """`records` are distinct and sorted, which is why the order of the mentions changes nothing."""

    records: list[Record]
    # The position in `records` of each mention.
    places: Array
    scorer: Scorer
    # As `pair_codes`: those that may be one entity, and those of which one is named after the other.
    pairs: Array
    namesakes: Array


def learn(mentions: Sequence[Mention], kind: str, advance: Callable[[int], None] = lambda _: None) -> Batch:
    start = survey_columns(mentions)
    each = _without_overused_ids([record_of(mention, start.ignored) for mention in mentions])
    copies = Counter(each)
    records = sorted(copies)
    place = {record: at for at, record in enumerate(records)}
    places = np.array([place[record] for record in each], np.int32)
    del each, place
    fields = fields_of(records, kind, start)
    advance(1)
    repeated = np.array([at for at, record in enumerate(records) if copies[record] > 1 and record.names], np.int32)
    pairs = candidate_pairs(records, kind)
    advance(1)
    # Rarity is counted in entities, which are not known yet. Distinct names stand in for a first pass.
    names: dict[object, int] = {}
    entities = np.array([names.setdefault(r.names and r.names[0].words, len(names)) for r in records], np.int32)
    for field in fields:
        field.count(entities)
    learner = Learner(fields, np.concatenate((pairs, pair_codes(repeated, repeated))), len(records), start)
    scorer = Scorer(fields, learner.learn(entities))
    bits, namesakes = _first_scores(scorer, len(records), pairs)
    advance(1)
    likely = bits > _DRAFT_THRESHOLD
    draft = Clustering(scorer, records, pairs[likely], bits[likely])
    draft.merge_above(_DRAFT_THRESHOLD)
    for field in fields:
        field.count(draft.groups.labels)
    alone = (np.bincount(draft.groups.labels[places]) == 1).sum()
    stray_bits = min(log2((len(places) + 20) / (alone + 20)), _MOST_STRAY_BITS)
    scorer = Scorer(fields, learner.learn(draft.groups.labels), stray_bits)
    advance(1)
    return Batch(records, places, scorer, pairs[bits > _HOPELESS], namesakes)


def cluster(batch: Batch, settings: EntitySettings) -> Clustering:
    singles = Groups(batch.scorer.fields, np.arange(len(batch.records)))
    bits = batch.scorer.totals(singles, *pair_ends(batch.pairs))
    clustering = Clustering(batch.scorer, batch.records, batch.pairs, bits)
    clustering.merge_above(bits_of(settings.merge_threshold))
    return clustering


def _first_scores(scorer: Scorer, records: int, pairs: Array) -> tuple[Array, Array]:
    batches = scorer.in_batches(Groups(scorer.fields, np.arange(records)), *pair_ends(pairs))
    totals, names = zip(*((scores.total, scores.levels[0].copy()) for scores in batches), strict=True)
    namesakes = (np.concatenate(names) == Org.NAMESAKE) & (scorer.parts[0].scale is ORG_NAME)
    return np.concatenate(totals), pairs[namesakes]


def _without_overused_ids(records: list[Record]) -> list[Record]:
    holders: dict[tuple[str, str], list[Record]] = {}
    for record in records:
        for held in record.ids:
            holders.setdefault(held, []).append(record)
    overused = {held for held, found in holders.items() if is_overused(found)}
    if not overused:
        return records
    return [record._replace(ids=tuple(held for held in record.ids if held not in overused)) for record in records]
