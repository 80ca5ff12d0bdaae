"""The chart in the docs: everyone's time over the memory floor, job by job."""

import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from bench import jobs
from bench.peers import TITLES
from bench.session import Result

_OURS = "Bitlathe"
_STYLES = {
    _OURS: ("#d55e00", "o"),
    "Numba": ("#009e73", "s"),
    "XLA": ("#0072b2", "D"),
    "torch.compile": ("#cc79a7", "^"),
    "NumPy": ("#777777", "x"),
}


def _draw_panel(axes: Any, title: str, results: list[Result]) -> None:
    ratios: dict[str, dict[int, float]] = {name: {} for name in _STYLES}
    for row, result in enumerate(results):
        ratios[_OURS][row] = result.warm_s / result.floor_s
        for peer, timing in result.peers.items():
            ratios[TITLES[peer]][row] = timing.warm_s / result.floor_s
    for name, by_row in ratios.items():
        if len(by_row) == len(results):  # Means over different jobs would not compare.
            by_row[len(results)] = statistics.geometric_mean(by_row.values())
        if by_row:
            colour, marker = _STYLES[name]
            size, layer = (56, 3) if name == _OURS else (26, 2)
            axes.scatter(
                by_row.values(), by_row.keys(), size, colour, marker=marker, label=name, zorder=layer
            )
    axes.set_yticks(range(len(results) + 1), [*(result.name for result in results), "geometric mean"])
    axes.get_yticklabels()[-1].set_fontweight("bold")
    axes.invert_yaxis()
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.grid(color="#e8e8e8")
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(title, fontsize=10)


def draw(results: Iterable[Result], path: Path) -> None:
    panels: dict[str, list[Result]] = {}
    for result in results:
        kind = "Workloads" if result.name in jobs.WORKLOADS else "Further formats"
        panels.setdefault(f"{kind}, {jobs.SIZES[result.size] / (1 << 20):.3g} MiB", []).append(result)
    if not panels:
        return
    with mpl.rc_context({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "bitlathe"}):
        figure = Figure(figsize=(1 + 3.6 * len(panels), 4.8), layout="constrained")
        for column, (title, panel) in enumerate(panels.items()):
            _draw_panel(figure.add_subplot(1, len(panels), column + 1), title, panel)
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
        figure.supxlabel("time ÷ the time only to read the inputs and write the outputs (lower is better)")
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)
