"""Each data folder in tests/data, as keep_folder.py had an earlier weir write it, must open whole."""

import json
import shutil

import pytest

from harness import ROOT, Broker, weir
from keep_folder import read, results_of

KEPT = sorted((ROOT / "tests" / "data").glob("format-*"))


def has_all_of(found, wanted):
    """A later weir may add fields."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        return all(name in found and has_all_of(found[name], wanted[name]) for name in wanted)
    if isinstance(wanted, list) and isinstance(found, list):
        return len(found) == len(wanted) and all(map(has_all_of, found, wanted))
    return found == wanted


def test_the_format_that_is_written_has_its_folder(serve):
    broker = serve()
    number = int.from_bytes((broker.data / "00000001.log").read_bytes()[8:12], "little")
    assert ROOT / "tests" / "data" / f"format-{number}" in KEPT


@pytest.mark.parametrize("way", ["as it is", "restored"])
@pytest.mark.parametrize("kept", KEPT, ids=lambda path: path.name)
def test_a_kept_folder_opens_whole_and_goes_on(tmp_path, receive, kept, way):
    expected = json.loads((kept / "expected.json").read_text())
    receiver = receive()
    shutil.copytree(kept, tmp_path, dirs_exist_ok=True)
    broker = Broker(tmp_path, (kept / "weir.yaml").read_text().replace("HOOK", receiver.url))
    kinds = {path.suffix or path.name for path in broker.data.iterdir()}
    assert kinds == {".log", ".index", ".spill", "snapshot", "retention"}
    weir("verify", broker.data)
    if way == "restored":
        weir("restore", broker.data.rename(tmp_path / "copy"), "--data", broker.data)
    for _ in range(2):  # The second start is from this weir's own snapshot.
        broker.start()
        assert "afresh" not in broker.messages
        for path, wanted in expected["replies"].items():
            assert has_all_of(read(broker, path), wanted), path
        broker.drained("hook")
        broker.stop()
    assert receiver.values() == expected["undelivered"]
    broker.start()
    results = results_of(broker, expected["sequel"], expected["results"])
    broker.stop()
    assert has_all_of(results, expected["results"]), results


@pytest.mark.parametrize("pattern", ["*.log", "*.index", "*.spill", "snapshot", "retention"])
def test_a_later_format_in_any_file_is_refused_untouched(tmp_path, pattern):
    data = shutil.copytree(KEPT[-1] / "data", tmp_path / "data")
    newer = max(data.glob(pattern))
    newer.write_bytes(newer.read_bytes()[:8] + b"\x63" + newer.read_bytes()[9:])
    (data / "00000001.log").write_text("A start would remove this, which retention has dropped.")
    before = {path: path.read_bytes() for path in data.iterdir()}
    for command in (["serve", "--listen", "127.0.0.1:0", "--data", data], ["verify", data]):
        assert f"{newer.name} has format 99" in weir(*command, status=1).err
    assert {path: path.read_bytes() for path in data.iterdir()} == before
