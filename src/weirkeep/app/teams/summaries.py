"""A thread in a few lines: a model's, or the most telling of its own sentences."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo

from weirkeep.agents.outputs.blocks import Bullets, Sentence
from weirkeep.agents.outputs.formats import plain_text
from weirkeep.agents.outputs.html import safe_markdown
from weirkeep.agents.outputs.markdown import markdown_of
from weirkeep.app.actions.context import StepContext
from weirkeep.app.outputs.word_index import query_terms
from weirkeep.app.teams.threads import Post, Thread
from weirkeep.core.wording import counted, listed, one_line

_MOST_QUOTED, _MOST_OF_A_POST = 7, 20
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")  # noqa: RUF001
# Where a tag was.
_GAP = re.compile(r" (?=[.,;:!?]( |$))")
_SETTLES = re.compile(r"(?i)\b(decid\w+|agreed?|will|must|deadline|due|action|todo|blocked|resolved)\b")
_BRIEF = "Summarise this thread in a few lines: what was found, what was decided, what is open and who does what."


def speaker(post: Post) -> str:
    return f"@{post.agent}" if post.agent else post.author


def model_summary(step: StepContext, thread: Thread, posts: Sequence[Post]) -> str:
    from weirkeep.app.actions.model_steps import analyse
    from weirkeep.app.actions.thinking import Analyse

    said = [{"by": speaker(each), "at": each.at.isoformat(timespec="minutes"), "text": each.text} for each in posts]
    asked = Analyse.model_validate({"instructions": _BRIEF, "read_files": False, "title": thread.title, "posts": said})
    return str(analyse(step, asked)["analysis"])


def plain_summary(thread: Thread, posts: Sequence[Post], zone: tzinfo) -> str:
    """How it began and where it stands, and between them what settles something or has the thread's usual words."""
    said = [(speaker(post), sentence) for post in posts for sentence in _sentences(post.text)]
    terms = [set(query_terms(sentence)) for _, sentence in said]
    usage = Counter(term for each in terms for term in each)
    chosen = {0, len(said) - len(_sentences(posts[-1].text))}

    def worth(at: int) -> float:
        fresh = terms[at].difference(*(terms[each] for each in chosen))
        weight = sum(1 + math.log(usage[term]) for term in fresh) / math.sqrt(len(terms[at]) + 4)
        return weight * (2 if _SETTLES.search(said[at][1]) else 1)

    while len(chosen) < _MOST_QUOTED and worth(best := max(range(len(said)), key=worth)) > 0:
        chosen.add(best)
    days = " to ".join(dict.fromkeys(f"{each.at.astimezone(zone):%Y-%m-%d}" for each in (posts[0], posts[-1])))
    people = listed(list(dict.fromkeys(map(speaker, posts))), 8)
    head = f"{thread.title}: {counted(thread.posts, 'post')} by {people}, {days}."
    head += f" This is from the last {len(posts):,}." * (len(posts) < thread.posts)
    return markdown_of([Sentence(head), Bullets([": ".join(said[at]) for at in sorted(chosen)])]).rstrip()


def _sentences(text: str) -> list[str]:
    plain = plain_text(safe_markdown(text).replace("</li>", "\n").encode(), "html")
    parts = (_GAP.sub("", one_line(each, 300)) for each in _SENTENCE_END.split(plain))
    return [each for each in parts if each][:_MOST_OF_A_POST] or [one_line(text, 300)]
