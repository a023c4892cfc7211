"""A loopback stand-in for the model APIs that Claude Code, Codex, Gemini CLI and `openai` speak."""

import json
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKENS_IN, TOKENS_OUT = 1200, 34


@dataclass
class Turn:
    """What the model does next."""

    text: str = ""
    tool: str = ""  # not for `openai`
    arguments: dict | None = None
    status: int = 200
    hang: bool = False
    headers: dict | None = None
    body: dict | None = None  # sent as it is


@dataclass
class Received:
    path: str
    body: dict
    headers: dict

    @property
    def text(self):
        """Every string in the request."""
        return "\n".join(_strings(self.body))

    @property
    def tools(self):
        listed = self.body.get("tools") or []
        declared = [x for tool in listed for x in tool.get("functionDeclarations", [tool])]
        return [tool.get("name") or tool.get("type") for tool in declared if tool]


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class ModelServer(ThreadingHTTPServer):
    """Set `respond` to a function from a `Received` to a `Turn`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received = []
        self.respond = lambda received: Turn("Done.")
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *failure):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *words):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.partition("?")[0]
        dialect = next((speak for ending, speak in DIALECTS.items() if path.endswith(ending)), None)
        if dialect is None:
            return self.answer(404, {})
        received = Received(path, body, {name.lower(): value for name, value in self.headers.items()})
        self.server.received.append(received)
        turn = self.server.respond(received)
        if turn.hang:
            return self.server.closing.wait()
        if turn.body or turn.status != 200:
            failure = {"error": {"code": turn.status, "message": turn.text}}
            return self.answer(turn.status, turn.body or failure, turn.headers)
        return self.answer(200, dialect(turn, body))

    def do_GET(self):
        self.answer(404, {})

    def answer(self, status, content, headers=None):
        """A list goes out as server-sent events."""
        streamed = isinstance(content, list)
        data = ("".join(map(_event, content)) if streamed else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(data)))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)


def _event(payload):
    name = f"event: {payload['type']}\n" if "type" in payload else ""
    return f"{name}data: {json.dumps(payload)}\n\n"


def _anthropic(turn, body):
    if turn.tool:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": turn.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": turn.text}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    opening = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "content": []}
    return [
        {"type": "message_start", "message": {**opening, "model": body["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if turn.tool else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def _responses(turn, body):
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    message = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": turn.text}],
    }
    if turn.tool:
        call = {"name": turn.tool, "arguments": json.dumps(turn.arguments), "call_id": uuid.uuid4().hex}
        message = {"type": "function_call", **call}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": {**message, "id": f"msg_{uuid.uuid4().hex}"}},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def _chat(turn, body):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": turn.text}}
    usage = {"prompt_tokens": len(json.dumps(body["messages"])) // 3 | 1, "completion_tokens": TOKENS_OUT}
    return {
        "id": "chat",
        "object": "chat.completion",
        "model": body["model"],
        "choices": [choice],
        "usage": usage,
    }


def _gemini(turn, body):
    part = {"functionCall": {"name": turn.tool, "args": turn.arguments}} if turn.tool else {"text": turn.text}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT}
    return {"candidates": [candidate], "usageMetadata": usage}


DIALECTS = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/chat/completions": _chat,
    ":generateContent": _gemini,
    ":streamGenerateContent": lambda turn, body: [_gemini(turn, body)],
}
