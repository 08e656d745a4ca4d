"""Tells a question about an agent's own past work from a task. It goes by grammar, and needs no model."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from weirkeep.app.journal.spans import Span, span_in

Kind = Literal["work", "findings", "last", "first", "runs", "entities", "records"]
_LONGEST = 400

_CONTRACTIONS = {"you've": "you have", "youve": "you have", "what've": "what have", "what'd": "what did"}
_CONTRACTIONS |= {"what's": "what is", "whats": "what is", "when's": "when was", "u": "you", "ur": "your"}
_CONTRACTIONS |= {"haven't": "have", "didn't": "did", "how'd": "how did"}
_COURTESY = re.compile(
    r"(?i)^(?:(?:hi|hey|hello|good \w+|thanks|thank you|ok(?:ay)?|so|and|also|please|just|briefly|quick question"
    r"|(?:can|could|would|will) you|i(?:'d| would) like|i want|i wonder|to (?:know|see))\b[ ,:]*)+"
)
_TELL = re.compile(
    r"(?i)^(?:tell|show|give|remind|list|summari[sz]e|recap|describe|explain|open|read|check|display|view|let me know"
    r"|(?:walk|take) me through|(?:update|brief|catch) me(?: up)? on)\b(?: (?:me|us)\b)?(?: (?:about|of)\b)?"
    r"(?: an? (?:\w+ )?(?:summary|list|recap|overview|rundown|report|update) (?:of|on)\b)? ?"
)
_PADDING = re.compile(
    r"(?i)\b(so far|please|for (me|us)|lately|recently|earlier|already|ever|yet|before(?= ?$)|until now|to date"
    r"|in total|altogether|exactly|actually|at all|previously)\b|,(?= *$)"
)
_GOES_ON = re.compile(
    r"(?i)(?:,|\b(?:and|then|but|now))\s+(?:then |now |also |please )*"
    r"(?:run|rerun|redo|do (?:it|that)|fetch|search|look|find|send|e-?mail|save|export|update|refresh|investigate) "
)
_RUN = r"(?:run|execution|job|task|poll|attempt)"
_HOW = r"(?:(?:last|latest|most recent|previous|recent|past|first|successful|failed|good|completed|scheduled) )"
_RECORD = rf"(?:(?:work )?(?:journal|log)(?: entries)?|activity|history|work|day|findings|failures|errors|{_RUN}s?)"
_PARTICIPLE = r"(?:\w+ed|been|done|found|run|seen|written|made|sent|read|learnt|got done|had|come|dug|taken|put|built)"
_ASKING = (
    r"(?:what|which|when|where|why|who|how|anything|everything|all|any|whether|if|the last time|is there anything)"
)
_ABOUT = r"(?P<rest> (?:about|on|regarding|for) .+)?"
_NOT_WORK = r"(?!(?:know|mean|say|hear|want|need|think|understand)\b)"
_FORMS = tuple(
    re.compile(f"(?i){pattern}")
    for pattern in (
        rf"(?P<lead>{_ASKING}\b(?: [\w'-]+){{0,4}}? )?(?:did you (?:last |first |just )?{_NOT_WORK}(?P<verb>\w+)"
        rf"|have you (?:last |just )?(?P<done>{_PARTICIPLE})|were you (?P<doing>\w+ing|up to))\b(?P<rest>.*)",
        rf"(?P<lead>{_ASKING}\b(?: (?:else|that|of|what|was|is|the|last|latest|first|time|many|\w+s)){{0,4}} )"
        rf"you (?:have |had )?(?:last |first )?(?!need\b)(?P<verb>did|ran|saw|wrote|{_PARTICIPLE})\b(?P<rest>.*)",
        rf"(?:(?:when|what time|what|how|why|how many|which|how long ago)(?: (?:was|were|is|are|did|of|happened))*"
        rf"(?: (?:in|on|during))?(?: the (?:results?|outcome|status) of)? "
        r"|did |was |were |have |has |any of |anything in |what does )?"
        rf"(?:all )?(?:your {_HOW}*{_RECORD}|(?:the )?{_HOW}+(?:run|execution)s?)"
        r"(?: (?:go|been|end|finish|happen|succeed(?:ed)?|fail(?:ed)?|work|find|do|say|successful(?:ly)?"
        r"|ok|okay|take))*"
        rf"{_ABOUT}",
        r"(?:the )?(?:work )?journal|what are you (?:working on|doing)|what is your status|when did it last \w+",
        rf"(?:what(?: is| do you have| does)?|anything|search|look)(?: in)? (?:your|the work) journal(?: say)?{_ABOUT}",
    )
)
# They do not say whose work is meant.
_DOUBTFUL = re.compile(
    rf"(?i)(?:recent )?activity|status(?: update| report)?|(?:did|has) anything (?:fail|failed|go wrong|gone wrong)"
    rf"|what (?:failed|went wrong|happened|has happened|has been done|was done|got done)|why did it fail"
    rf"|(?:(?:were there|have there been) )?any (?:failures|errors|problems|failed {_RUN}s)|anything to report"
    rf"|any (?:findings|updates?){_ABOUT}"
    r"|how many (?:successful |failed )?(?:runs|executions)(?: (?:were there|failed|succeeded|have failed))?"
)
_TOPIC = re.compile(r"(?i)\b(?:about|regarding|concerning|related to|relating to|involving|into|on|for|up on)\s+(.+)")
_FINDING = re.compile(
    r"(?i)\b(find|found|findings|learn\w*|discover\w*|uncover\w*|(turn|dig|dug|come)\w* up|see|seen)\b"
)
_FAILING = re.compile(r"(?i)\b(fail\w*|errors?|wrong|crash\w*|problems?|unsuccessful)\b")
_SUCCEEDING = re.compile(r"(?i)\b(succe\w+|good|completed (run|execution))\b")
_GENERAL = re.compile(
    rf"(?i)\b(any|anything|something|everything|much|new|interesting|out|up|to|been|doing|done|working|busy|it|last"
    rf"|time|first|your|an?|of|at|in|on|with|else|all|ok|okay|work|results?|{_RUN}s?|successful\w*|errors?|problems?)\b"
)
_LOOKING = re.compile(r"(?i)investigat|research|look|check|search|find|found|see|analy[sz]|review|cover|process")


@dataclass(frozen=True)
class Question:
    kind: Kind
    span: Span
    topic: str = ""
    status: Literal["succeeded", "failed"] | None = None
    # It could also be a task, for an agent that takes any question.
    is_doubtful: bool = False


def read_question(message: str, now: datetime) -> Question | None:
    """None for a task, and for a message that goes on to one. `now` is in the asker's time zone."""
    if len(message) > _LONGEST or _GOES_ON.search(message):
        return None
    text = re.sub(r"[\w']+", lambda word: _CONTRACTIONS.get(word[0].lower(), word[0]), message.replace("\u2019", "'"))
    parts = re.split(r"[?!;\n]+|(?<=\w{4})\.(?= |$)", text)
    sentences = [bare for each in parts if (bare := _COURTESY.sub("", " ".join(each.split())).strip(" .,"))]
    questions = [_read(each, now) for each in sentences]
    return questions[0] if questions and all(questions) else None


def read_follow_up(message: str, earlier: Question, now: datetime) -> Question | None:
    """Such as "And yesterday?" or "What about Acme?", after a question that the journal answered."""
    if len(message) > _LONGEST:
        return None
    span, rest = span_in(message, now)
    rest = " ".join(rest.split()).strip(" ?.!")
    found = re.fullmatch(r"(?i)(?:(?:and )?(?:what|how) about|and(?: about)?)\b ?(.*)|", rest)
    if not found or not (span.words or found[1]) or (found[1] and not earlier.topic) or _GOES_ON.search(message):
        return None
    return replace(earlier, span=span if span.words else earlier.span, topic=_trimmed(found[1] or earlier.topic))


def _read(sentence: str, now: datetime) -> Question | None:
    span, text = span_in(re.sub(r"(?i)\b(today|yesterday|week)'s\b", r"your \1", sentence), now)
    text = " ".join(_PADDING.sub("", " ".join(text.split())).split()).strip(" ,")
    text = _TELL.sub("", re.sub(r"(?i)\b(?:(ha)s|(did)) th(?:e|is) agent\b", _as_you, text))
    if not (found := next(filter(None, (form.fullmatch(text) for form in (*_FORMS, _DOUBTFUL))), None)):
        return None
    parts = {name: value or "" for name, value in found.groupdict().items()}
    topic = _topic(parts.get("rest", ""), parts.get("verb", "") + parts.get("done", ""))
    frame = text.replace(topic, "") if topic else text
    kind = _kind(frame.lower(), topic)
    # "Did your last run fail?" is about the last run, however it went.
    said = re.split(r"(?i)\b(?:run|execution)\b", frame)[0] if re.match(r"(?i)(did|was|has) .*last", frame) else frame
    status = "failed" if _FAILING.search(said) else "succeeded" if _SUCCEEDING.search(said) else None
    return Question(kind, span, "" if kind == "entities" else topic, status, found.re is _DOUBTFUL)  # type: ignore[arg-type]


def _as_you(found: re.Match[str]) -> str:
    return "have you" if found[1] else "did you"


def _topic(rest: str, verb: str) -> str:
    named = _TOPIC.search(rest)
    topic = named[1] if named else rest if _LOOKING.match(verb) else ""
    return _trimmed(topic) if _GENERAL.sub("", topic).strip(" ,") else ""


def _trimmed(topic: str) -> str:
    return re.sub(r"(?i)^(the|any) ", "", topic.strip(" ,")).strip("\"'\u201c\u201d")


def _kind(frame: str, topic: str) -> Kind:
    if re.search(r"\b(entit(y|ies)|relationships?|graph)\b", frame) and not topic:
        return "entities"
    if re.match(rf"how (often|many (\w+ )?(times|of your|{_RUN}s))\b", frame):
        return "runs"
    if frame.startswith("how many") and not topic:
        return "records"
    if re.search(r"\bfirst\b", frame):
        return "first"
    is_one = re.search(r"\b(last|latest|most recent|previous)\b", frame) and not re.search(rf"{_RUN}s\b", frame)
    if is_one or re.match(r"(when|what time|why)\b", frame):
        return "last"
    return "findings" if topic or _FINDING.search(frame) else "work"
