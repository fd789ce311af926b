"""Protect the local server from other sites. Any page in the user's browser can send requests to 127.0.0.1."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 256_000

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class SameOriginMiddleware:
    """ASGI middleware that refuses requests from other sites, and adds security headers to every response."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self.app
        if scope["type"] == "http" and (refusal := _foreign(scope) or _bad_write(scope)):
            answer = JSONResponse({"error": refusal[1]}, refusal[0])
        await answer(scope, receive, send_with_headers)


def _foreign(scope: Scope) -> tuple[int, str] | None:
    """Return the status and reason of a refusal if the request is for another host or from another site."""
    headers, port = Headers(scope=scope), scope["server"][1]
    host = headers.get("host", "").lower()
    if (host if ":" in host else f"{host}:80") not in (f"127.0.0.1:{port}", f"localhost:{port}"):
        return 403, f"This server answers only at 127.0.0.1:{port} and localhost:{port}."
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "Requests from other origins are refused."
    fetch = (scope["method"], headers.get("sec-fetch-mode"), headers.get("sec-fetch-dest"))
    follows_link = fetch == ("GET", "navigate", "document")
    # "same-site" is foreign too: it is what a page on another port of this machine sends.
    if headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not follows_link:
        return 403, "Requests from other sites are refused."
    return None


def _bad_write(scope: Scope) -> tuple[int, str] | None:
    """Return the status and reason of a refusal if a write is not JSON of a stated length within the limit."""
    if scope["method"] in ("GET", "HEAD"):
        return None
    headers = Headers(scope=scope)
    if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        return 415, "A write must be sent as application/json."
    length = headers.get("content-length", "")
    if not length.isdecimal() or "transfer-encoding" in headers:
        return 411, "A write must state its length."
    if int(length) > MAX_BODY_BYTES:
        return 413, f"A write may hold at most {MAX_BODY_BYTES} bytes."
    return None
