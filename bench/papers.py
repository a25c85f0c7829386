"""The experiments of Maarala, Su and Riekki (2014): latency by format, by stage and by window."""

import itertools
import re
import select
import tempfile
import time
from collections import deque
from pathlib import Path

import plot
from broker import BATCH, Broker, running
from figures import Session, percentile, print_table, require
from paths import WORK
from rules import FORMATS
from serving import save_facts, traffic_config
from wire import Publisher
from workloads import TRAFFIC, checksum_of, run_weir, simulate

PUBLISHER_COUNTS = [1, 10, 50, 100]
SIZES = [10, 30, 100, 300]
RANGES = ["1m", "5m", "20m", "1h"]
VEHICLE = re.compile(rb"taxi(\d+)")
NO_RULES = traffic_config().split("reasoners:")[0]

Lines = list[bytes]


def read_messages(count: int, syntax: str) -> tuple[Lines, Lines]:
    """Entity Notation's templates, and the messages."""
    lines = simulate(TRAFFIC, count, syntax).read_bytes().splitlines()
    templates = [line for line in lines if syntax == "en" and b" = " in line]
    return templates, [line for line in lines if line not in templates]


def publish_singly(broker: Broker, syntax: str, count: int, publisher_count: int) -> list[float]:
    """Each publisher has some of the taxis, and sends a message when the last has been answered.
    The answer comes once the message and all that follows from it are on disk. Gives the delays."""
    path = f"/streams/gps/events?format={syntax}"
    templates, messages = read_messages(count, syntax)
    for template in templates:
        broker.call("POST", path, template)
    queues: list[deque[bytes]] = [deque() for _ in range(publisher_count)]
    for message in messages:
        queues[int(VEHICLE.findall(message)[0]) % publisher_count].append(message)
    busy = {}
    delays: list[float] = []
    with select.epoll() as poll:
        for publisher, queue in [
            (Publisher(broker.port, path), queue) for queue in queues if queue
        ]:
            poll.register(publisher.socket, select.EPOLLIN)
            busy[publisher.socket.fileno()] = (publisher, queue, time.perf_counter())
            publisher.send(queue.popleft())
        while len(delays) < count:
            ready = poll.poll(30)
            require(bool(ready), "The broker does not answer.")
            for descriptor, _ in ready:
                publisher, queue, start = busy[descriptor]
                delays += [1000 * (time.perf_counter() - start) for _ in publisher.receive()]
                if queue and not publisher.unread:
                    busy[descriptor] = (publisher, queue, time.perf_counter())
                    publisher.send(queue.popleft())
    return delays


def facts_in(broker: Broker) -> tuple[str, int]:
    """Their checksum and their number."""
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        facts = Path(folder, "facts")
        save_facts(broker, facts)
        return checksum_of(facts), facts.read_bytes().count(b"\n")


def show(
    name: str, title: str, unit: str, groups: list[str], series: dict[str, list[float]]
) -> None:
    rows = ([key, *(plot.spelled(value) for value in values)] for key, values in series.items())
    print_table(title, [unit, *groups], rows)
    plot.bars(name, title, [f"{group}{unit and ' '}{unit}" for group in groups], series)


def by_publishers(session: Session) -> None:
    def measure(case: tuple[str, int]) -> tuple[float]:
        count = session.size(20_000 if case[1] > 1 else 2000, 1000)
        expected = run_weir(TRAFFIC.config, simulate(TRAFFIC, count)).checksum
        with running(traffic_config()) as broker:
            delays = publish_singly(broker, case[0], count, case[1])
            require(facts_in(broker)[0] == expected, "The broker's facts are not those of a run.")
        return (percentile(delays, 0.5),)

    figures = session.medians(itertools.product(FORMATS, PUBLISHER_COUNTS), measure)
    series = {
        name: [figures[syntax, count][0] for count in PUBLISHER_COUNTS]
        for syntax, name in FORMATS.items()
    }
    title = "Milliseconds until a message and its facts are on disk"
    show("publishers", title, "publishing", list(map(str, PUBLISHER_COUNTS)), series)


def stages_of(syntax: str, count: int) -> list[float]:
    """Microseconds of CPU a message, as the differences between runs that do more and more."""
    totals = []
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        # With a subscription that never matches, nothing is printed.
        reading = Path(folder, "weir.yaml")
        reading.write_text(f"{NO_RULES}subscriptions: {{none: {{from: gps, key: nobody}}}}")
        for config in [reading, TRAFFIC.config]:
            cost = run_weir(config, simulate(TRAFFIC, count, syntax)).cpu_seconds
            totals.append(1e6 * cost / count)
    with running(traffic_config()) as broker, simulate(TRAFFIC, count, syntax).open("rb") as file:
        seconds = broker.cpu_seconds()
        while body := b"".join(itertools.islice(file, BATCH)):
            broker.call("POST", f"/streams/gps/events?format={syntax}", body)
        totals.append(1e6 * (broker.cpu_seconds() - seconds) / count)
    with running(traffic_config()) as broker:
        seconds = broker.cpu_seconds()
        publish_singly(broker, syntax, count // 20, 100)
        totals.append(1e6 * (broker.cpu_seconds() - seconds) / (count // 20))
    return totals


def by_stage(session: Session) -> None:
    count = session.size(300_000, 20_000)
    totals = session.medians(FORMATS, lambda syntax: stages_of(syntax, count))
    stages = ["Reading", "Reasoning", "The log, in batches", "A request each"]
    series = {
        stage: [each[index] - (each[index - 1] if index else 0) for each in totals.values()]
        for index, stage in enumerate(stages)
    }
    show("stages", "Microseconds of CPU a message, by stage", "", list(FORMATS.values()), series)


def by_window(session: Session) -> None:
    count = session.size(30_000, 2000)

    def measure(window: str) -> tuple[float, float]:
        with running(traffic_config(window)) as broker:
            delays = publish_singly(broker, "turtle", count, 100)
            checksum, fact_count = facts_in(broker)
        with tempfile.NamedTemporaryFile(dir=WORK) as file:
            Path(file.name).write_text(traffic_config(window))
            expected = run_weir(Path(file.name), simulate(TRAFFIC, count)).checksum
        require(checksum == expected, "The broker's facts are not those of a run.")
        return fact_count, percentile(delays, 0.5)

    kinds = {"Afresh": "false", "Sliding": "true"}
    extents = {f"{size} events": f"size: {size}" for size in SIZES}
    extents |= {span: f"range: {span}" for span in RANGES}
    windows = {
        kind: [f"{{{extent}, sliding: {slides}}}" for extent in extents.values()]
        for kind, slides in kinds.items()
    }
    figures = session.medians(["all", *itertools.chain(*windows.values())], measure)
    whole = figures["all"][0]
    found = {
        kind: [100 * figures[one][0] / whole for one in each] for kind, each in windows.items()
    }
    show("window-facts", f"Percent found of the {whole:,.0f} facts", "", list(extents), found)
    delays = {kind: [figures[one][1] for one in each] for kind, each in windows.items()}
    show("window-latency", "Milliseconds until facts are on disk", "", list(extents), delays)


def main(session: Session) -> None:
    by_publishers(session)
    by_stage(session)
    by_window(session)
