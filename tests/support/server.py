"""A loopback model server that records each request. It speaks OpenAI's, Anthropic's and Gemini's protocols."""

import base64
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NO_WAIT = {"retry-after-ms": 1}  # or the SDKs sleep between their own retries


@dataclass
class Say:
    content: str | None = ""
    finish: str = "stop"
    reasoning: str | None = None
    status: int = 200
    code: str | None = None
    fault: str | None = None  # "cut" before the reply, "cut body" within it, or "hang" until the server stops
    raw: bytes | None = None  # the whole body, in place of a proper reply
    input_tokens: int | None = None  # by default, as many as a real model would count
    reasoning_tokens: int = 0


class LoopbackHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def reply(self, content, status=200, headers=None):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(data)} | (headers or {})
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def log_message(self, *_):
        pass


class LoopbackServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class ModelServer(LoopbackServer):
    def __init__(self, script=lambda body: Say('{"answer_option_id":"B","bbox_xyxy_norm":[0.4,0.35,0.6,0.65]}')):
        super().__init__(_ModelHandler)
        self.script, self.requests, self.uploads = script, [], []
        self.stopping = threading.Event()

    def __exit__(self, *_):
        self.stopping.set()
        super().__exit__()


class _ModelHandler(LoopbackHandler):
    def do_GET(self):
        self.reply(self._file() if "/files/" in self.path else {"data": [], "files": []})

    def _file(self):
        return {
            "name": "files/clip",
            "uri": f"{self.server.url}/files/clip",
            "mimeType": "video/mp4",
            "state": "ACTIVE",
        }

    def do_POST(self):
        data = self.body()
        if self.path.startswith("/upload"):
            return self.reply({}, headers={"X-Goog-Upload-URL": f"{self.server.url}/bytes"})
        if self.path == "/bytes":
            self.server.uploads.append(data)
            return self.reply({"file": self._file()}, headers={"X-Goog-Upload-Status": "final"})
        body = json.loads(data)
        if body.get("input") == "Please say 'hello, world'" or isinstance(
            body.get("input"), str
        ):  # Inspect's own probe
            return self.reply(_responses(body, Say()))
        self.server.requests.append(body)
        say = self.server.script(body)
        if say.fault:
            return self._break(say.fault)
        if say.raw is not None:
            return self.reply(say.raw, say.status, NO_WAIT)
        if say.status != 200:
            error = {"message": say.content, "type": "invalid_request_error", "code": say.code}
            return self.reply({"error": error}, say.status, NO_WAIT)
        if "/messages" in self.path and body.get("stream"):
            return self.reply(_claude_events(_claude(body, say)), headers={"Content-Type": "text/event-stream"})
        shapes = {"/messages": _claude, "enerateContent": _gemini, "/responses": _responses, "/chat/completions": _chat}
        self.reply(next(shape for mark, shape in shapes.items() if mark in self.path)(body, say))

    def _break(self, fault):
        self.close_connection = True
        if fault == "hang":
            self.server.stopping.wait()
        elif fault == "cut body":
            self.reply(b'{"choices": [{"message": {"content": "B', headers={"Content-Length": 999})


def _input_tokens(body, say):
    return say.input_tokens or 100 + 300 * json.dumps(body).count("image/jpeg")


def _chat(body, say):
    message = {"role": "assistant", "content": say.content} | (
        {"reasoning_content": say.reasoning} if say.reasoning else {}
    )
    taken = _input_tokens(body, say)
    usage = {"prompt_tokens": taken, "completion_tokens": 20, "total_tokens": taken + 20}
    usage["completion_tokens_details"] = {"reasoning_tokens": say.reasoning_tokens}
    choice = {"index": 0, "message": message, "finish_reason": say.finish}
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": body["model"],
        "choices": [choice],
        "usage": usage,
    }


def _responses(body, say):
    text = {"type": "output_text", "text": say.content, "annotations": []}
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [text]}
    return {
        "id": "1",
        "object": "response",
        "created_at": 0,
        "model": body["model"],
        "status": "completed",
        "output": [message],
    }


def _claude(body, say):
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [{"type": "text", "text": say.content}],
        "stop_reason": "max_tokens" if say.finish == "length" else "end_turn",
        "usage": {"input_tokens": _input_tokens(body, say), "output_tokens": 20},
    }


def _claude_events(message):
    events = [
        {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {
            "type": "content_block_delta",
            "index": 0,
            "delta": {"type": "text_delta", "text": message["content"][0]["text"]},
        },
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": {"output_tokens": 20}},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()


def _gemini(body, say):
    content = {"role": "model", "parts": [{"text": say.content}]}
    usage = {"promptTokenCount": _input_tokens(body, say), "candidatesTokenCount": 20, "totalTokenCount": 120}
    usage["thoughtsTokenCount"] = say.reasoning_tokens
    return {
        "candidates": [{"content": content, "finishReason": "MAX_TOKENS" if say.finish == "length" else "STOP"}],
        "usageMetadata": usage,
    }


def user_parts(body):
    return next(message["content"] for message in body["messages"] if message["role"] == "user")


def prompt_of(body):
    return user_parts(body)[0]["text"]


def files_of(body, kind="image_url"):
    return [base64.b64decode(part[kind]["url"].partition(",")[2]) for part in user_parts(body) if part["type"] == kind]
