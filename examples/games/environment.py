"""An IPSME environment: one MQTT topic on which all hear all. It needs mosquitto-clients."""

import json
import subprocess
from collections.abc import Iterator
from typing import Any, Self


class Environment:
    def __init__(self, port: str) -> None:
        self.address = ["-h", "127.0.0.1", "-p", port, "-t", "IPSME"]
        self.said: set[bytes] = set()

    def __enter__(self) -> Self:
        command = ["stdbuf", "-oL", "mosquitto_sub", "-d", *self.address]
        self.listener = subprocess.Popen(command, stdout=subprocess.PIPE)
        self.lines = iter(self.listener.stdout or [])
        if not any(line.startswith(b"Subscribed") for line in self.lines):
            raise SystemExit("there is no MQTT broker on that port")
        return self

    def __exit__(self, *_: object) -> None:
        self.listener.terminate()
        self.listener.wait()

    def say(self, message: dict[str, Any]) -> None:
        text = json.dumps(message).encode()
        self.said.add(text)
        subprocess.run(["mosquitto_pub", "-s", *self.address], input=text, check=True)

    def hear(self) -> Iterator[dict[str, Any]]:
        """The JSON objects that others say. All else is passed over."""
        for line in self.lines:
            try:
                message = json.loads(line)
            except ValueError:
                continue
            if isinstance(message, dict) and line.strip() not in self.said:
                yield message
