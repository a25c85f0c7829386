"""A broker of the benchmark's own, on loopback, and what it costs."""

import http.client
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from jena import ROOT, WORK

BATCH = 1000


class Broker:
    def __init__(self, process_id: int, port: int) -> None:
        self.folder = Path(f"/proc/{process_id}")
        self.connection = http.client.HTTPConnection("127.0.0.1", port)

    def call(self, method: str, path: str, body: str = "", media_type: str = "") -> str:
        headers = {"Content-Type": media_type} if media_type else {}
        self.connection.request(method, path, body.encode(), headers)
        reply = self.connection.getresponse()
        text = reply.read().decode()
        if reply.status >= 300:
            raise RuntimeError(text)
        return text

    def cpu_seconds(self) -> float:
        user, system = (self.folder / "stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def resident_bytes(self) -> int:
        return int((self.folder / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@contextmanager
def running(config: str) -> Iterator[Broker]:
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        Path(folder, "weir.yaml").write_text(config)
        command = [
            str(ROOT / "build" / "weir"),
            "serve",
            "-c",
            "weir.yaml",
            "--listen",
            "127.0.0.1:0",
        ]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
            try:
                assert process.stderr is not None
                port = re.findall(r":(\d+)$", process.stderr.readline())[0]
                yield Broker(process.pid, int(port))
            finally:
                process.kill()


def publish(broker: Broker, stream: str, lines: Iterable[str]) -> float:
    """The CPU seconds that it took the broker."""
    seconds = broker.cpu_seconds()
    rest = iter(lines)
    while body := "\n".join(islice(rest, BATCH)):
        broker.call("POST", f"/streams/{stream}/events?boundary=line", body, "application/json")
    return broker.cpu_seconds() - seconds


def sent_by(broker: Broker, subscription: str) -> int:
    streams = json.loads(broker.call("GET", "/status"))["streams"]
    return next(int(each["events"]) for each in streams if each["name"] == subscription)
