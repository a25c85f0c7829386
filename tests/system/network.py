"""Real brokers, linked through cables that can be cut."""

import contextlib
import socket
import threading
import time

from harness import Broker, wait_for
from peers import free_port

DATA = "urn:weir:data:"


class Cable:
    """Passes TCP on to a port of this machine."""

    def __init__(self, target):
        self.target = target
        self.is_cut = False
        self.ends = []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                self.join(self.listener.accept()[0])

    def join(self, near):
        far = socket.socket()
        self.ends += [near, far]
        if self.is_cut or far.connect_ex(("127.0.0.1", self.target)):
            near.close()
            far.close()
            return
        for source, sink in ((near, far), (far, near)):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.pump, args=(source, sink), daemon=True).start()

    def pump(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
        source.close()

    def cut(self):
        self.is_cut = True
        ends, self.ends = self.ends, []
        for end in ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def heal(self):
        self.is_cut = False

    def close(self):
        self.cut()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()


class Network(dict):
    """Brokers by name. Each has `:NAME` for its IRI, and keeps its port when it is restarted."""

    def __init__(self, folder):
        self.folder = folder
        self.cables = {}

    def add(self, name, config="", tokens="{}", env=None):
        (self.folder / name).mkdir()
        heading = f"name: ':{name}'\naccess: {{hosts: [127.0.0.1], tokens: {tokens}}}\n"
        broker = self[name] = Broker(self.folder / name, heading + config, env, free_port())
        broker.start()
        return broker

    def link(self, near, far, **fields):
        cable = self.cables[near, far] = Cable(self[far].port)
        peer = {"url": f"http://127.0.0.1:{cable.port}", **fields}
        self[near].request("PUT", f"/peers/{far}", peer)
        return cable

    def running(self):
        return {name: each for name, each in self.items() if each.process.returncode is None}

    def status(self, name):
        return self[name].request("GET", "/status").json

    def view(self, name):
        """What one broker says of the others."""
        return {each["name"].removeprefix(DATA): each for each in self.status(name)["brokers"]}

    def total(self, figure):
        return sum(each[figure] for name in self.running() for each in self.view(name).values())

    def join_up(self):
        running = set(self.running())
        for name in running:
            wait_for(
                lambda name=name: (
                    {other for other, each in self.view(name).items() if each["up"]}
                    == running - {name}
                )
            )

    def subscribe(self, home, name, **fields):
        definition = {"from": "reads", "scope": "network", **fields}
        self[home].request("PUT", f"/subscriptions/{name}", definition)
        return self.plan(home, name)

    def plan(self, home, name):
        """Once the others have confirmed it."""

        def confirmed():
            plan = self[home].request("GET", f"/subscriptions/{name}/plan").json
            return not plan["pending"] and plan

        return wait_for(confirmed)

    def fall_quiet(self, seconds=0.5):
        def frames():
            return [self.status(name)["frames_sent"] for name in self.running()]

        def is_quiet():
            before = frames()
            time.sleep(seconds)
            return frames() == before

        wait_for(is_quiet)

    def close(self):
        for cable in self.cables.values():
            cable.close()
        for broker in self.running().values():
            broker.stop()


def arrived(broker, stream, count):
    return wait_for(lambda: len(events := broker.read(stream)) >= count and events)


def local_names(iris):
    return [iri.removeprefix(DATA) for iri in iris]
