"""Clients of HTTP, server-sent events and MQTT 3.1.1 that add little time of their own."""

import re
import socket

from figures import require


class Connection:
    """Each kind has `receive`, which reads once, and gives what has now come whole."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.unread = b""

    def read(self) -> None:
        more = self.socket.recv(1 << 18)
        require(bool(more), "The broker has hung up.")
        self.unread += more


class Publisher(Connection):
    """It may have one request under way."""

    def __init__(self, port: int, path: str) -> None:
        super().__init__(port)
        self.head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: ".encode()

    def send(self, body: bytes) -> None:
        self.socket.sendall(b"%s%d\r\n\r\n%s" % (self.head, len(body), body))

    def receive(self) -> list[bytes]:
        self.read()
        if not self.unread.endswith(b"}\n"):
            return []
        reply, self.unread = self.unread, b""
        require(reply.startswith(b"HTTP/1.1 200"), reply.decode())
        return [reply]


class Follower(Connection):
    """HTTP/1.1 chunks, and in those the `data` lines of server-sent events."""

    DATA = re.compile(rb"^data: (.*)$", re.MULTILINE)

    def __init__(self, port: int, path: str) -> None:
        super().__init__(port)
        self.text = b""
        head = f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAccept: text/event-stream\r\n\r\n"
        self.socket.sendall(head.encode())
        while b"\r\n\r\n" not in self.unread:
            self.read()
        reply, self.unread = self.unread.split(b"\r\n\r\n", 1)
        require(reply.startswith(b"HTTP/1.1 200"), reply.decode())

    def receive(self) -> list[bytes]:
        self.read()
        at = 0
        while (start := self.unread.find(b"\r\n", at) + 2) > 1:
            end = start + int(self.unread[at : start - 2], 16)
            if end + 2 > len(self.unread):
                break
            self.text += self.unread[start:end]
            at = end + 2
        self.unread = self.unread[at:]
        whole, _, self.text = self.text.rpartition(b"\n")
        return self.DATA.findall(whole)


class JsonFollower(Follower):
    """Gives each event as it was published, without what weir says of it."""

    DATA = re.compile(rb'^data: .*,"data":(.*)}$', re.MULTILINE)


CONNECT, PUBLISH, PUBACK, SUBSCRIBE = 0x10, 0x30, 0x40, 0x82
TOPIC = b"\0\1s"


def packet(kind: int, body: bytes) -> bytes:
    """For a body of under 16 KB."""
    size = len(body)
    return bytes([kind, size] if size < 128 else [kind, size % 128 + 128, size // 128]) + body


class Mqtt(Connection):
    """For one topic."""

    def __init__(self, port: int, quality: int, subscribes: bool) -> None:
        super().__init__(port)
        self.quality = quality
        self.sent_count = 0
        self.exchange(packet(CONNECT, b"\0\4MQTT\4\2\0\0\0\0"), b"\x20\2\0\0")
        if subscribes:
            granted = bytes([quality])
            self.exchange(packet(SUBSCRIBE, b"\0\1" + TOPIC + granted), b"\x90\3\0\1" + granted)

    def exchange(self, request: bytes, expected: bytes) -> None:
        self.socket.sendall(request)
        while len(self.unread) < len(expected):
            self.read()
        require(self.unread == expected, "Mosquitto has refused a client.")
        self.unread = b""

    def send(self, lines: bytes) -> None:
        packets = []
        for payload in lines.split(b"\n"):
            self.sent_count += 1
            number = (self.sent_count % 0xFFFF + 1).to_bytes(2) if self.quality else b""
            packets.append(packet(PUBLISH | self.quality << 1, TOPIC + number + payload))
        self.socket.sendall(b"".join(packets))

    def receive(self) -> list[bytes]:
        """The payloads, and an empty one for each acknowledgement."""
        self.read()
        payloads, at, unread = [], 0, self.unread
        while at + 3 <= len(unread):
            is_long = unread[at + 1] >= 128
            start = at + 2 + is_long
            end = start + unread[at + 1] % 128 + is_long * 128 * unread[at + 2]
            if end > len(unread):
                break
            start += len(TOPIC)
            if self.quality and unread[at] != PUBACK:
                self.socket.sendall(packet(PUBACK, unread[start : start + 2]))
            payloads.append(unread[start + 2 * self.quality : end])
            at = end
        self.unread = unread[at:]
        return payloads
