"""Start a page's command as a user would, and visit it in Chromium."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import uvicorn
from fastapi.testclient import TestClient

_PATIENCE_S = 120


@dataclass
class Served:
    url: str  # ends with a slash
    process: subprocess.Popen
    printed: str  # up to the URL

    def stop(self):
        """Press Ctrl-C, and return all that the command printed, warnings included."""
        self.process.send_signal(signal.SIGINT)
        return self.printed + self.process.communicate(timeout=_PATIENCE_S)[0]


@contextmanager
def serving(*arguments, cwd=None, env=None):
    """`dualcog *arguments`, running. Pass --no-open."""
    command = [Path(sys.executable).with_name("dualcog"), *map(str, arguments)]
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as process:
        try:
            yield _wait_for_url(process)
        finally:
            process.kill()


def _wait_for_url(process):
    watchdog = threading.Timer(_PATIENCE_S, process.kill)
    watchdog.start()
    printed = ""
    try:
        for line in process.stdout:
            printed += line
            if url := re.search(r"http://127\.0\.0\.1:\d+/", line):
                return Served(url[0], process, printed)
    finally:
        watchdog.cancel()
    pytest.fail(f"the command printed no URL:\n{printed[-3000:]}")


@contextmanager
def served_here(app):
    """The URL of a page's app, served by a thread. That saves the seconds of imports which `serving` takes."""
    config = uvicorn.Config(app, log_config=None, log_level="error", ws="none", timeout_graceful_shutdown=2)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


def client(app):
    """Calls the app in this process, under a Host that it accepts. No socket is opened."""
    return TestClient(app, base_url="http://127.0.0.1:8000")


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on PATH")
    api = pytest.importorskip("playwright.sync_api")
    api.expect.set_options(timeout=1000 * _PATIENCE_S)  # its own 5 s are too few for a busy machine
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def visiting(browser, url, expected=()):
    """A tab at `url`. It fails on a request to elsewhere, and on console errors that hold no `expected` text."""
    tab = browser.new_page(viewport={"width": 1440, "height": 900})
    tab.set_default_timeout(1000 * _PATIENCE_S)
    errors = []
    tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
    tab.on("pageerror", lambda error: errors.append(str(error)))
    tab.on("request", lambda request: request.url.startswith((url, "data:")) or errors.append(request.url))
    try:
        tab.goto(url)
        yield tab
    finally:
        tab.close()
    unexpected = [error for error in errors if not any(text in error for text in expected)]
    assert not unexpected, unexpected
