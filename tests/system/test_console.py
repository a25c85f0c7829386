"""The console, in Chromium. Each test leaves its pictures in build/screenshots."""

import re
import shutil
import signal
import subprocess
import threading

import pytest
from playwright.sync_api import expect

from browser import CROWD_CONFIG, chromium, crowd
from harness import ENVIRONMENT, PATIENCE, ROOT, WEIR, wait_for

VIEWS = ["Streams", "Flow", "Map", "Alerts", "Subscriptions", "Why", "SPARQL"]
MARKUP = "<img src=x onerror=alert(1)>&amp;\"'"
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """No script may fail in it, break the page's policy, or ask for anything from elsewhere."""
    context = browser.new_context(viewport={"width": 1280, "height": 760})
    context.set_default_timeout(PATIENCE * 1000)
    opened, faults, origins = context.new_page(), [], set()
    opened.on("pageerror", lambda error: faults.append(error))
    opened.on("console", lambda line: line.type == "error" and faults.append(line.text))
    opened.on("request", lambda request: origins.add(request.url.split("/")[2]))
    opened.on("dialog", lambda dialog: dialog.accept())
    yield opened
    context.close()
    assert [fault for fault in faults if "Failed to load resource" not in str(fault)] == []
    assert len(origins) == 1


@pytest.fixture
def demo(page, tmp_path):
    """Start a demo, and open the address that it prints."""
    processes = []

    def start(name):
        command = [WEIR, "demo", name, "--seconds", "600"]
        processes.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT, cwd=tmp_path)
        )  # fmt: skip
        page.goto(re.fullmatch(r"The console is at (\S+)\n", processes[-1].stdout.readline())[1])
        threading.Thread(target=processes[-1].stdout.read).start()  # A full pipe would stop it.

    yield start
    page.goto("about:blank")
    for process in processes:
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0


def go(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()
    expect(page).to_have_title(f"{view} · weir")


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def photograph(page, name):
    page.screenshot(path=ROOT / "build" / "screenshots" / f"{name}.png")


def picture(page):
    return page.locator("canvas").evaluate("canvas => canvas.toDataURL()")


def test_traffic_has_rates_a_tail_a_flow_and_derivations(page, demo):
    demo("traffic")
    gps = (
        region(page, "Streams").get_by_role("row").filter(has=page.get_by_role("link", name="gps"))
    )
    expect(gps.get_by_role("cell").nth(4)).to_have_text(re.compile(r"^[1-9][\d,]*$"))
    expect(gps.get_by_role("cell").nth(6)).to_have_text("100")
    tail = region(page, "Live tail")
    expect(tail.get_by_role("row")).to_have_count(51)
    photograph(page, "streams")
    page.get_by_label("Pause").check()
    held, tally = tail.locator("tbody").inner_text(), tail.locator(".bar").inner_text()
    expect(tail.locator(".bar")).not_to_have_text(tally, use_inner_text=True)
    assert tail.locator("tbody").inner_text() == held

    go(page, "Map")
    expect(page.get_by_role("img", name="100 twins")).to_be_visible()
    go(page, "Flow")
    names = ["gps", "traffic", "jammed", "jam-alerts"]
    boxes = [page.locator(".flow .name").get_by_text(name, exact=True) for name in names]
    lefts = [box.bounding_box()["x"] for box in boxes]
    assert lefts == sorted(set(lefts))
    expect(page.locator(".flow")).to_contain_text("a second")
    photograph(page, "flow")
    boxes[-1].click()
    expect(tail).to_contain_text("Live tail of jam-alerts")
    tail.get_by_role("link", name="why").first.focus()
    expect(page.get_by_label("Pause")).to_be_checked()
    tail.get_by_role("link", name="why").first.click()
    for words in ["rule stuck, from 2, 3", "rule jam", "In gps: it was published"]:
        expect(region(page, "Outcome")).to_contain_text(words)
    photograph(page, "why")


def test_a_chosen_robot_shows_its_zones_and_neighbours_by_keyboard_alone(page, demo):
    demo("warehouse")
    page.get_by_role("navigation").get_by_role("link", name="Map").wait_for()
    for key in ["Tab"] * 4 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_role("img", name="30 twins")).to_be_visible()
    for _ in range(20):
        if page.evaluate("document.activeElement.tagName") != "CANVAS":
            page.keyboard.press("Tab")
    page.keyboard.press("]")
    chosen = region(page, "Chosen twin")
    expect(chosen.get_by_role("heading")).to_have_text("robot1")
    expect(chosen).to_contain_text("Zones of nearby: red 1 yellow 4")
    expect(chosen.get_by_role("row").nth(1)).to_have_text(re.compile(r"robot\d*[13579]([01]red|[2-4]yellow)"))  # fmt: skip
    photograph(page, "warehouse")
    page.get_by_label("Twin", exact=True).fill("robot2")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Frame")).to_have_value("2")


def test_the_cold_chain_has_fences_alerts_timers_and_reasons(page, demo):
    demo("coldchain")
    go(page, "Alerts")
    expect(region(page, "Running timers")).to_contain_text(re.compile(r"gone-quiettruck3alerts in \d+ min"))  # fmt: skip
    alert = region(page, "Open alerts").get_by_role("row").filter(has_text="too-warm").first
    expect(alert).to_contain_text("north")
    photograph(page, "alerts")
    go(page, "Map")
    expect(page.get_by_role("img", name="5 twins and 5 fences")).to_be_visible()
    expect(region(page, "Summary")).to_contain_text("too-warm: 1 open")
    page.emulate_media(color_scheme="dark")
    page.get_by_label("Twin", exact=True).fill("truck1")
    page.keyboard.press("Enter")
    photograph(page, "coldchain")

    go(page, "Why")
    page.get_by_label("Subscription").fill("too-warm")
    page.get_by_label("Key").fill("truck3")
    page.keyboard.press("Enter")
    expect(region(page, "Outcome")).to_contain_text("do not hold for truck3")
    expect(region(page, "Outcome").get_by_role("row").last).to_contain_text("fails")
    photograph(page, "why-not")

    go(page, "SPARQL")
    for query, answer in [
        ("ASK { :truck1 a :Truck }", "No"),
        ("CONSTRUCT WHERE { :truck1 a ?class }", "RoadTrain"),
        ("SELECT * {\n ?a ?b }", "Line 2, column 8"),
        ("SELECT * { ?pallet :on :truck4; a ?goods }", ":pallet5:Fish"),
    ]:
        page.get_by_label("Query").fill(query)
        page.keyboard.press("Control+Enter")
        expect(region(page, "Outcome")).to_contain_text(answer)
    photograph(page, "sparql")
    page.get_by_label("Use the axioms").check()
    page.get_by_role("button", name="Run").click()
    expect(region(page, "Outcome")).to_contain_text(":ChilledGoods")


def test_a_subscription_is_tried_saved_and_removed(page, demo):
    demo("coldchain")
    go(page, "Subscriptions")
    names, outcome = region(page, "Subscriptions"), region(page, "Outcome")
    names.get_by_role("link", name="too-warm").click()
    text = page.get_by_label("Definition")
    expect(text).to_have_value(re.compile(r'^from: fleet\n.*if: "temp > 8"', re.S))
    page.get_by_role("button", name="Save").click()
    expect(outcome).to_contain_text("config")
    page.get_by_label("Name").fill("cold")
    text.fill("from: fleet\nif: temp <")
    page.keyboard.press("Control+Enter")
    expect(outcome).to_contain_text("Line 2, column 11")
    text.fill("from: fleet\nif: lat > 65")
    page.reload()
    expect(text).to_have_value("from: fleet\nif: lat > 65")
    page.get_by_label("Name").fill("cold")
    page.get_by_role("button", name="Dry run").click()
    expect(outcome).to_contain_text(re.compile(r"would have sent [1-9].*lat", re.S))
    photograph(page, "editor")
    assert "cold" not in page.request.get(page.url.split("#")[0] + "subscriptions").text()
    page.get_by_role("button", name="Save").click()
    expect(names).to_contain_text("cold")
    page.get_by_role("button", name="Remove").click()
    expect(names).not_to_contain_text("cold")


def test_the_flow_shows_peers(page, demo):
    demo("rfid")
    go(page, "Flow")
    expect(region(page, "Sources, sinks and peers")).to_contain_text("busanweir peerup")


def test_the_flow_shows_lag_and_rejects(page, serve, mosquitto, receive):
    receiver = receive()
    receiver.close()
    broker = serve(f"""
        streams: {{s: {{key: id}}, t: }}
        subscriptions: {{warm: {{from: s, if: temp > 8}}, copy: {{from: warm, to: t}}}}
        sources: {{field: {{type: mqtt, url: "{mosquitto.url}", topic: in, into: s}}}}
        sinks: {{pager: {{type: webhook, from: warm, url: "{receiver.url}"}}}}
    """)
    wait_for(broker.is_healthy)
    for message in ['{"id": "a", "temp": 9}', "{"]:
        mosquitto.client().publish("in", message)
    broker.publish("s", "{", status=400)
    page.goto(f"{broker.url}/#/flow")
    for words in ["1 rejected", "down, 1 waiting, lag", "1 to look into", "error for 1 message"]:
        expect(region(page, "Flow")).to_contain_text(words)
    expect(page.locator(".edge")).to_have_count(5)
    photograph(page, "trouble")
    broker.stop()
    expect(page.get_by_role("alert")).to_have_text("The broker does not answer.")
    broker.start(keep_port=True)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_event_text_is_never_markup_and_keeps_its_digits(page, serve):
    broker = serve("""
        streams: {s: {key: id, position: {x: x, y: y, frame: note}}}
        subscriptions: {all: {from: s, if: note != 'x', notify: changes}}
    """)
    broker.publish("s", {"id": MARKUP, "note": MARKUP, "x": 1, "y": 1, "tag": 2**64 + 1})
    page.goto(broker.url)
    main = page.get_by_role("main")

    def shows_it(words=MARKUP):
        expect(main).to_contain_text(words)
        expect(main.locator("img")).to_have_count(0)

    shows_it(str(2**64 + 1))
    page.locator("summary").click()
    shows_it()
    main.get_by_role("link", name="why").click()
    shows_it("it was published")
    go(page, "Alerts")
    shows_it()
    main.get_by_role("link", name="why").click()
    shows_it(f"hold for {MARKUP}")
    go(page, "Map")
    expect(page.get_by_role("img", name="1 twin")).to_be_visible()
    page.locator("canvas").click()
    expect(region(page, "Chosen twin").get_by_role("heading")).to_have_text(MARKUP)
    go(page, "SPARQL")
    page.get_by_role("button", name="Run").click()
    shows_it()
    policy = broker.request("GET", "/").headers["Content-Security-Policy"]
    assert "require-trusted-types-for 'script'" in policy


def test_it_asks_for_a_token_and_shows_what_that_may_read(page, serve):
    secrets = {"ALL": "a" * 16, "SOME": "s" * 16}
    config = """
        streams: {s: {key: id, position: {x: x, y: y}}, payroll: }
        subscriptions: {seen: {from: s, notify: changes}}
        access:
          tokens:
            all: {secret: {env: ALL}, admin: "*"}
            some: {secret: {env: SOME}, read: [s, seen]}
    """
    broker = serve(config, env=secrets)
    broker.publish("s", {"id": "r7", "x": 1, "y": 1}, Authorization=f"Bearer {secrets['ALL']}")
    page.goto(broker.url)
    for secret, reason in [("wrong", "needs a token"), (secrets["SOME"], "no such token")]:
        expect(page.get_by_role("dialog")).to_contain_text(reason)
        photograph(page, "token")
        page.keyboard.type(f"{secret}\n")
    expect(region(page, "Streams")).to_contain_text("Counters need a token")
    expect(region(page, "Streams")).not_to_contain_text("payroll")
    go(page, "Alerts")
    expect(region(page, "Open alerts")).to_contain_text("r7")
    go(page, "Map")
    expect(region(page, "Summary")).to_contain_text("seen: 1 open")
    go(page, "Streams")
    page.get_by_role("button", name="Token").click()
    page.keyboard.type(f"{secrets['ALL']}\n")
    expect(region(page, "Streams")).to_contain_text("payroll")
    page.reload()
    expect(region(page, "Live tail")).to_contain_text("r7")


def test_the_map_names_the_stream_that_it_draws(page, serve):
    broker = serve("streams: {a: S, b: S}".replace("S", "{key: id, position: {x: x, y: y}}"))
    broker.publish("a", {"id": "r1", "x": 1, "y": 1})
    broker.publish("b", [{"id": key, "x": 1, "y": 1} for key in "pq"])
    page.goto(f"{broker.url}/#/map")
    expect(page.get_by_role("img", name="1 twin")).to_be_visible()
    expect(page.get_by_label("Stream")).to_have_value("a")
    page.get_by_label("Stream").select_option("b")
    expect(page.get_by_role("img", name="2 twins")).to_be_visible()


def test_it_says_what_it_leaves_out(page, serve):
    names = ", ".join(f"w{i:02}: {{from: s, if: n = {i}, notify: changes}}" for i in range(52))
    broker = serve(f"{{streams: {{s: {{key: id}}}}, subscriptions: {{{names}}}}}")
    broker.publish("s", [{"id": f"k{i}", "n": i if i < 52 else 0} for i in range(1300)])
    page.goto(f"{broker.url}/#/alerts")
    expect(page.get_by_role("main")).to_contain_text("This leaves out 2 subscriptions")
    expect(region(page, "Open alerts")).to_contain_text("Open alerts: 1,298200 of them are shown")
    page.goto(f"{broker.url}/#/why?subscription=w00&key=..")
    expect(region(page, "Outcome")).to_contain_text("cannot ask about . or ..")
    page.goto(f"{broker.url}/#/streams?tail=nosuch")
    expect(region(page, "Live tail")).to_contain_text("There is no stream nosuch")


def test_a_gap_in_the_tail_stays_on_show(page, serve):
    broker = serve("streams: {s: }")
    broker.publish("s", {"n": "first"})
    page.goto(broker.url)
    tail = region(page, "Live tail")
    expect(tail).to_contain_text("first")
    broker.stop()
    shutil.rmtree(broker.data)
    broker.start(keep_port=True)
    expect(tail).to_contain_text("Some events are missing")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(tail).to_contain_text("Some events are missing")


def test_the_theme_follows_the_system_until_one_is_chosen(page, serve):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0]) < 128

    page.goto(serve().url)
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_label("Theme").select_option("Light")
    page.reload()
    assert not is_dark()
    page.set_viewport_size({"width": 380, "height": 700})
    for view in VIEWS:
        go(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= 380, view


def test_the_map_moves_5000_twins_with_no_element_for_each(page, serve):
    broker = serve(CROWD_CONFIG)
    broker.publish("robots", crowd(5000, 0))
    page.goto(f"{broker.url}/#/map")
    expect(page.get_by_role("img", name="5,000 twins")).to_be_visible()
    photograph(page, "crowd")
    before = picture(page)
    broker.publish("robots", crowd(5000, 5))
    wait_for(lambda: picture(page) != before)
    assert page.locator("*").count() < 200
