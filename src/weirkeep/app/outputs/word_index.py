"""Which documents hold which words, and how well each fits a query, by BM25."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from itertools import islice

import sqlalchemy as sa

from weirkeep.core.wording import one_line
from weirkeep.semantic.retrieval.words import FILLER, stem, words_of
from weirkeep.store.database import Transaction
from weirkeep.store.statements import dialect_insert
from weirkeep.store.tables.outputs import output_files, output_terms

MOST_INDEXED = 2_000_000
_LONGEST_WORD, _MOST_QUERY_TERMS, _EXCERPT = 40, 40, 400
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75
# These scripts put no spaces between words, so pairs of characters stand in for them.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
# Letters without their accents, one for one, so that positions stay as they are.
_PLAIN = {code: unicodedata.normalize("NFD", chr(code))[0] for code in range(0xC0, 0x500)}


def terms_of(text: str) -> Counter[str]:
    text = text[:MOST_INDEXED]
    terms = Counter(run[at : at + size] for run in _UNSPACED.findall(text) for size in (1, 2) for at in range(len(run)))
    for word, times in Counter(words_of(_UNSPACED.sub(" ", text).casefold())).items():
        terms[stem(word) if word.isascii() and word.isalpha() and len(word) < 20 else word[:_LONGEST_WORD]] += times
    return terms


def index_words(transaction: Transaction, file_id: int, terms: Counter[str], *, afresh: bool) -> None:
    if afresh:
        transaction.execute(output_terms.delete().filter_by(output_file_id=file_id))
    adding = dialect_insert(transaction, output_terms)
    more = {"times": output_terms.c.times + adding.excluded.times}
    if rows := [{"term": term, "output_file_id": file_id, "times": times} for term, times in terms.items()]:
        transaction.execute(adding.on_conflict_do_update(index_elements=output_terms.primary_key, set_=more), rows)
    words = terms.total() if afresh else output_files.c.words + terms.total()
    transaction.execute(output_files.update().filter_by(id=file_id).values(words=words))


def query_terms(query: str) -> list[str]:
    telling = " ".join(word for word in query.split() if word.casefold() not in FILLER)
    return list(terms_of(telling) or terms_of(query))[:_MOST_QUERY_TERMS]


def ranked(transaction: Transaction, among: sa.ColumnElement[bool], terms: list[str]) -> list[tuple[int, float]]:
    """The best first. Only the files in `among` count, so that a score tells nothing of anyone else's."""
    files = output_files.c
    count, length = transaction.execute(sa.select(sa.func.count(), sa.func.avg(files.words)).where(among)).one()
    query = sa.select(output_terms, files.words).join(output_files).where(among, output_terms.c.term.in_(terms))
    found = transaction.execute(query).all()
    holders, scores = Counter(row.term for row in found), defaultdict[int, float](float)
    for row in found:
        rarity = math.log(1 + (count - holders[row.term] + 0.5) / (holders[row.term] + 0.5))
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * row.words / float(length or 1))
        scores[row.output_file_id] += rarity * row.times * (_SATURATION + 1) / (row.times + damping)
    return sorted(scores.items(), key=lambda pair: (-pair[1], -pair[0]))


def excerpt(text: str, terms: list[str]) -> str:
    """The stretch that holds the most of the terms."""
    # A stem is mostly the start of its words, but for its last letter.
    starts = [re.escape(term[:-1] if len(term) > 4 else term) for term in terms]
    hits = [
        (hit.start(), hit[0].lower())
        for hit in islice(re.finditer("|".join(starts), text.translate(_PLAIN), re.I), 300)
    ]
    best = max(hits, key=lambda a: len({w for at, w in hits if 0 <= at - a[0] < _EXCERPT * 0.7}), default=(0, ""))[0]
    start = max(text.rfind("\n", max(best - 80, 0), best), text.find(" ", best - 80, best) if best > 80 else -1) + 1
    start = start if best - start < 100 else best
    return ("…" if text[max(start - 1, 0) : start] not in ("", "\n") else "") + one_line(text[start:], _EXCERPT)
