"""What the parts of the benchmark share: how much to do, and the targets that they report on."""

import statistics
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

Key = TypeVar("Key")


@dataclass
class Session:
    is_quick: bool
    verdicts: list[tuple[str, str, str, bool]] = field(default_factory=list)

    @property
    def rounds(self) -> int:
        return 1 if self.is_quick else 3

    def size(self, full: int, quick: int) -> int:
        return quick if self.is_quick else full

    def medians(
        self, keys: Iterable[Key], measure: Callable[[Key], Sequence[float]]
    ) -> dict[Key, list[float]]:
        """Of each figure that `measure` gives. The keys take turns, to share the host's moods."""
        rounds: dict[Key, list[Sequence[float]]] = {key: [] for key in keys}
        for _ in range(self.rounds):
            for key, taken in rounds.items():
                taken.append(measure(key))
        return {
            key: [statistics.median(column) for column in zip(*taken, strict=True)]
            for key, taken in rounds.items()
        }

    def at_least(self, what: str, figure: float, target: float) -> None:
        self.verdicts.append((what, f"{figure:,.2f}", f"{target:g} or more", figure >= target))

    def at_most(self, what: str, figure: float, target: float) -> None:
        self.verdicts.append((what, f"{figure:,.2f}", f"{target:g} or less", figure <= target))


def require(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(complaint)


def percentile(values: Iterable[float], share: float) -> float:
    ordered = sorted(values)
    return ordered[int(share * (len(ordered) - 1))]


def print_table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [heads, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print(f"\n{title}")
    for first, *rest in lines:
        cells = (cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True))
        print(f"  {first.ljust(widths[0])}  {'  '.join(cells)}", flush=True)
