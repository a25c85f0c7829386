"""A web server that keeps what it is sent, and serves the pages that it is given.

As a command, it appends each body to a file as a line: receiver.py PORT FILE
"""

import http.server
import json
import sys
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from pathlib import Path


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    text: str
    time: float = field(default_factory=time.monotonic)
    status: int = 0

    @property
    def json(self):
        return json.loads(self.text)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_any(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            return
        request = Request(self.command, self.path, self.headers, body.decode())
        status, headers, text = self.server.owner.reply_to(request)
        self.send_response(status)
        for name, value in {"Content-Length": len(text.encode()), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = handle_any

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    def handle_error(self, *arguments):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(*arguments)


class Receiver:
    """`answer` gives the status for a POST, or that and headers. `pages` has (headers, text) or a status."""

    def __init__(self, answer=lambda _: 200, port=0, tls=None):
        self.answer = answer
        self.pages = {}
        self.requests = []
        self.closing = threading.Event()
        self.server = Server(("127.0.0.1", port), Handler)
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.server.owner = self
        self.host = f"127.0.0.1:{self.server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def reply_to(self, request):
        self.requests.append(request)
        if request.method == "POST":
            answer = self.answer(request)
            request.status, headers = answer if isinstance(answer, tuple) else (answer, {})
            return request.status, headers, ""
        page = self.pages.get(request.path, 404)
        if isinstance(page, int):
            return page, {}, ""
        return (303 if "Location" in page[0] else 200), *page

    def turtle(self, path, text, **headers):
        self.pages[path] = ({"Content-Type": "text/turtle", **headers}, text)

    def never(self, _):
        """An `answer` that does not come."""
        self.closing.wait()
        return 503

    @property
    def posts(self):
        return [request for request in self.requests if request.method == "POST"]

    @property
    def accepted(self):
        return [request for request in self.posts if request.status // 100 == 2]

    def values(self, name="n"):
        return [request.json["data"][name] for request in self.accepted]

    def close(self):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()


if __name__ == "__main__":
    with Path(sys.argv[2]).open("ab", buffering=0) as kept:
        Receiver(
            lambda request: kept.write(f"{request.text}\n".encode()) and 200, int(sys.argv[1])
        ).closing.wait()
