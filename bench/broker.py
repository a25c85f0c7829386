"""A broker of the benchmark's own, on loopback, and what it costs."""

import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from paths import WEIR, WORK

BATCH = 1000


class Process:
    def __init__(self, process_id: int, port: int) -> None:
        self.process_id = process_id
        self.port = port
        self.folder = Path(f"/proc/{process_id}")

    def cpu_seconds(self) -> float:
        """By its CPU clock, whose id Linux makes from the process's."""
        return time.clock_gettime(~self.process_id << 3 | 2)

    def resident_bytes(self) -> int:
        return int((self.folder / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


class Broker(Process):
    def __init__(self, process_id: int, port: int) -> None:
        super().__init__(process_id, port)
        self.connection = http.client.HTTPConnection("127.0.0.1", port)

    def connected_anew(self) -> "Broker":
        """For another thread."""
        return Broker(self.process_id, self.port)

    def call(self, method: str, path: str, body: str | bytes = b"", media_type: str = "") -> str:
        headers = {"Content-Type": media_type} if media_type else {}
        self.connection.request(
            method, path, body.encode() if isinstance(body, str) else body, headers
        )
        reply = self.connection.getresponse()
        text = reply.read().decode()
        if reply.status >= 300:
            raise RuntimeError(text)
        return text

    def save(self, file: BinaryIO, path: str) -> None:
        self.connection.request("GET", path)
        shutil.copyfileobj(self.connection.getresponse(), file)

    def subscribe(self, definitions: Iterable[Mapping[str, object]]) -> None:
        lines = map(json.dumps, definitions)
        while body := "\n".join(islice(lines, BATCH)):
            self.call("POST", "/subscriptions", body)

    def stop(self) -> None:
        os.kill(self.process_id, signal.SIGTERM)
        os.waitid(os.P_PID, self.process_id, os.WEXITED | os.WNOWAIT)


@contextmanager
def running_in(folder: Path) -> Iterator[Broker]:
    """With the config and the data that are there. It is killed at the end."""
    command = [WEIR, "serve", "-c", "weir.yaml", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr is not None
            line = process.stderr.readline()
            ports = re.findall(r"^listening on .*:(\d+)$", line)
            if not ports:
                raise RuntimeError(line)
            # Its warnings must not fill the pipe.
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield Broker(process.pid, int(ports[0]))
        finally:
            process.kill()


@contextmanager
def running(config: str) -> Iterator[Broker]:
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        Path(folder, "weir.yaml").write_text(config)
        with running_in(Path(folder)) as broker:
            yield broker


def publish(
    broker: Broker, stream: str, lines: Iterable[str], media_type: str = "application/json"
) -> float:
    """The CPU seconds that it took the broker."""
    seconds = broker.cpu_seconds()
    rest = iter(lines)
    while body := "\n".join(islice(rest, BATCH)):
        broker.call("POST", f"/streams/{stream}/events?boundary=line", body, media_type)
    return broker.cpu_seconds() - seconds


def sent_by(broker: Broker, subscription: str) -> int:
    streams = json.loads(broker.call("GET", "/status"))["streams"]
    return next(int(each["events"]) for each in streams if each["name"] == subscription)
