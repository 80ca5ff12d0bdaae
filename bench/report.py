"""Markdown tables, and the figures that have a target."""

import operator
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

Relation = Literal["at least", "at most", "under"]
_RELATIONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


@dataclass
class Figure:
    title: str
    value: float
    relation: Relation
    target: float

    @property
    def met(self) -> bool:
        return bool(_RELATIONS[self.relation](self.value, self.target))


def mean(title: str, by_job: dict[str, float], relation: Relation, target: float) -> Iterator[Figure]:
    """The geometric mean, if any job was measured."""
    if by_job:
        value = statistics.geometric_mean(by_job.values())
        yield Figure(f"{title}, geometric mean of {len(by_job)}", value, relation, target)


def worst(title: str, by_job: dict[str, float], relation: Relation, target: float) -> Iterator[Figure]:
    """The job that is furthest on the wrong side, if any was measured."""
    if by_job:
        name = (min if relation == "at least" else max)(by_job, key=by_job.__getitem__)
        yield Figure(f"{title}, worst job ({name})", by_job[name], relation, target)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.{4 if seconds < 1e-5 else 3 if seconds < 1e-2 else 1}f}"


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if not rows:
        return
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    print(f"\n## {title}\n")
    for first, *rest in [header, rule, *rows]:
        cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        print(f"| {' | '.join(cells)} |", flush=True)


def print_figures(figures: Sequence[Figure]) -> None:
    rows = [
        [f.title, f"{f.value:.2f}", f"{f.relation} {f.target:.3g}", "yes" if f.met else "NO"] for f in figures
    ]
    print_table("Targets", ["figure", "measured", "target", "met"], rows)
