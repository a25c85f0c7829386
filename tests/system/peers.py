"""Real servers on loopback, for weir to talk to."""

import contextlib
import getpass
import json
import queue
import random
import socket
import subprocess
import sys
import threading
import urllib.parse
import urllib.request
import uuid
from pathlib import Path

import kafka
import paho.mqtt.client as paho

from harness import PATIENCE, ROOT, as_bytes, wait_for

JAVA = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]


def free_port():
    """One below the kernel's own range, so that no connection takes it while its server is down."""
    while True:
        port = random.SystemRandom().randrange(10000, 30000)
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)):
                return port


class Peer:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.process = None

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log, cwd=self.folder)
        wait_for(self.is_listening)

    def is_listening(self):
        assert self.process.poll() is None, self.log
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE)

    def kill(self):
        self.process.kill()
        self.process.wait()

    close = kill


class MqttClient:
    def __init__(self, port, topic=None, name="", prepare=None):
        self.received = queue.Queue()
        self.client = paho.Client(
            paho.CallbackAPIVersion.VERSION2, name, protocol=paho.MQTTv311, clean_session=not name
        )
        self.connect(port, topic, prepare)

    def connect(self, port, topic, prepare):
        ready = threading.Event()
        client = self.client
        client.on_message = lambda _client, _data, message: self.received.put(message)
        client.on_connect = lambda *_: client.subscribe(topic, 1) if topic else ready.set()
        client.on_subscribe = lambda *_: ready.set()
        client.reconnect_delay_set(0.05, 0.2)
        if prepare:
            prepare(client)
        client.connect("127.0.0.1", port)
        client.loop_start()
        assert ready.wait(PATIENCE)

    def publish(self, topic, body, **options):
        self.client.publish(topic, as_bytes(body), 1, **options).wait_for_publish(PATIENCE)

    def next(self):
        return self.received.get(timeout=PATIENCE)

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Mqtt5Client(MqttClient):
    def __init__(self, port, topic=None, prepare=None):
        self.received = queue.Queue()
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2, protocol=paho.MQTTv5)
        self.connect(port, topic, prepare)


class MqttBroker(Peer):
    def __init__(self, folder):
        super().__init__(folder)
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.clients = []

    def client(self, topic=None, kind=MqttClient, **options):
        self.clients.append(kind(self.port, topic, **options))
        return self.clients[-1]

    def close(self):
        for client in self.clients:
            client.close()
        self.kill()


class Mosquitto(MqttBroker):
    def __init__(self, folder, settings="allow_anonymous true"):
        super().__init__(folder)
        self.settings = settings

    def command(self):
        (self.folder / "conf").write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\nmax_queued_messages 0\n"
            f"set_tcp_nodelay true\n{self.settings}\n"
        )
        return ["/usr/sbin/mosquitto", "-c", "conf"]


class ActiveMq(MqttBroker):
    """Debian's, with its MQTT port alone."""

    def command(self):
        return [
            *JAVA,
            "-cp",
            (ROOT / "tests/peers/activemq.classpath").read_text().replace("\n", ":"),
            ROOT / "tests/peers/ActiveMq.java",
            str(self.port),
        ]


class Fuseki(Peer):
    def command(self):
        source = ROOT / "tests/peers/Fuseki.java"
        return [*JAVA, "-cp", f"{ROOT}/build/java/fuseki/*", source, str(self.port)]

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/store"

    def ask(self, query, accept):
        request = urllib.request.Request(
            self.url, urllib.parse.urlencode({"query": query}).encode(), {"Accept": accept}
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            request, timeout=PATIENCE
        ) as response:
            return response.read().decode()

    def select(self, query):
        results = json.loads(self.ask(query, "application/sparql-results+json"))
        return sorted(
            tuple(row[name]["value"] for name in results["head"]["vars"])
            for row in results["results"]["bindings"]
        )


class ReceiverProcess(Peer):
    def command(self):
        return [sys.executable, Path(__file__).with_name("receiver.py"), str(self.port), "bodies"]

    @property
    def bodies(self):
        return (self.folder / "bodies").read_text().split("\n")[:-1]


class Kafka(Peer):
    """One real broker. With `certificates` it also has a port for TLS with SASL, where the user
    `weir` has the password `open-sesame`."""

    def __init__(self, folder, certificates=None):
        super().__init__(folder)
        self.controller_port, self.secure_port = free_port(), free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"kafka://{self.address}"
        self.certificates = certificates

    def command(self):
        words = [sys.executable, ROOT / "scripts" / "kafka.py", "--folder", self.folder]
        words += ["--port", str(self.port), "--controller-port", str(self.controller_port)]
        if not self.certificates:
            return words
        keys = self.folder / "keys.pem"
        keys.write_text(
            "".join((self.certificates / f"server.{x}").read_text() for x in ("key", "pem"))
        )
        module = "org.apache.kafka.common.security"
        settings = [
            "ssl.keystore.type=PEM",
            f"ssl.keystore.location={keys}",
            "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512",
            f'listener.name.sasl_ssl.plain.sasl.jaas.config={module}.plain.PlainLoginModule required user_weir="open-sesame";',
            f"listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config={module}.scram.ScramLoginModule required;",
        ]
        words += ["--listener", f"SASL_SSL://127.0.0.1:{self.secure_port}"]
        words += ["--scram", "SCRAM-SHA-512=[name=weir,password=open-sesame]"]
        return [*words, *(word for each in settings for word in ("--set", each))]

    def start(self):
        super().start()
        wait_for(lambda: "1 brokers" in self.kcat("-L", check=False).decode())

    def kcat(self, *words, stdin=b"", check=True):
        command = ["kcat", "-b", self.address, *words]
        return subprocess.run(command, input=stdin, capture_output=True, check=check, timeout=PATIENCE).stdout  # fmt: skip

    def administer(self, ask):
        """What `ask` gets from an admin client. A broker that has just started may say "not yet"."""

        def attempt():
            with (
                contextlib.suppress(kafka.errors.RetriableError),
                contextlib.closing(kafka.KafkaAdminClient(bootstrap_servers=self.address)) as admin,
            ):
                return [ask(admin)]
            return []

        return wait_for(attempt)[0]

    def topic(self, partitions=4, **configs):
        def create(admin):
            name = f"t{uuid.uuid4().hex[:12]}"
            options = {"num_partitions": partitions, "configs": configs}
            admin.create_topics({name: options}, wait_for_metadata=True)
            return name

        return self.administer(create)

    def produce(self, topic, lines, *words):
        self.kcat("-P", "-t", topic, "-X", "enable.idempotence=true", *words, stdin=as_bytes(lines))

    def records(self, topic):
        """What a consumer of committed records finds there now."""
        out = self.kcat("-C", "-t", topic, "-e", "-J", "-X", "isolation.level=read_committed")
        return [json.loads(line) for line in out.splitlines()]

    def configure(self, topic, settings):
        resource = kafka.admin.ConfigResource("TOPIC", topic, settings)
        self.administer(lambda admin: admin.alter_configs([resource]))

    def committed(self, group):
        offsets = self.administer(lambda admin: admin.list_group_offsets({group: None})[group])
        return sum(each.offset for each in offsets.values())


def make_certificates(folder):
    """Each of server, client and stranger has a .pem and a .key. They sign themselves."""
    for name in ["server", "client", "stranger"]:
        subprocess.run(
            f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN={name} "
            f"-addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem".split(),
            cwd=folder, check=True, capture_output=True,
        )  # fmt: skip
    return folder
