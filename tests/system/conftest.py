import os
from pathlib import Path

import pytest

from harness import ROOT, Broker, weir


@pytest.fixture(scope="session")
def test_data():
    """Other people's data, which is read in place and is no part of the repository."""
    folder = Path(os.environ.get("WEIR_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "w3c").is_dir():
        report = pytest.fail if os.environ.get("CI") else pytest.skip
        report(f"there is no test data in {folder}; set WEIR_TEST_DATA")
    return folder


@pytest.fixture
def serve(tmp_path):
    """Start a broker with a config. It must still stop cleanly when the test is over."""
    brokers = []

    def start(config=None, **options):
        folder = tmp_path / f"broker{len(brokers)}" if brokers else tmp_path
        folder.mkdir(exist_ok=True)
        brokers.append(Broker(folder, config))
        brokers[-1].start(**options)
        return brokers[-1]

    yield start
    for broker in brokers:
        if broker.process.returncode is None:
            broker.stop()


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

    def restart_broker(broker):
        getattr(broker, request.param)()
        broker.start()

    return restart_broker
