"""How smoothly the console's map is drawn in Chromium, with 5,000 moving twins and with 50."""

import itertools
import time

from broker import running
from browser import CROWD_CONFIG, chromium, crowd
from figures import Session, percentile, print_table, require

# The map clears its canvas once for each picture.
RECORD = """() => {
  const clear = CanvasRenderingContext2D.prototype.clearRect;
  window.drawn = [];
  CanvasRenderingContext2D.prototype.clearRect = function (...area) {
    drawn.push(performance.now());
    clear.apply(this, area);
  };
}"""


def measure(count: int, seconds: int) -> tuple[float, float]:
    """Pictures a second, and the 95th percentile of the milliseconds between them."""
    steps = [crowd(count, step) for step in range(4 * seconds)]
    with running(CROWD_CONFIG) as broker, chromium() as browser:
        broker.call("POST", "/streams/robots/events", steps[-1])
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(f"http://127.0.0.1:{broker.port}/#/map")
        page.get_by_role("img", name=f"{count:,} twins").wait_for()
        start = time.monotonic()
        for number, step in enumerate(steps, 1):
            broker.call("POST", "/streams/robots/events", step)
            if number == 4:
                page.evaluate(RECORD)
            time.sleep(max(0, start + number / 4 - time.monotonic()))
        drawn = page.evaluate("drawn")
    require(len(drawn) > 1, "The map stood still.")
    gaps = [after - before for before, after in itertools.pairwise(drawn)]
    return 1000 * len(gaps) / sum(gaps), percentile(gaps, 0.95)


def main(session: Session) -> None:
    figures = session.medians([50, 5000], lambda count: measure(count, session.size(10, 4)))
    print_table(
        "The map, while every twin moves four times a second",
        ["Twins", "Pictures a second", "p95 of the gaps, ms"],
        ([f"{count:,}", f"{rate:.0f}", f"{gap:.0f}"] for count, (rate, gap) in figures.items()),
    )
    session.at_least(
        "Pictures a second with 5,000 twins, to 50", figures[5000][0] / figures[50][0], 0.8
    )
