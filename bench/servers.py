"""Waiting for the servers that a benchmark starts."""

import socket
import time
from collections.abc import Callable

from figures import require


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        require(time.monotonic() < deadline, "A server has not done what was due.")
        time.sleep(0.05)
