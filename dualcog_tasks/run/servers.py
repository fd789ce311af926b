"""The kinds of server that a model is reached through, and which of them take a video."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from dualcog_tasks.errors import InputError

# Each kind of server, with a pattern for its host name.
_BY_HOST = {
    "openai": r"api\.openai\.com",
    "google-compatible": r"generativelanguage\.googleapis\.com",
    "other": r"api\.anthropic\.com",  # its OpenAI-compatible endpoint ignores the switches
    "openrouter": r"openrouter\.ai",
    "ollama": r"ollama\.com",
    "xai": r"api\.x\.ai",
    "dashscope": r".*(dashscope|\.maas\.).*aliyuncs\.com",
    "moonshot": r"api\.(moonshot|kimi)\.(ai|cn|com)",
    "zai": r"api\.z\.ai|open\.bigmodel\.cn",
    "xiaomi": r"api\.xiaomimimo\.com",
    "intern": r"chat\.intern-ai\.org\.cn",
}
_BY_SERVICE = ("openrouter", "ollama", "xai", "dashscope", "moonshot", "zai", "xiaomi", "intern")
_OLLAMA_PORT = 11434
_WITHOUT_VIDEO = ("openai", "anthropic", "bedrock", "google-compatible", "ollama", "xai")


@dataclass(frozen=True, slots=True)
class Server:
    """The server of a model. `kind` is one of those in docs/modes.md, and `service` the user's name for it, if any."""

    kind: str
    url: str = ""
    service: str = ""

    @classmethod
    def at(cls, url: str, service: str = "") -> "Server":
        """A server that speaks OpenAI's chat protocol, known by its address or else by its service's name."""
        address, service = urlsplit(url), service.lower()
        kind = next((kind for kind, host in _BY_HOST.items() if re.fullmatch(host, address.hostname or "")), None)
        named = "ollama" if address.port == _OLLAMA_PORT else service if service in _BY_SERVICE else "compatible"
        return cls(kind or named, url, service)

    @property
    def names(self) -> set[str]:
        """All names by which a row of the table of switches may refer to this server."""
        address = urlsplit(self.public_url)
        return {self.kind, self.service, address.hostname or "", address.netloc} - {""}

    @property
    def public_url(self) -> str:
        """The address without any user name, password or query, which may be secret."""
        address = urlsplit(self.url)
        return address._replace(netloc=address.netloc.rpartition("@")[2], query="").geturl().rstrip("/")

    def check_takes_video(self, model: str, *, can_send: bool = True) -> None:
        """Raise InputError unless the model can be sent an MP4. `can_send` is False if the host has no way to."""
        if not can_send or self.kind in _WITHOUT_VIDEO or (self.kind == "litellm" and "gemini" not in model.lower()):
            raise InputError(
                f"video=native: {model} takes no video this way. Use video=frames, Gemini's own API, "
                "or a server such as vLLM (in Inspect, as openai-api/<service>/<model>)"
            )
