"""What passes between an agent and a model, and its form in the chat completions protocol."""

import base64
import json
from dataclasses import dataclass
from typing import Any

from weirkeep.core.records import Json

Message = Json
# Text, or a list of texts and images.
Content = str | list[Json]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    # None when the model wrote anything but a JSON object.
    arguments: Json | None


@dataclass(frozen=True)
class Reply:
    text: str
    tool_calls: tuple[ToolCall, ...]
    # The server stopped the model at its output limit.
    cut_short: bool
    # None when the server did not count.
    input_tokens: int | None
    output_tokens: int | None


def system_message(text: str) -> Message:
    return {"role": "system", "content": text}


def user_message(content: Content) -> Message:
    return {"role": "user", "content": content}


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def image_part(media_type: str, data: bytes) -> Json:
    return {"type": "image_url", "image_url": {"url": f"data:{media_type};base64,{base64.b64encode(data).decode()}"}}


def assistant_message(reply: Reply) -> Message:
    if not reply.tool_calls:
        # Some servers refuse a conversation that holds an empty turn.
        return {"role": "assistant", "content": reply.text or "(no answer)"}
    return {"role": "assistant", "content": reply.text or None, "tool_calls": [_echo(c) for c in reply.tool_calls]}


def tool_message(call: ToolCall, result: str) -> Message:
    return {"role": "tool", "tool_call_id": call.id, "content": result}


def tool_definition(name: str, description: str, schema: Json) -> Json:
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


def _echo(call: ToolCall) -> dict[str, Any]:
    # Broken arguments go back as an empty object, since some servers parse the history and would refuse it.
    arguments = json.dumps(call.arguments or {}, ensure_ascii=False)
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}
