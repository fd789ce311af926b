"""Read the content of a chat message, which is a text or a list of parts."""

from collections.abc import Mapping
from typing import Any


def split_content(content: Any) -> tuple[str, str]:
    """The text and the reasoning of a content, which some servers send as a list of parts."""
    if isinstance(content, list):
        pairs = [split_content(part) for part in content]
        return "".join(text for text, _ in pairs), "".join(reasoning for _, reasoning in pairs)
    if not isinstance(content, Mapping):
        return str(content or ""), ""
    kind = str(content.get("type"))
    text = "".join(split_content(content.get("text") or content.get(kind) or content.get("content")))
    return ("", text) if kind.startswith(("thinking", "reasoning")) or content.get("thought") else (text, "")
