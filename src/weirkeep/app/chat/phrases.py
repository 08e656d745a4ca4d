"""The words around a request, which say nothing of what it is about."""

import re
from collections.abc import Collection

from weirkeep.semantic.retrieval.words import stem

_OPENERS = frozenset(
    """a about again ahead all also an analyse analyze and any anything are can check could count details dig do does
    everything examine explore fetch find for from get give go hello hey hi how i i'd in info information instead into
    investigate is it just know let's like list look lookup me my need now of ok okay on one only out please profile
    pull report rerun research review run same search see show start summarise summarize tell than that the them then
    there thing this time to trace track try up us use want we what with would you""".split()  # noqa: SIM905
)
_CLOSERS = frozenset(
    """again and at between by during for from in instead now of on over please since thanks the to too under until
    with""".split()  # noqa: SIM905
)
_INTRODUCERS = frozenset(("about", "for", "from", "into", "on", "by", "of", "up", "in"))
_PUNCTUATION = " \t\n,.;:!?"
_GO = re.compile(
    r"(?i)(please |now |ok |just )*(go( ahead)?|(re-?)?run( it| now)?|start|begin|do it|(try |once |run |go )?again)?"
    r"( again| please| now)*"
)
_CONTINUES = re.compile(r"(?i)^(and|also|now|but|only|just|same|(what|how) about)\b|\b(again|instead|the same)\b")
_PLEASANTRY = re.compile(r"(?i)((thanks|thank you|thx|ok|okay|great|nice|good|cool|perfect|hi|hello|hey|bye)[ ,]*)+")
_WITHDRAWAL = re.compile(r"(?i)cancel|stop|never ?mind|forget it|quit")
_NEXT_RUN = re.compile(
    r"(?i)(when|what time|how often) ((do|will) you (next )?(run|poll|check)|are you (scheduled|due)( to run)?)"
    r"( next| again)?|(when|what)( is|['\u2019]s) your (next (scheduled )?(run|poll|check)|schedule)"
    r"|are you scheduled( to run)?|do you have a schedule"
)


def _bare(message: str) -> str:
    return " ".join(message.split()).strip(_PUNCTUATION)


def only_says_go(message: str) -> bool:
    return len(message) < 60 and bool(_GO.fullmatch(_bare(message)))


def continues(message: str) -> bool:
    """Whether it rests on what was asked before."""
    return bool(_CONTINUES.search(message))


def is_pleasantry(message: str) -> bool:
    return len(message) < 60 and bool(_PLEASANTRY.fullmatch(_bare(message)))


def withdraws(message: str) -> bool:
    return bool(_WITHDRAWAL.fullmatch(_bare(message)))


def asks_for_help(message: str) -> bool:
    return _bare(message).lower() in ("help", "what can you do", "what do you do", "who are you")


def asks_for_schedule(message: str) -> bool:
    return bool(_NEXT_RUN.fullmatch(_bare(message)))


def subject_of(text: str, own_words: Collection[str]) -> tuple[str, bool]:
    """What is left of "Please look into the Acme Trust", and whether anything marks it as a name.

    `own_words` are the stems by which the skill describes itself. Past the first word, a capital keeps a word.
    """
    words, start, last = text.split(), 0, ""
    for start, word in enumerate([*words, ""]):
        plain = word.strip(_PUNCTUATION).lower()
        following = words[start + 1] if start + 1 < len(words) else ""
        is_in_a_name = word[:1].isupper() and (start > 0 or following[:1].isupper()) and plain not in ("i", "i'd")
        is_opener = plain in _OPENERS and not (is_in_a_name and start > 0)
        if not word or not (is_opener or not plain or (stem(plain) in own_words and not is_in_a_name)):
            break
        last = plain if plain not in ("the", "a", "an") else last
    kept = words[start:]
    while kept and kept[-1].strip(_PUNCTUATION) in (*_CLOSERS, ""):
        kept.pop()
    subject = re.sub(r"(?i),? for (me|us)\W*$", "", " ".join(kept))
    # The full stop of "Acme Inc." is the name's.
    subject = subject if re.search(r"\b(Inc|Ltd|Co|Corp|Jr|[A-Z])\.$", subject) else subject.strip(_PUNCTUATION)
    return subject, last in _INTRODUCERS or subject[:1].isupper()


def repeats(message: str) -> bool:
    return only_says_go(message) or bool(re.search(r"(?i)\b(again|re-?run|repeat|refresh|once more)\b", message))


def decides(message: str) -> bool:
    return _bare(message).lower() in ("yes", "y", "no", "n", "approve", "approved", "reject", "rejected", "go ahead")
