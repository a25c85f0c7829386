"""Draws the benchmark's charts as SVG files, in its working folder."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from paths import WORK

# Each of these stands out from both white and near black, so a picture needs no background.
INK = "#78818c"
COLOURS = ["#2f81f7", "#d1620f", "#2da44e", "#a371f7"]
WIDTH = 740


def spelled(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def label(x: float, y: float, text: str, anchor: str = "middle", colour: str = INK) -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" fill="{colour}">{text}</text>'


def rule(path: str) -> str:
    return f'<path d="{path}" stroke="{INK}" stroke-opacity="0.3"/>'


def save(name: str, title: str, height: int, parts: Iterable[str]) -> None:
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"'
        ' font-family="sans-serif" font-size="13" role="img">',
        f"<title>{title}</title>",
        f'<g font-size="16" font-weight="bold">{label(WIDTH / 2, 30, title)}</g>',
        *parts,
        "</svg>\n",
    ]
    (WORK / "plots").mkdir(exist_ok=True)
    (WORK / "plots" / f"{name}.svg").write_text("\n".join(lines))


def bars(name: str, title: str, groups: Sequence[str], series: dict[str, list[float]]) -> None:
    """For each group a bar of each series, from zero, with its value beside it."""
    left, length, thickness = 140, 510, 16
    greatest = max(map(max, series.values()))
    parts, y = [], 50
    for index, key in enumerate(series):
        parts += [label(left + 145 * index, y + 6, f"■ {key}", "start", COLOURS[index])] * bool(key)
    y += 22 * (len(series) > 1)
    for row, group in enumerate(groups):
        parts.append(label(left - 10, y + len(series) * thickness / 2 + 4, group, "end"))
        for colour, values in zip(COLOURS, series.values(), strict=False):
            width = round(length * max(values[row], 0) / greatest, 1)
            parts.append(f'<path d="M{left} {y}h{width}v{thickness - 2}H{left}" fill="{colour}"/>')
            parts.append(label(left + width + 6, y + 12, spelled(values[row]), "start"))
            y += thickness
        y += 10
    save(name, title, y + 6, parts)


@dataclass
class Axis:
    """Logarithmic, from one power of ten to another."""

    least: int
    most: int
    start: int
    end: int

    def at(self, value: float) -> float:
        share = (math.log10(value) - self.least) / (self.most - self.least)
        return round(self.start + share * (self.end - self.start), 1)


def draw_line(name: str, colour: str, values: dict[int, int], x: Axis, y: Axis) -> Iterator[str]:
    points = [(x.at(size), y.at(value)) for size, value in values.items()]
    path = " ".join(f"{a},{b}" for a, b in points)
    yield f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2.5"/>'
    yield from (f'<circle cx="{a}" cy="{b}" r="4" fill="{colour}"/>' for a, b in points)
    a, b = points[-1]
    yield label(a + 10, b - 2, name, "start", colour)
    yield label(a + 10, b + 14, f"{values[max(values)]:,}", "start", colour)


def lines(name: str, title: str, caption: str, series: dict[str, dict[int, int]]) -> None:
    """On logarithmic axes, from 100 up."""
    left, right, top, bottom = 130, 610, 60, 380
    x = Axis(2, max(3, math.ceil(math.log10(max(map(max, series.values()))))), left, right)
    y = Axis(2, 2 * x.most, bottom, top)
    parts = [label((left + right) / 2, bottom + 46, caption)]
    for value in (10**power for power in range(x.least, x.most + 1)):
        parts.append(rule(f"M{x.at(value)} {top}V{bottom}"))
        parts.append(label(x.at(value), bottom + 20, f"{value:,}"))
    for value in (10**power for power in range(y.least, y.most + 1, 2)):
        parts.append(rule(f"M{left} {y.at(value)}H{right}"))
        parts.append(label(left - 10, y.at(value) + 4, f"{value:,}", "end"))
    for colour, (key, values) in zip(COLOURS, series.items(), strict=False):
        parts += draw_line(key, colour, values, x, y)
    save(name, title, bottom + 60, parts)
