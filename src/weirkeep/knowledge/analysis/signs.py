"""The five signs of a pass-through. Each says what was seen, whether or not it holds."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from weirkeep.core.wording import counted, figure, listed
from weirkeep.knowledge.analysis.network import Network, Payments, Tie, Turnover, total

SignName = Literal["betweenness", "asymmetric_flow", "timing", "generic_name", "shared_infrastructure"]
TITLES: Mapping[SignName, str] = {
    "betweenness": "On many paths, with few ties",
    "asymmetric_flow": "Asymmetric flow",
    "timing": "Created just before the money came",
    "generic_name": "Generic name, little presence",
    "shared_infrastructure": "Shares an address, agent or officer",
}
_FEW_TIES, _REACH, _MOST_REACHED = 10, 3, 100
_FEW_PARTIES, _LOPSIDED = 3, 4
_SHORTLY_DAYS = 270
_GENERIC_WORDS = """
    a action advance advancement advisers advisors advocacy advocates alliance alpha america american americans an and
    apex asset assets associates association better bright brighter capital center centre change choice citizen
    citizens civic co coalition commercial committee common communities company concerned consultants consulting corp
    corporation council economic economy enterprise enterprises equity fair fairness families first for forward
    foundation free freedom friends fund future general global good government group growth holding holdings horizon in
    inc independent initiative institute integrity interest international investment investments jobs justice
    leadership league liberty limited llc llp lp ltd management nation national network new nominee nominees now of
    omega opportunity our pac partners partnership patriot patriots people policy premier prime priorities progress
    project prosperity public reform renewal resources responsible secure sense service services shell society
    solutions strategic strategies strategy strong stronger summit taxpayers the to today together tomorrow trade
    trading trust united unity universal us usa values venture ventures voice voices voters working worldwide
"""
_GENERIC = frozenset(_GENERIC_WORDS.split())
_NUMBER = re.compile(r"\d+|[ivx]+|[a-z]")


class Sign(NamedTuple):
    name: SignName
    holds: bool
    evidence: str


def betweenness(network: Network, entity: int) -> Sign:
    """Exact within three payments either way. A sample of the whole graph would miss a short chain in a large one."""
    payers, payees = network.received[entity], network.paid[entity]
    parties = len(payers.keys() | payees.keys())
    if parties > _FEW_TIES:
        return Sign("betweenness", False, f"It deals with {parties:,} parties, which is not few.")
    before, bypassed = _reached(network.received, entity, payers), _reached(network.paid, entity, payers)
    after = _reached(network.paid, entity, payees) - bypassed
    after = {one for one in after if not any(one in network.paid[payer] for payer in payers)}
    paths = len(before) * len(after) - len(before & after)
    share = max(
        _share(payers.values(), [network.paid_in_all[payer] for payer in payers]),
        _share(payees.values(), [network.received_in_all[payee] for payee in payees]),
    )
    evidence = (
        f"It deals with {counted(parties, 'party', 'parties')} and lies on {counted(paths, 'path')} of money that no "
        f"nearby route bypasses. It carries {share:.0%} of what its payers give or its recipients get."
    )
    lacking = " That is few paths for its ties." if paths < parties else " That is under half." if share < 0.5 else ""
    return Sign("betweenness", not lacking, evidence + lacking)


def _reached(onward: Payments, avoiding: int, first: Collection[int]) -> set[int]:
    """Only so many, or each neighbour of a hub would cost as much as the hub."""
    found, level = set(first), list(first)
    for _ in range(_REACH - 1):
        following = (other for entity in level for other in islice(onward.get(entity, ()), _MOST_REACHED))
        level = list(islice((o for o in following if o != avoiding and o not in found), _MOST_REACHED))
        found.update(level)
    return found


def _share(own: Iterable[list[Tie]], in_all: Sequence[Turnover]) -> float:
    """By count where amounts are unknown."""
    ties = [tie for each in own for tie in each]
    if part := total(ties):
        return part / sum(each.amount for each in in_all)
    return len(ties) / sum(each.payments for each in in_all)


def asymmetric_flow(network: Network, entity: int) -> Sign:
    payers, payees = len(network.received[entity]), len(network.paid[entity])
    few, many = sorted((payers, payees))
    evidence = f"It receives from {counted(payers, 'source')} and pays {counted(payees, 'recipient')}."
    return Sign("asymmetric_flow", few <= _FEW_PARTIES and many >= _LOPSIDED * few, evidence)


def timing(network: Network, entity: int, receipts: Sequence[Tie], typical_amount: float) -> Sign:
    founded = network.nodes[entity].founded
    if not founded:
        return Sign("timing", False, "It is not known when it was created.")
    # Filings often give only the year, which is read as its first day.
    is_year = (founded.month, founded.day) == (1, 1)
    created = f"It was created in {founded.year}" if is_year else f"It was created on {founded}"
    if not any(tie.on for tie in receipts):
        return Sign("timing", False, f"{created}, but what it received has no dates.")
    early = [tie for tie in receipts if tie.on and 0 <= (tie.on - founded).days <= _SHORTLY_DAYS + 365 * is_year]
    amount, whole = total(early), total(receipts)
    if not early or (amount and whole and amount < max(whole / 4, typical_amount)):
        return Sign("timing", False, f"{created}, and no major funding followed soon.")
    largest = max(early, key=lambda tie: tie.amount or 0)
    days = counted(((largest.on or founded) - founded).days, "day")
    what = figure(largest.amount) if largest.amount else "money"
    payer = network.nodes[largest.source].name
    return Sign("timing", True, f"{created}, {'at most ' * is_year}{days} before it received {what} from {payer}.")


def generic_name(network: Network, entity: int) -> Sign:
    node = network.nodes[entity]
    words = re.findall(r"\w+", node.name.casefold())
    if not _GENERIC.intersection(words) or not all(word in _GENERIC or _NUMBER.fullmatch(word) for word in words):
        return Sign("generic_name", False, "Its name has a word that sets it apart.")
    if node.has_website or node.sources > 2:
        presence = "it has a website" if node.has_website else f"{node.sources} sources know it"
        return Sign("generic_name", False, f"Its name is generic, but {presence}.")
    evidence = f"Its name has only generic words, no website is known, and it is in {counted(node.sources, 'source')}."
    return Sign("generic_name", True, evidence)


def shared_infrastructure(network: Network, shared: Sequence[tuple[str, int]]) -> Sign:
    """`shared` has what it has in common with which other leads."""
    if not shared:
        return Sign("shared_infrastructure", False, "It shares no known address, agent or officer with another lead.")
    names: dict[str, list[str]] = {}
    for what, other in shared:
        names.setdefault(what, []).append(network.nodes[other].name)
    said = "; ".join(f"{what} with {listed(others, 3)}" for what, others in list(names.items())[:4])
    return Sign("shared_infrastructure", True, f"Among the other leads, it shares {said}.")
