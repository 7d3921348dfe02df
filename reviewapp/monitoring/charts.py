"""The geometry of plain charts. Lengths are percentages, so a chart fits any width while its text keeps its size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import floor, log10
from typing import NamedTuple

GAP = 0.24  # of a column's room
THINNEST = 1.0  # percent: anything above zero must show
ROUND_TOPS = (1, 1.2, 1.6, 2, 3, 4, 6, 8, 10)  # each has a round half


class Series(NamedTuple):
    name: str
    tone: str  # a class of insights.css
    values: Sequence[float]


class Mark(NamedTuple):
    tone: str
    x: str
    y: str
    width: str
    height: str


class Row(NamedTuple):
    label: str
    figures: dict[str, str]  # by series
    marks: list[Mark]
    note: str = ""

    @property
    def spoken(self) -> str:
        return "; ".join(f"{name}: {figure}" for name, figure in self.figures.items())


@dataclass(frozen=True)
class Chart:
    title: str
    series: Sequence[Series]
    rows: list[Row]
    ticks: Sequence[tuple[str, str]] = ()  # where, and what

    @property
    def is_empty(self) -> bool:
        return not any(row.marks for row in self.rows)

    @property
    def axis(self) -> list[str]:
        return [self.rows[at].label for at in (0, len(self.rows) // 2, -1)]


def whole(number: float) -> str:
    return f"{number:,.0f}"


def short(number: float) -> str:
    if number != round(number) and number < 100:  # cents
        return f"{number:.6f}".rstrip("0").ljust(len(f"{number:.2f}"), "0")
    size, suffix = next((unit for unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if number >= unit[0]), (1, ""))
    return f"{number / size:g}{suffix}"


def columns(
    title: str,
    labels: Sequence[str],
    series: Sequence[Series],
    *,
    is_stacked: bool = True,
    written: Callable[[float], str] = whole,
    unit: str = "",
) -> Chart:
    """Draws a column for each label, from zero. Without a `unit` the values are counts, on a whole scale."""
    table = list(zip(*(part.values for part in series), strict=True))
    top = _top(max(sum(values) if is_stacked else max(values) for values in table), is_count=not unit)
    room, rows = 100 / len(labels), []
    width = room * (1 - GAP) / (1 if is_stacked else len(series))
    for at, (label, values) in enumerate(zip(labels, table, strict=True)):
        x, base, marks = room * (at + GAP / 2), 100.0, []
        for part, value in zip(series, values, strict=True):
            height = _length(value, top)
            if value:
                marks.append(Mark(part.tone, *map(_percent, (x, base - height, width, height))))
            x, base = (x, base - height) if is_stacked else (x + width, base)
        rows.append(Row(label, {part.name: written(part.values[at]) for part in series}, marks))
    return Chart(title, series, rows, [(_percent(y), unit + short(top * (100 - y) / 100)) for y in (0, 50, 100)])


def bars(
    title: str, labels: Sequence[str], series: Sequence[Series], notes: Sequence[str], *, as_shares: bool = False
) -> Chart:
    """Draws a bar for each label, with a note beside it. With `as_shares`, each bar is a whole."""
    table = list(zip(*(part.values for part in series), strict=True))
    longest, rows = max(map(sum, table), default=0), []
    for at, (label, values, note) in enumerate(zip(labels, table, notes, strict=True)):
        x, marks = 0.0, []
        for part, value in zip(series, values, strict=True):
            if value:
                width = _length(value, sum(values) if as_shares else longest)
                marks.append(Mark(part.tone, *map(_percent, (min(x, 100 - width), 0, width, 100))))
                x += width
        rows.append(Row(label, {part.name: whole(part.values[at]) for part in series}, marks, note))
    return Chart(title, series, rows)


def _top(most: float, is_count: bool) -> float:
    if most <= 0 or (is_count and most <= 10):
        return max(2, most + most % 2)
    power = 10.0 ** floor(log10(most))
    return next(step * power for step in ROUND_TOPS if step * power >= most * (1 - 1e-9))


def _length(value: float, full: float) -> float:
    return max(THINNEST, 100 * value / full) if value else 0.0


def _percent(number: float) -> str:
    return f"{round(number, 2):g}%"
