"""A model service on loopback, which tests reach through the real ``openai`` client."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-canary-0123456789abcdefghij"


@dataclass
class Call:
    path: str
    #: With lower-case names.
    headers: dict
    body: dict

    @property
    def role(self):
        """As the client labels it; behind a proxy that drops the label, the schema's name."""
        schema = self.body.get("response_format", {}).get("json_schema", {})
        return self.headers.get("x-droid-role") or schema.get("name")

    @property
    def parts(self):
        contents = [message["content"] for message in self.body.get("messages", ())]
        lists = [[{"text": c}] if isinstance(c, str) else c for c in contents]
        return [part for parts in lists for part in parts]

    @property
    def text(self):
        return "\n".join(part["text"] for part in self.parts if "text" in part)

    @property
    def images(self):
        """The data URLs."""
        return [part["image_url"]["url"] for part in self.parts if "image_url" in part]


@dataclass
class Raw:
    """A response just as given: JSON data, or bytes."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    #: After the body, the connection stays open until this is set.
    hang_up: threading.Event | None = None


def failure(status, message="trouble", **details):
    """An error in OpenAI's form, which the client may retry without waiting."""
    return Raw({"error": {"message": message, **details}}, status, {"retry-after-ms": "1"})


class ModelServer:
    """``answer(call)`` gives a completion's text, data to send as its text, or a ``Raw``."""

    def __init__(self, answer=lambda call: "ok", usage=(100, 10)):
        self.answer, self.usage, self.calls = answer, usage, []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.origin = f"http://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.origin}/v1"

    def use(self, monkeypatch):
        """Name this server in the environment."""
        monkeypatch.setenv("OPENAI_BASE_URL", self.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        return self

    def respond(self, call):
        self.calls.append(call)
        if isinstance(reply := self.answer(call), Raw):
            return reply
        text = reply if isinstance(reply, str) else json.dumps(reply)
        message = {"role": "assistant", "content": text}
        body = {"id": "chatcmpl-1", "object": "chat.completion", "created": 0}
        body["model"] = call.body.get("model")
        body["choices"] = [{"index": 0, "message": message, "finish_reason": "stop"}]
        if self.usage:
            names = ("prompt_tokens", "completion_tokens", "total_tokens")
            body["usage"] = dict(zip(names, (*self.usage, sum(self.usage)), strict=True))
        return Raw(body)

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *raised):
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        raw = self.server.model.respond(Call(self.path, headers, body))
        data = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
        self.send_response(raw.status)
        usual = {"Content-Type": "application/json", "Content-Length": len(data)}
        for name, value in (usual | raw.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)
        if raw.hang_up:
            raw.hang_up.wait(30)

    def log_message(self, *args):
        pass
