"""Learning curves, cross-corpus heat maps and ablations, drawn whenever the runs allow them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from pipelines.messages.terminal import escape_control_characters
from pipelines.report import figures, naming
from pipelines.report.colors import PALETTE, assign_colors
from pipelines.report.figures import GRID_COLOR, MUTED_COLOR, TEXT_COLOR, Chart, truncate_label
from pipelines.report.formatting import format_metric, get_column_label
from pipelines.report.leaderboard import Difference, Row, Section

_MAX_CHARTS_PER_TYPE = 6
_ABLATION_KEY = "segmenter.without"

type _PendingCharts = Iterator[tuple[str, Callable[[str], Chart]]]
"""Chart titles, each with a function that renders the chart under that title."""


class _Result(NamedTuple):
    segmenter: str
    section: Section
    row: Row
    score: float
    training_corpus: str
    word_count: int


class Experiments(NamedTuple):
    """The rendered `charts`, the `omitted` titles, and `colors` by row name that match them."""

    charts: list[Chart]
    omitted: list[str]
    colors: dict[str, str]


def plot_experiments(sections: Sequence[Section]) -> Experiments:
    """Render each experiment chart that the rows of `sections` allow, up to a limit per type."""
    results = [
        _Result(row.mark_leak(row.segmenter), section, row, score, corpus, word_count)
        for section in sections
        for row in section.rows
        if (score := row.get_mean(section.primary)) is not None
        and (corpus := naming.get_training_corpus(row.run))
        for word_count in [row.run.metadata.get("train_words", 0)]
    ]
    plots = _group_learning_curves(results)
    curves = ([point.row.name for point in curve[::-1]] for plot in plots for curve in plot)
    colors = assign_colors(sections, curves)
    learning_curves: _PendingCharts = (
        (f"Learning curve on {plot[0][0].section.title}", partial(_plot_curves, plot, colors))
        for plot in plots
    )
    groups = learning_curves, _iter_heat_maps(results), _iter_ablations(sections, colors)
    charts = [
        plot(title) for group in groups for title, plot in islice(group, _MAX_CHARTS_PER_TYPE)
    ]
    return Experiments(charts, [title for group in groups for title, _ in group], colors)


def _group_learning_curves(results: Sequence[_Result]) -> list[list[list[_Result]]]:
    """Return the curves of each test set and training corpus, with points by increasing size."""
    plots: dict[tuple, dict[str, dict[int, _Result]]] = defaultdict(lambda: defaultdict(dict))
    for result in results:
        if result.word_count:
            plot = plots[result.section.title, result.training_corpus]
            plot[result.segmenter].setdefault(result.word_count, result)
    curves = (
        [[points[size] for size in sorted(points)] for points in plot.values() if len(points) > 1]
        for plot in plots.values()
    )
    return list(filter(None, curves))


def _plot_curves(curves: list[list[_Result]], colors: Mapping[str, str], title: str) -> Chart:
    shown, first = curves[: len(PALETTE)], curves[0][0]
    axes, lines = figures.create_axes(3 + 0.1 * len(shown)), []
    for points in shown:
        sizes, scores = zip(*((point.word_count, point.score) for point in points), strict=True)
        color = colors[points[-1].row.name]
        lines += axes.plot(sizes, scores, "o-", color=color, ms=4)
        axes.scatter(sizes, scores, 24, [colors[point.row.name] for point in points], zorder=3)
        bounds = np.array([p.section.get_interval(p.row) or (p.score, p.score) for p in points])
        axes.fill_between(sizes, *bounds.T, color=color, alpha=0.15, lw=0)
    figures.set_log_x_axis(axes, [point.word_count for points in shown for point in points])
    axes.set_xlabel(f"Training words of {_format_corpus(first.training_corpus)}")
    figures.set_score_axis(axes.yaxis, first.section)
    names = [truncate_label(points[0].segmenter) for points in shown]
    column_count = 4 if max(map(len, names)) <= 10 else 2
    axes.figure.legend(
        lines, names, loc="outside upper center", ncols=column_count, handlelength=1.2
    )
    caption = "Bands are 95% intervals. A system has a lighter tint with less training data."
    if len(shown) < len(curves):
        caption += f" Only the best {len(shown)} of {len(curves)} systems are drawn."
    return figures.render_chart(axes, title, caption)


def _format_corpus(name: str) -> str:
    return truncate_label(escape_control_characters(name))


def _iter_heat_maps(results: Sequence[_Result]) -> _PendingCharts:
    grids: dict[str, dict[tuple[str, str], _Result]] = defaultdict(dict)
    for result in sorted(results, key=lambda result: -result.word_count):
        grids[result.segmenter].setdefault((result.training_corpus, result.section.title), result)
    grids = {
        name: cells
        for name, cells in sorted(grids.items())
        if len(cells) > min(shape := [len(set(axis)) for axis in zip(*cells, strict=True)])
        and shape[1] > 1  # With one test set, the map would repeat the leaderboard.
    }
    scores = [result.score for cells in grids.values() for result in cells.values()]
    for name, cells in grids.items():
        yield f"{name} across corpora", partial(_plot_heat_map, cells, min(scores), max(scores))


def _plot_heat_map(
    cells: dict[tuple[str, str], _Result], low: float, high: float, title: str
) -> Chart:
    sources, targets = (sorted(set(axis)) for axis in zip(*cells, strict=True))
    axes = figures.create_axes(0.8 + 0.6 * min(len(sources), 6))
    shades = np.full((len(sources), len(targets)), np.nan)
    for (source, target), result in cells.items():
        y, x = sources.index(source), targets.index(target)
        shades[y, x] = (result.score - low) / ((high - low) or 1)
        text = format_metric(result.score, result.section)
        color = "white" if shades[y, x] > 0.55 else "black"
        axes.text(x + 0.5, y + 0.5, text, color=color, ha="center", va="center")
    axes.pcolormesh(shades, cmap="Blues", vmin=-0.15, vmax=1.15, edgecolors=GRID_COLOR, lw=2)
    for axis, corpora in ((axes.xaxis, targets), (axes.yaxis, sources)):
        axis.set_ticks(np.arange(len(corpora)) + 0.5, list(map(_format_corpus, corpora)))
    axes.set(xlabel="Scored on", ylabel="Trained on", ylim=(len(sources), 0), frame_on=False)
    axes.grid(False)
    caption = f"{get_column_label(result.section)}. Corpora differ in their segmentation standard."
    return figures.render_chart(axes, title, caption)


def _iter_ablations(sections: Sequence[Section], colors: Mapping[str, str]) -> _PendingCharts:
    for section in sections:
        families: dict[tuple, dict[str, Row]] = defaultdict(dict)
        for row in section.rows:
            settings = naming.get_settings(row.run)
            if removed := settings.pop(_ABLATION_KEY, None):
                families[row.is_leaked, *sorted(settings.items())].setdefault(removed, row)
        for ablated in families.values():
            if (baseline := ablated.pop("[]", None)) and ablated:
                plot = partial(_plot_ablation, section, baseline, ablated, colors)
                yield f"Ablation on {section.title}", plot


def _plot_ablation(
    section: Section, baseline: Row, ablated: dict[str, Row], colors: Mapping[str, str], title: str
) -> Chart:
    metric = section.primary
    baseline_score = baseline.get_mean(metric) or 0
    changes = [(row.get_mean(metric) or 0) - baseline_score for row in ablated.values()]
    axes = figures.create_row_axes(
        [f"without {escape_control_characters(features.strip('[]'))}" for features in ablated],
        [format_metric(change, section, sign="+") for change in changes],
    )
    for index, (row, change) in enumerate(zip(ablated.values(), changes, strict=True)):
        test = section.differences.get((metric, row.name, baseline.name), Difference(0, None, 1))
        opacity = 0.9 if test.is_significant else 0.3
        axes.barh(index, change, 0.62, color=colors[row.name], alpha=opacity)
        axes.plot(test.interval or (change, change), [index] * 2, color=TEXT_COLOR, lw=1)
    axes.use_sticky_edges = False
    axes.axvline(0, color=MUTED_COLOR, lw=1)
    figures.set_score_axis(axes.xaxis, section, "Change in ")
    caption = (
        f"Against {baseline.name}, which scores {format_metric(baseline_score, section)}. "
        "Lines are 95% intervals of the change; a pale bar is not significant."
    )
    return figures.render_chart(axes, title, caption)
