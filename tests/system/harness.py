"""The real binary, as a command and as a server."""

import functools
import http.client
import json
import os
import re
import signal
import subprocess
import tarfile
import time
from dataclasses import dataclass
from pathlib import Path

from descriptions import Descriptions

ROOT = Path(__file__).resolve().parents[2]
WEIR = Path(os.environ.get("WEIR_BINARY", ROOT / "build" / "weir")).resolve()
PATIENCE = int(os.environ.get("WEIR_PATIENCE", 120))  # seconds; only a hang should ever reach it
SANITIZER_STATUS = 99
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("WEIR_")},
    "WEIR_CONTEXTS": os.devnull,  # Keeps out any that the user has saved.
    "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
    "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
    "TSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:halt_on_error=1:die_after_fork=0"
    f":suppressions={ROOT}/tests/threads/suppressions",
}


def as_bytes(body):
    if isinstance(body, dict):
        body = json.dumps(body)
    if isinstance(body, list):
        body = "".join(f"{as_bytes(line).decode()}\n" for line in body)
    return body.encode() if isinstance(body, str) else body


def lines_of(text):
    return [json.loads(line) for line in text.split("\n") if line]


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def events(self):
        return lines_of(self.out)


def weir(*words, stdin="", status=0, cwd=None, env=None):
    """Run a command, and check its exit status. None allows success or bad data."""
    done = subprocess.run(
        [WEIR, *map(str, words)],
        input=as_bytes(stdin),
        capture_output=True,
        timeout=PATIENCE,
        env=ENVIRONMENT | (env or {}),
        cwd=cwd,
    )
    result = Result(done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace"))
    assert result.status in ((0, 1) if status is None else (status,)), result.err
    return result


@functools.cache
def descriptions():
    return Descriptions(*(json.loads(weir("describe", topic).out) for topic in ["api", "config"]))


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Follower:
    """A client of server-sent events."""

    def __init__(self, port, path, headers):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        self.connection.request("GET", path, headers={"Accept": "text/event-stream", **headers})
        self.response = self.connection.getresponse()
        self.last_id = None

    def next(self):
        """The data of the next message, or None at the end."""
        data = None
        deadline = time.monotonic() + PATIENCE
        while line := self.response.readline().decode():
            assert time.monotonic() < deadline, "nothing came but signs of life"
            if line.startswith("id: "):
                self.last_id = line[4:-1]
            elif line.startswith("data: "):
                data = json.loads(line[6:])
            elif line == "\n" and data is not None:
                return data
        return None

    def close(self):
        self.response.close()
        self.connection.close()


class Broker:
    def __init__(self, folder, config, env=None, port=0):
        self.folder = folder
        self.env = ENVIRONMENT | (env or {})
        self.data = folder / "data"
        self.config = config
        self.port = port
        self.has_fixed_port = port != 0
        self.process = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def messages(self):
        return (self.folder / "stderr").read_text()

    def command(self):
        words = ["serve", "--data", self.data, "--listen", f"127.0.0.1:{self.port}"]
        if self.config is None:
            return words
        (self.folder / "weir.yaml").write_text(self.config)
        return [*words, "-c", self.folder / "weir.yaml"]

    def start(self, keep_port=False, **options):
        if not (keep_port or self.has_fixed_port):
            self.port = 0
        with (self.folder / "stderr").open("w") as stderr:
            command = [WEIR, *self.command()]
            self.process = subprocess.Popen(command, stderr=stderr, env=self.env, **options)

        def announcement():
            assert self.process.poll() is None, self.messages
            return re.search(r"listening on https?://127.0.0.1:(\d+)\n", self.messages)

        self.port = int(wait_for(announcement)[1])
        descriptions().check_config(self.config or "")

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0, self.messages

    def reload(self, succeeds=True):
        """With its `config` as that now is. Gives what it has said."""
        self.command()
        start = len(self.messages)
        self.process.send_signal(signal.SIGHUP)
        verdict = wait_for(lambda: re.search(r"(reloaded|reload)\b.*\n", self.messages[start:]))
        assert (verdict[1] == "reloaded") == succeeds, self.messages
        return self.messages[start:]

    def kill(self):
        self.process.kill()
        assert self.process.wait() == -signal.SIGKILL, self.messages

    def request(self, method, path, body=None, status=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(method, path, as_bytes(body), named)
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read().decode())
        finally:
            connection.close()
        allowed = range(300) if not status else status if isinstance(status, tuple) else [status]
        assert reply.status in allowed, reply.text
        if reply.status >= 400:
            assert reply.headers["Content-Type"] == "application/problem+json"
        descriptions().check_reply(method, path, reply)
        return reply

    def publish(self, stream, body, query="", **options):
        return self.request("POST", f"/streams/{stream}/events{query}", body, **options).json

    def read(self, stream, query="?limit=1000000"):
        return lines_of(self.request("GET", f"/streams/{stream}/events{query}").text)

    def values(self, stream, field="n"):
        return [event["data"][field] for event in self.read(stream)]

    def follow(self, stream, query="", **headers):
        return Follower(self.port, f"/streams/{stream}/events{query}", headers)

    def metric(self, name, stream=None):
        label = f'{{stream="{stream}"}}' if stream else ""
        text = self.request("GET", "/metrics").text
        return int(re.search(rf"^weir_{name}{re.escape(label)} (\d+)$", text, re.MULTILINE)[1])

    def sink(self, name):
        """Its figures, which must always balance with nothing lost."""
        status = self.request("GET", f"/sinks/{name}/status").json
        fates = ["delivered", "waiting", "dead", "skipped"]
        assert status["matched"] == sum(status[fate] for fate in fates), status
        return status

    def drained(self, name):
        return wait_for(lambda: (status := self.sink(name))["waiting"] == 0 and status)

    def source(self, name):
        return self.request("GET", f"/sources/{name}/status").json

    def resident_megabytes(self):
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) / 256

    def is_healthy(self):
        return self.request("GET", "/healthz", status=(200, 503)).status == 200

    def client(self, *words, **options):
        return weir(*words, "--url", self.url, **options)


def fake_time(path):
    """The environment in which libfaketime reads the wall clock's offset from that file. It does
    not go with the sanitizers, so it is for tests marked `bulk`."""
    path.write_text("+0")
    return {
        "LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))),
        "FAKETIME_TIMESTAMP_FILE": str(path),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }


def unpack(archive_path, folder):
    with tarfile.open(archive_path) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            path = (folder / member.name).resolve()
            assert path.is_relative_to(folder.resolve())
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())
    return folder
