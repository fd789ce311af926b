"""The journal, and the server that the pages share."""

import json
import socket

import pytest
from fastapi import APIRouter, Request

from dualcog_tasks._io.journal import Journal
from dualcog_tasks.errors import InputError
from dualcog_tasks.pages.security import MAX_BODY_BYTES
from dualcog_tasks.pages.server import make_app, media_response, serve
from tests.support.pages import client

FIRST, SECOND = b'{"format": 1, "n": 1}', b'{"format": 1, "n": 2, "text": "a}"}'


@pytest.fixture
def journal(tmp_path):
    return Journal(tmp_path / "log.jsonl", 1)


def numbers(journal):
    return [(line, record["n"]) for line, record in journal.read()]


def test_records_come_back_stamped_and_numbered(tmp_path):
    journal, text = Journal(tmp_path / "new" / "log.jsonl", 3), "é\u2028\n\ud800"
    assert journal.read() == []
    journal.append({"text": text})
    journal.append({"format": 9})
    assert journal.read() == [(1, {"format": 3, "text": text}), (2, {"format": 3})]


def test_a_kill_at_any_byte_loses_only_that_record(journal, caplog):
    for torn in [*(SECOND[:cut] for cut in range(1, len(SECOND))), b"\0" * 40, SECOND[:5] + b"\0" * 9]:
        journal.path.write_bytes(FIRST + b"\n" + torn)
        caplog.clear()
        assert numbers(journal) == [(1, 1)] and "log.jsonl, line 2: was cut off" in caplog.text
        journal.append({"n": 3})
        caplog.clear()
        assert numbers(journal) == [(1, 1), (2, 3)] and not caplog.text


def test_a_journal_that_an_editor_saved_is_read_and_continued(journal):
    journal.path.write_bytes(b"\xef\xbb\xbf" + FIRST + b"\r\n \r\n" + SECOND)
    journal.append({"n": 3})
    assert numbers(journal) == [(1, 1), (3, 2), (4, 3)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (SECOND[:-3] + b"\n", "is not valid JSON"),
        (b"my notes", "is not valid JSON"),
        (b'{"format": 1, "n": NaN}\n', "NaN is not a number"),
        (b"[1]\n", "is not a JSON object"),
        (b'{"n": 2}\n', 'has no "format"'),
        (b'{"format": 2}', "format 2 is newer than this dualcog"),
        (b'{"format": 1, "n": "\xe9"}\n', "is not UTF-8"),
    ],
)
def test_any_other_bad_line_is_named_and_never_dropped(journal, line, cause):
    journal.path.write_bytes(FIRST + b"\n" + line)
    with pytest.raises(InputError, match=f"log.jsonl, line 2: .*{cause}"):
        journal.read()
    journal.append({"n": 3})
    assert line in journal.path.read_bytes()


def test_a_journal_has_one_writer_under_any_name(journal, tmp_path):
    (tmp_path / "link").symlink_to(journal.path)
    other = Journal(tmp_path / "link", 1)
    with journal.sole_writer(), pytest.raises(InputError, match="another dualcog command"), other.sole_writer():
        pass
    with other.sole_writer():
        other.append({"n": 1})
    assert numbers(journal) == [(1, 1)]


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    static = tmp_path_factory.mktemp("page") / "static"
    static.mkdir()
    (static / "index.html").write_text("the page")
    (static.parent / "private.txt").write_text("private")
    (static / "link.txt").symlink_to(static.parent / "private.txt")
    router = APIRouter()

    @router.post("/save")
    def save(body: dict[str, int]):
        return body

    @router.get("/clip")
    def clip(request: Request):
        return media_response(request, b"0123456789", "video/mp4")

    @router.get("/fail")
    def fail(disk: bool):
        raise OSError(28, "No space left on device") if disk else InputError("x.jsonl, line 3: is odd")

    with client(make_app(router, static)) as running:
        yield running


NAVIGATION = {"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate", "sec-fetch-dest": "document"}


@pytest.mark.parametrize(
    ("headers", "read", "write"),
    [
        ({"origin": "http://127.0.0.1:8000", "sec-fetch-site": "same-origin"}, 200, 200),
        ({"host": "localhost:8000", "origin": "http://localhost:8000"}, 200, 200),
        ({"host": "other.test:8000"}, 403, 403),
        ({"host": "127.0.0.1:8001"}, 403, 403),
        ({"host": "localhost"}, 403, 403),
        ({"origin": "http://other.test"}, 403, 403),
        ({"origin": "http://127.0.0.1:8001"}, 403, 403),
        ({"origin": "null"}, 403, 403),
        ({"sec-fetch-site": "cross-site"}, 403, 403),
        ({"sec-fetch-site": "same-site"}, 403, 403),
        (NAVIGATION, 200, 403),
        (NAVIGATION | {"sec-fetch-dest": "iframe"}, 403, 403),
    ],
)
def test_only_the_page_itself_is_answered(web, headers, read, write):
    responses = web.get("/", headers=headers), web.post("/save", json={"n": 1}, headers=headers)
    assert [response.status_code for response in responses] == [read, write]
    for response in responses:
        policy = response.headers["content-security-policy"]
        assert "script-src 'self';" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert (response.headers["x-content-type-options"], response.headers["cache-control"]) == (
            "nosniff",
            "no-store",
        )


def test_a_write_is_json_of_a_stated_and_modest_size(web):
    as_json = {"content-type": "application/json"}
    assert web.post("/save", content="{}", headers={"content-type": "text/plain"}).status_code == 415
    assert web.post("/save", content=iter([b"{}"]), headers=as_json).status_code == 411
    assert web.post("/save", content=json.dumps({"n" * MAX_BODY_BYTES: 1}), headers=as_json).status_code == 413


def test_nothing_but_the_page_is_served(web):
    assert web.get("/").text == "the page"
    assert web.get("/shared/page.js").headers["content-type"].startswith("text/javascript")
    for path in ("/docs", "/redoc", "/openapi.json", "/%2e%2e/private.txt", "/link.txt", "/shared/%2e%2e/server.py"):
        assert web.get(path).status_code == 404, path


def test_errors_reach_the_page_as_text(web):
    assert web.get("/fail?disk=false").json() == {"error": "x.jsonl, line 3: is odd"}
    full = web.get("/fail?disk=true")
    assert full.status_code == 500 and "No space left" in full.json()["error"]
    assert web.post("/save", json={"n": "many"}).json()["error"].startswith("n: Input should be a valid integer")


@pytest.mark.parametrize(
    ("asked", "status", "content", "stated"),
    [
        ("bytes=2-4", 206, b"234", "bytes 2-4/10"),
        ("bytes=7-", 206, b"789", "bytes 7-9/10"),
        ("bytes=-2", 206, b"89", "bytes 8-9/10"),
        ("bytes=8-99", 206, b"89", "bytes 8-9/10"),
        ("bytes=10-", 416, b"", "bytes */10"),
    ],
)
def test_media_come_in_ranges(web, asked, status, content, stated):
    response = web.get("/clip", headers={"range": asked})
    assert (response.status_code, response.content, response.headers.get("content-range")) == (status, content, stated)


def test_a_clip_comes_whole_or_in_several_ranges(web):
    whole, parts = web.get("/clip"), web.get("/clip", headers={"range": "bytes=0-1,4-5"})
    assert (whole.status_code, whole.content, whole.headers["content-type"]) == (200, b"0123456789", "video/mp4")
    assert parts.status_code == 206 and b"\r\n01\r\n" in parts.content and b"\r\n45\r\n" in parts.content
    assert parts.headers["etag"] == whole.headers["etag"]


def test_a_busy_or_impossible_port_is_an_error(web):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="already in use"):
        serve(web.app, taken.getsockname()[1], open_browser=False)
    with pytest.raises(InputError, match="from 0 to 65535"):
        serve(web.app, 70000, open_browser=False)
