"""The demos, and their examples."""

import re
import signal
import subprocess

import pytest

from harness import ENVIRONMENT, PATIENCE, ROOT, WEIR, weir

EXAMPLES = ROOT / "examples"


def demo(name, folder, seconds=3):
    """Run it far from the examples, as the binary alone must do."""
    out = weir("demo", name, "--seconds", seconds, cwd=folder, env={"TMPDIR": str(folder)}).out
    assert [path.name for path in folder.iterdir()] == [f"weir-demo-{name}"]
    return out


def test_the_traffic_demo_finds_jams(tmp_path):
    assert re.search(r"Jam alert: taxi\d+ .* in cell \d+_-\d+", demo("traffic", tmp_path, 5))


def test_a_demo_runs_its_config_as_the_user_has_changed_it(tmp_path):
    assert "ALERT" in demo("coldchain", tmp_path, 1)
    config = tmp_path / "weir-demo-coldchain" / "weir.yaml"
    original = config.read_text()
    assert original == (EXAMPLES / "coldchain" / "weir.yaml").read_text()
    config.write_text(original.replace("temp > 8", "temp > 80"))
    assert "ALERT" not in demo("coldchain", tmp_path, 1)
    config.write_text(original.replace("silent:", "silnet:"))
    refusal = weir("demo", "coldchain", "--folder", config.parent, status=1).err
    assert re.match(rf"{config}:\d+:\d+: .*did you mean `silent`", refusal)


def test_a_demo_that_cannot_have_its_folder_uses_another(tmp_path):
    (tmp_path / "weir-demo-warehouse").symlink_to(tmp_path)
    out = weir("demo", "warehouse", "--seconds", 1, cwd=tmp_path, env={"TMPDIR": str(tmp_path)}).out
    [config] = tmp_path.glob("weir-demo-??????/weir.yaml")
    assert f"weir serve -c {config}" in out
    assert not (tmp_path / "weir.yaml").exists()


def test_the_warehouse_demo_shows_one_robots_feed(tmp_path):
    out = demo("warehouse", tmp_path)
    assert re.search(r"robot\d+ enters the yellow zone, [2-4] cells away", out)
    assert re.search(r"robot\d+ (enters|is now in) the red zone, 1 cell away", out)
    assert re.search(r"robot\d+ stands on the planned route", out)
    others = {int(number) for number in re.findall(r"^[\d:]+  robot(\d+)", out, re.MULTILINE)}
    assert 1 not in others
    assert all(number % 2 == 1 for number in others), "the even ones are on the other floor"
    summary = r"(\d+) reports went in, and (\d+) deliveries came out, (\d+) of .*\n.* made (\d+)"
    reports, deliveries, own, broadcast = map(int, re.search(summary, out).groups())
    assert 0 < own < deliveries < broadcast / 5
    assert broadcast == reports * 59


def test_the_cold_chain_demo_alerts_only_where_every_condition_holds(tmp_path):
    out = demo("coldchain", tmp_path)
    alerts = re.findall(r"ALERT: (\w+) .* with (.*) aboard", out)
    assert alerts == [("truck1", "pallet1 and pallet2"), ("truck4", "pallet5")]
    cleared = re.search(r"DELETE WHERE .*\n\n[\d:]+  Cleared: truck1, last measured at (\S+)", out)
    assert float(cleared[1]) > 8
    assert re.findall(r"truck1 (is at|leaves) (\S+)", out) == [
        ("is at", "harbour-depot"),
        ("leaves", "harbour-depot"),
        ("is at", "hill-depot"),
    ]
    assert re.findall(r"(\w+) has been silent", out) == ["truck5"]
    assert re.findall(r"(\w+) is heard again", out) == ["truck5"]


def test_the_rfid_demo_sends_only_what_seoul_asks_for(tmp_path):
    out = demo("rfid", tmp_path)
    assert re.search(r"readers +jeju-R1 jeju-R2\n +tags +1001 to 1999\n +sent to +jeju\n", out)
    arrivals = re.findall(r"truck 1\d{3} arrives at the (.*), where it is (\S+) °C", out)
    assert {place for place, _ in arrivals} == {"harbour", "cold store"}
    assert all((float(degrees) < 5) == (place == "cold store") for place, degrees in arrivals)
    assert re.search(r"Busan +120 +0 +0\n +Jeju +120 +1 +3\n", out)


@pytest.mark.parametrize("name", ["traffic", "warehouse", "coldchain", "rfid"])
def test_an_interrupted_demo_sums_up_and_cleans_up(name, tmp_path):
    with subprocess.Popen(
        [WEIR, "demo", name, "--seconds", "3600"],
        stdout=subprocess.PIPE,
        text=True,
        cwd=tmp_path,
        env=ENVIRONMENT | {"TMPDIR": str(tmp_path)},
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0
        assert f" examples/{name}/" in process.stdout.read()
    assert [path.name for path in tmp_path.iterdir()] == [f"weir-demo-{name}"]


def test_the_cold_chain_sample_shows_an_alert():
    folder = EXAMPLES / "coldchain"
    events = weir("run", "-c", folder / "weir.yaml", folder / "day.jsonl").events
    assert [
        (event["stream"], event["key"], event["change"], event["time"][11:19])
        for event in events
        if event["stream"] != "at-depot"
    ] == [
        ("too-warm", "truck1", "enter", "10:05:30"),
        ("gone-quiet", "truck5", "enter", "10:10:00"),
        ("too-warm", "truck1", "exit", "10:15:30"),
    ]


def test_a_robot_hears_of_one_on_its_route_until_it_plans_another(serve):
    broker = serve((EXAMPLES / "warehouse" / "weir.yaml").read_text())
    for name, x, waypoints in [("a", 0, ["1/9/0"]), ("b", 9, ["1/9/1"]), ("a", 0, ["1/0/1"])]:
        place = {"floor": 1, "x": x, "y": 0, "cell": f"1/{x}/0"}
        broker.publish("robots", {"id": name, **place, "waypoints": waypoints})
    told = [(each["watcher"], each["key"], each["change"]) for each in broker.read("in-the-way")]
    assert told == [("a", "b", "enter"), ("a", "b", "exit")]
    assert broker.read("nearby") == []
