"""What a report consists of."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from weirkeep.agents.transforms.operations import Names
from weirkeep.agents.values import Arguments

TemplateName = Literal["investigation_report", "nonprofit_investigation_report"]


class ReportSection(Arguments):
    title: str = Field(min_length=1, description="Its heading")
    source: Names = Field([], description="The names of the inputs that it shows")
    instructions: str = Field("", description="What a model should say in it")


@dataclass(frozen=True)
class _Topic:
    title: str
    # It takes each input whose name has one of these words.
    words: str
    instructions: str


@dataclass(frozen=True)
class Template:
    title: str
    topics: tuple[_Topic, ...] = ()

    def sections(self, names: Iterable[str]) -> list[ReportSection]:
        """An input goes by the last word of its name that a topic knows: officer_connections are connections."""
        homes = {word: topic for topic in self.topics for word in topic.words.split()}

        def home(name: str) -> _Topic | None:
            words = reversed(re.findall(r"[a-z0-9]+", name.lower()))
            return next((homes[stem] for word in words if (stem := word.removesuffix("s")) in homes), None)

        homed = {name: home(name) for name in names}
        return [
            ReportSection(
                title=topic.title,
                source=[name for name in homed if homed[name] is topic],
                instructions=topic.instructions,
            )
            for topic in self.topics
        ]


TEMPLATES: dict[TemplateName, Template] = {
    "investigation_report": Template(
        "Investigation report",
        (
            _Topic("Background", "background knowledge context", "The subject, and what was known before."),
            _Topic("Findings", "finding research analysi result", "What was found, each point with its source."),
            _Topic("Evidence", "evidence record document source", "The records and pages that support the findings."),
            _Topic("Open questions", "question gap", "Where sources disagree, and what could not be checked."),
        ),
    ),
    "nonprofit_investigation_report": Template(
        "Nonprofit investigation report",
        (
            _Topic("Organization overview", "nonprofit organization org filing 990", "Its identity and finances."),
            _Topic("Officers and board members", "officer board director people", "Who leads it, in which role."),
            _Topic("Contributions", "contribution fec donation gift grant", "Who gave how much to whom, and when."),
            _Topic(
                "Political connections",
                "connection matche link",
                "Officers who appear in other records. A match by name alone is a lead, and no proof.",
            ),
            _Topic("Related entities", "knowledge entitie graph related", "What was known of it before."),
            _Topic("Risk indicators", "risk flag anomalie", "What deserves a closer look, and why."),
        ),
    ),
}
PLAIN = Template("Report")
