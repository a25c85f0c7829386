"""Time each limit's load at the usual size and at ten times that."""

from contextlib import ExitStack

from broker import running
from figures import Session, print_table, require
from limit_cases import CASES, play

RATIO_MAX = 20


def measure(key: tuple[str, int]) -> list[float]:
    name, times = key
    case = CASES[name]
    with running(case.config) as broker, ExitStack() as stack:
        before = broker.cpu_seconds()
        refusal = play(broker.port, case.requests(case.usual * times), stack)
        require(refusal is None, f"{name}: {refusal}")
        return [broker.cpu_seconds() - before]


def main(session: Session) -> None:
    seconds = session.medians([(name, times) for name in CASES for times in (1, 10)], measure)
    ratios = {name: seconds[name, 10][0] / seconds[name, 1][0] for name in CASES}
    print_table(
        "CPU time at each limit's usual size, and at ten times that",
        ["Limit", "Usual size", "ms", "Ratio"],
        (
            [name, f"{case.usual:,}", f"{1e3 * seconds[name, 1][0]:.1f}", f"{ratios[name]:.1f}"]
            for name, case in CASES.items()
        ),
    )
    session.at_most("CPU time for ten times the size, at worst", max(ratios.values()), RATIO_MAX)
