"""The five signs of a pass-through. Each says what was seen, whether or not it holds."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from weirkeep.core.wording import counted, figure, listed
from weirkeep.knowledge.analysis.network import Network, Payments, Tie, total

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
    before = _reached(network.received, entity, payers)
    bypassed = _reached(network.paid, entity, payers)
    after = _reached(network.paid, entity, payees) - bypassed
    paths = len(before) * len(after) - len(before & after)
    share = max(_share(network.paid, entity, payers), _share(network.received, entity, payees))
    evidence = (
        f"It deals with {counted(parties, 'party', 'parties')} and lies on {counted(paths, 'path')} of money that no "
        f"nearby route bypasses. It carries {share:.0%} of what its payers give or its recipients get."
    )
    return Sign("betweenness", paths > parties and share >= 0.5, evidence)


def _reached(onward: Payments, avoiding: int, first: Collection[int]) -> set[int]:
    found, level = set(first), list(first)
    for _ in range(_REACH - 1):
        following = []
        for entity in level:
            if len(found) < _MOST_REACHED:
                following += [other for other in onward.get(entity, ()) if other != avoiding and other not in found]
                found.update(following)
        level = following
    return found


def _share(payments: Payments, entity: int, parties: Collection[int]) -> float:
    """Of what the parties pay, or receive, the part that concerns `entity`. By count where amounts are unknown."""
    own = [tie for party in parties for tie in payments[party][entity]]
    every = [tie for party in parties for ties in payments[party].values() for tie in ties]
    return part / whole if (part := total(own)) and (whole := total(every)) else len(own) / len(every)


def asymmetric_flow(network: Network, entity: int) -> Sign:
    payers, payees = len(network.received[entity]), len(network.paid[entity])
    few, many = sorted((payers, payees))
    evidence = f"It receives from {counted(payers, 'source')} and pays {counted(payees, 'recipient')}."
    return Sign("asymmetric_flow", few <= _FEW_PARTIES and many >= _LOPSIDED * few, evidence)


def timing(network: Network, entity: int, receipts: Sequence[Tie], typical_amount: float) -> Sign:
    founded = network.nodes[entity].founded
    if not founded:
        return Sign("timing", False, "It is not known when it was created.")
    if not any(tie.on for tie in receipts):
        return Sign("timing", False, f"It was created on {founded}, but what it received has no dates.")
    early = [tie for tie in receipts if tie.on and 0 <= (tie.on - founded).days <= _SHORTLY_DAYS]
    amount, whole = total(early), total(receipts)
    if not early or (amount and whole and amount < max(whole / 4, typical_amount)):
        return Sign("timing", False, f"It was created on {founded}, and no major funding followed soon.")
    largest = max(early, key=lambda tie: tie.amount or 0)
    days = counted(((largest.on or founded) - founded).days, "day")
    what = figure(largest.amount) if largest.amount else "money"
    payer = network.nodes[largest.source].name
    return Sign("timing", True, f"It was created on {founded}, {days} before it received {what} from {payer}.")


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
    said = listed([f"{what} with {network.nodes[other].name}" for what, other in shared], 4)
    return Sign("shared_infrastructure", True, f"With other leads, it shares {said}.")
