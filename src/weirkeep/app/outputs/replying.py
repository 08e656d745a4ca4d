"""The Markdown that the chat destination answers with."""

from collections.abc import Iterator, Sequence

from weirkeep.agents.outputs.blocks import Block, Bullets, Content, Grid, Heading, Sentence, page_of, summary_of
from weirkeep.agents.outputs.destinations import Chat
from weirkeep.agents.outputs.markdown import inline, markdown_of
from weirkeep.app.actions.context import StepContext
from weirkeep.app.links import Links
from weirkeep.app.outputs.shelves import OutputFile
from weirkeep.core.wording import counted

MOST_ROWS = 25


def reply_of(step: StepContext, content: Content, chat: Chat, files: Sequence[OutputFile]) -> str:
    blocks: list[Block]
    if chat.summary_only:
        lines = summary_of(content)
        blocks = [Heading(content.title, 2), Bullets(lines) if len(lines) > 1 else Sentence(lines[0])]
    else:
        blocks = [part for block in page_of(content, 2) for part in shortened(block)]
    reply = markdown_of(blocks)
    if chat.include_download_link and files:
        console = Links.of(step.project).console or ""
        reply += "\n" + "".join(f"- [{inline(each.name)}]({console}{each.download_path})\n" for each in files)
    return reply.rstrip()


def shortened(block: Block) -> Iterator[Block]:
    if not isinstance(block, Grid):
        yield block
        return
    yield Grid(block.columns, block.rows[:MOST_ROWS])
    total = counted(len(block.rows), "record")
    yield Sentence(f"The first {MOST_ROWS} of {total}." if len(block.rows) > MOST_ROWS else f"{total}.")
