"""weir backup, restore and verify."""

import socket
import tarfile
import threading

import pytest

from harness import PATIENCE, Broker, wait_for, weir
from network import arrived

CONFIG = """
streams: {s: {key: id}}
subscriptions: {warm: {from: s, if: temp > 8, notify: changes}}
"""


def restored(broker, backup, name="restored"):
    (broker.folder / name).mkdir()
    again = Broker(broker.folder / name, broker.config)
    assert "is restored" in weir("restore", backup, "--data", again.data).out
    again.start()
    return again


def flip(path, text):
    content = bytearray(path.read_bytes())
    content[content.index(text)] ^= 1
    path.write_bytes(content)


def test_a_backup_under_load_has_whole_commits_up_to_its_start(serve, tmp_path):
    broker = serve(CONFIG + "retain: {size: 2MB}")
    acknowledged = []
    is_done = threading.Event()

    def publish():
        while not is_done.is_set():
            n = len(acknowledged)
            broker.publish("s", [{"id": "a", "n": n, "padding": "x" * 9000}, {"id": "b", "n": n}])
            acknowledged.append(n)

    publisher = threading.Thread(target=publish)
    publisher.start()
    wait_for(lambda: broker.metric("expired_events_total"))
    before = acknowledged[-1]
    assert "written and sound" in broker.client("backup", tmp_path / "b.tar").out
    is_done.set()
    publisher.join()
    with tarfile.open(tmp_path / "b.tar") as archive:
        assert archive.getnames()[:2] == ["snapshot", "retention"]
    assert (tmp_path / "b.tar").stat().st_mode & 0o077 == 0
    again = restored(broker, tmp_path / "b.tar")
    values = again.values("s")
    again.stop()
    assert values[-1] >= before
    assert values == [n for n in range(values[0], values[-1] + 1) for _ in "ab"]


def test_a_restored_broker_gives_no_cursor_or_id_twice(serve, tmp_path):
    broker = serve(CONFIG)
    early = broker.publish("s", {"id": "a", "n": 1, "temp": 9})["cursor"]
    broker.client("backup", tmp_path / "b")
    late = broker.publish("s", [{"id": "a", "n": 2}, {"id": "a", "n": 3}])["cursor"]
    events = broker.read("s")
    for name in ("once", "twice"):
        again = restored(broker, tmp_path / "b", name)
        again.publish("s", {"id": "a", "n": name, "temp": 1})
        for cursor in (early, late):
            assert [each["data"]["n"] for each in again.read("s", f"?after={cursor}")] == [name]
        changes = again.read("warm")
        assert [each["change"] for each in changes] == ["enter", "exit"]
        assert "temp" in again.client("why", "warm", changes[0]["id"]).out
        events.append(again.read("s")[-1])
        again.kill()
        again.start()
        assert again.read("s")[-1] == events[-1]
        again.stop()
    assert len({each["id"] for each in events}) == len({each["cursor"] for each in events}) == 5


def test_a_peer_takes_the_new_events_of_a_restored_broker(network, tmp_path):
    near, far = (network.add(name, "streams: {s: {key: id}}") for name in ("near", "far"))
    network.link("near", "far", reflect=["s"])
    far.publish("s", {"n": 1})
    far.client("backup", tmp_path / "b")
    far.publish("s", {"n": 2})
    arrived(near, "s", 2)
    far.kill()
    far.data = tmp_path / "new"
    weir("restore", tmp_path / "b", "--data", far.data)
    far.start()
    far.publish("s", {"n": 3})
    assert [each["data"]["n"] for each in arrived(near, "s", 3)] == [1, 2, 3]


def test_retention_waits_for_a_backup_and_no_longer(serve):
    broker = serve(CONFIG + "retain: {size: 24MB}")
    event = {"padding": "x" * (1 << 20)}
    for _ in range(10):
        broker.publish("s", event)
    with socket.create_connection(("127.0.0.1", broker.port), PATIENCE) as slow:
        slow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        slow.sendall(b"GET /backup HTTP/1.1\r\n\r\n")
        assert slow.recv(12) == b"HTTP/1.1 200"
        for _ in range(4):
            segments = broker.metric("log_segments")
            broker.publish("s", [event] * 5)
            wait_for(lambda: broker.metric("log_segments") > segments)  # noqa: B023
        assert broker.metric("expired_events_total") == 0
    wait_for(lambda: broker.metric("expired_events_total"))


@pytest.mark.parametrize("name", ["00000001.log", "snapshot"])
def test_a_flipped_bit_is_named_by_verify_and_by_a_backup(serve, tmp_path, name):
    broker = serve(CONFIG)
    broker.publish("s", {"id": "a", "n": "first"})
    broker.stop()
    assert "is sound: 1 event in 4 files" in weir("verify", broker.data).out
    broker.start()
    assert "a broker is using" in weir("verify", broker.data, status=1).err
    broker.client("backup", tmp_path / "b")
    sound = (tmp_path / "b").read_bytes()
    flip(broker.data / name, b"first")
    assert f"b/{name} is damaged" in broker.client("backup", tmp_path / "b", status=1).err
    assert (tmp_path / "b").read_bytes() == sound
    broker.kill()
    assert f"data/{name} is damaged" in weir("verify", broker.data, status=1).err
    restore = ["restore", tmp_path / "b.damaged", "--data", tmp_path / "new"]
    assert "--force" in weir(*restore, status=1).err
    assert not (tmp_path / "new").exists()
    weir(*restore, "--force")
    if name == "snapshot":
        assert "snapshot is damaged" in weir(*broker.command(), status=1).err
        broker.data = tmp_path / "new"
        broker.start()
        assert (broker.values("s"), broker.metric("twins", "s")) == (["first"], 1)


@pytest.mark.parametrize(
    ("lost", "left"), [([1], None), ([2], None), ([3], [1, 2]), ([1, 2, 3], None)]
)
def test_force_takes_a_log_without_its_end_but_not_one_with_a_gap(serve, tmp_path, lost, left):
    broker = serve(CONFIG)
    for n in 1, 2:
        broker.publish("s", {"id": "a", "n": n})
        broker.stop()
        broker.start()
    broker.publish("s", {"id": "a", "n": 3})
    broker.kill()
    damaged = broker.data.rename(tmp_path / "damaged")
    for number in lost:
        (damaged / f"{number:08}.log").unlink()
    assert "onto itself" in weir("restore", damaged, "--data", f"{damaged}/.", status=2).err
    said = weir("restore", damaged, "--data", broker.data, "--force", status=int(not left)).err
    assert f"damaged/{lost[0]:08}.log is missing" in said
    if left:
        broker.start()
        assert broker.values("s") == left
    else:
        assert "nothing is restored" in said
        assert not list(broker.data.iterdir())


def test_mistakes_are_refused_and_change_nothing(serve, tmp_path):
    broker = serve(CONFIG)
    broker.client("backup", tmp_path / "b")
    (tmp_path / "cut").write_bytes((tmp_path / "b").read_bytes()[:-1])
    (tmp_path / "empty").mkdir()
    for command, status, complaint in [
        (["restore", tmp_path / "b", "--data", broker.data], 1, "another weir is using it"),
        (["verify", tmp_path / "cut"], 1, "cut short"),
        (["verify", tmp_path / "weir.yaml"], 1, "not what `weir backup` wrote"),
        (["verify", tmp_path / "empty"], 1, "none of weir's data"),
        (["verify", tmp_path / "absent"], 1, "No such file"),
        (["backup", tmp_path / "empty", "--url", broker.url], 2, "one plain file"),
        (["backup", tmp_path / "absent" / "b", "--url", broker.url], 1, "No such file"),
    ]:
        assert complaint in weir(*command, status=status).err
    broker.stop()
    assert (
        "has a broker's data"
        in weir("restore", tmp_path / "b", "--data", broker.data, status=1).err
    )
    assert "cannot reach" in broker.client("backup", tmp_path / "b", status=1).err
    assert sorted(path.name for path in tmp_path.glob("b*")) == ["b"]


def test_a_lost_end_is_noticed_and_no_backup_takes_a_brokers_file(serve, tmp_path):
    broker = serve(CONFIG + "retain: {size: 16MB}")
    while broker.metric("log_segments") < 3:
        broker.publish("s", {"id": "a", "padding": "x" * 100_000})
    broker.publish("s", {"id": "a"})
    first = min(broker.data.glob("*.log"))
    assert "broker's own file" in broker.client("backup", first, status=1).err
    broker.client("backup", tmp_path / "b.tar")
    broker.kill()
    with tarfile.open(tmp_path / "b.tar") as archive:
        offsets = [member.offset for member in archive]
    whole = (tmp_path / "b.tar").read_bytes()
    for offset in offsets[1:]:
        (tmp_path / "cut.tar").write_bytes(whole[:offset].ljust(len(whole), b"\0"))
        assert "is damaged" in weir("verify", tmp_path / "cut.tar", status=1).err
    last = max(broker.data.glob("*.log"))
    last.unlink()
    assert f"{last.name} is missing" in weir("verify", broker.data, status=1).err
    assert f"{last.name} is missing" in weir(*broker.command(), status=1).err

    damaged = broker.data.rename(tmp_path / "damaged")
    weir("restore", damaged, "--data", broker.data, status=1)
    weir("restore", damaged, "--data", broker.data, "--force")
    weir("verify", broker.data)
    broker.start()
    assert "padding" in broker.read("s")[-1]["data"]
