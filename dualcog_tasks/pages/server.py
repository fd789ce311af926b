"""The local server of a page: its static files, its routes, and errors that the page can show."""

import hashlib
import mimetypes
import os
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from dualcog_tasks._io.files import write_atomically
from dualcog_tasks.errors import InputError
from dualcog_tasks.pages.security import SameOriginMiddleware

_LOOPBACK = "127.0.0.1"
_SHARED = Path(__file__).with_name("shared")


def make_app(router: APIRouter, static_folder: Path) -> FastAPI:
    """Return an app with `router`'s routes that serves `static_folder` at /. Errors are sent as {"error": text}."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers refuse to run
    app = FastAPI(openapi_url=None, docs_url=None, redoc_url=None)
    app.state.clips = TemporaryDirectory(prefix="dualcog-clips-")  # deleted with the app
    app.add_middleware(SameOriginMiddleware)
    for kind in (InputError, OSError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _error_response)
    app.include_router(router)
    app.add_api_route("/favicon.ico", lambda: Response(status_code=204))
    app.mount("/shared", StaticFiles(directory=_SHARED))
    app.mount("/", StaticFiles(directory=static_folder, html=True))
    return app


def _error_response(request: Request, error: Exception) -> Response:
    status, text = 400 if isinstance(error, InputError) else 500, str(error)
    if isinstance(error, HTTPException):
        status, text = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        causes = (f"{'.'.join(map(str, found['loc'][1:])) or 'request'}: {found['msg']}" for found in error.errors())
        status, text = 400, "; ".join(causes)
    return JSONResponse({"error": text.encode(errors="replace").decode()}, status)


def media_response(request: Request, content: bytes, mime: str) -> Response:
    """Return the response for an image or a clip that is held in memory.

    A clip is sent from a temporary file: Chromium needs ranges to seek, and Starlette serves those from files only.
    """
    if not mime.startswith("video/"):
        return Response(content, media_type=mime)
    path = Path(request.app.state.clips.name, hashlib.sha256(content).hexdigest())
    if not path.exists():
        write_atomically(path, content)
    return FileResponse(path, media_type=mime)


def serve(app: FastAPI, port: int = 0, open_browser: bool = True) -> None:
    """Print the page's URL and serve it until Ctrl-C. Port 0 takes a free one."""
    with _listen(port) as listener, suppress(KeyboardInterrupt):
        url = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/"
        config = uvicorn.Config(
            app,
            log_config=None,
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=2,  # a paused clip holds its connection open
        )
        print(f"Open {url} in a browser. Ctrl-C stops the server.", flush=True)
        if open_browser:  # in a thread, because a text browser blocks until it is closed
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"--port {port}: must be from 0 to 65535")
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"--port {port}: cannot listen there ({cause}); leave it out to take a free port") from error
