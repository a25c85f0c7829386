import os
from pathlib import Path

import pytest

import peers
from cluster import Cluster
from harness import ROOT, Broker, weir
from network import Network
from receiver import Receiver


def lack(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


@pytest.fixture(scope="session")
def test_data():
    """Other people's data, which is read in place and is no part of the repository."""
    folder = Path(os.environ.get("WEIR_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "w3c").is_dir():
        lack(f"there is no test data in {folder}; set WEIR_TEST_DATA")
    return folder


@pytest.fixture
def serve(tmp_path):
    """Start a broker with a config. It must still stop cleanly when the test is over."""
    brokers = []

    def start(config=None, env=None, **options):
        folder = tmp_path / f"broker{len(brokers)}" if brokers else tmp_path
        folder.mkdir(exist_ok=True)
        brokers.append(Broker(folder, config, env))
        brokers[-1].start(**options)
        return brokers[-1]

    yield start
    for broker in brokers:
        if broker.process.returncode is None:
            broker.stop()


@pytest.fixture
def network(tmp_path):
    brokers = Network(tmp_path)
    yield brokers
    brokers.close()


@pytest.fixture
def run(tmp_path):
    """`weir run` with a config, on standard input."""

    def run_config(config, stdin, *words, status=0):
        (tmp_path / "weir.yaml").write_text(config)
        return weir("run", "-c", "weir.yaml", *words, "-", stdin=stdin, status=status, cwd=tmp_path)

    return run_config


@pytest.fixture(params=["kill", "stop"])
def restart(request):
    """Both ways back: by replaying the log, and from a snapshot."""

    def restart_broker(broker, pause=lambda: None):
        getattr(broker, request.param)()
        pause()
        broker.start()

    return restart_broker


@pytest.fixture
def start_peer(tmp_path):
    """Start a server from `peers`, which is killed when the test is over."""
    started = []

    def start(kind, *arguments, **options):
        folder = tmp_path / f"peer{len(started)}"
        folder.mkdir()
        started.append(kind(folder, *arguments, **options))
        started[-1].start()
        return started[-1]

    yield start
    for peer in started:
        peer.close()


@pytest.fixture
def mosquitto(start_peer):
    return start_peer(peers.Mosquitto)


@pytest.fixture
def receive():
    """Start a web server that keeps what it is sent."""
    started = []

    def start(**options):
        started.append(Receiver(**options))
        return started[-1]

    yield start
    for receiver in started:
        receiver.close()


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return peers.make_certificates(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="session")
def running_kafka(tmp_path_factory, certificates):
    server = peers.Kafka(tmp_path_factory.mktemp("kafka"), certificates)
    server.start()
    yield server
    server.close()


@pytest.fixture
def kafka(running_kafka):
    """It is slow to start, so tests share it, each with its own topics. One may leave it stopped."""
    if running_kafka.process.returncode is not None:
        running_kafka.start()
    return running_kafka


@pytest.fixture
def cluster(tmp_path, kafka):
    """Start a cluster. Its nodes must still stop cleanly when the test is over."""
    clusters = []

    def start(config, count=2, **options):
        clusters.append(Cluster(tmp_path, kafka, config, **options))
        for _ in range(count):
            clusters[-1].add()
        if count:
            clusters[-1].settle()
        return clusters[-1]

    yield start
    for each in clusters:
        each.close()
