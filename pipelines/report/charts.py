"""The charts of one section."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from pipelines.report import figures
from pipelines.report.breakdowns import Breakdown
from pipelines.report.figures import MUTED_COLOR, Chart
from pipelines.report.formatting import format_metric, get_label
from pipelines.report.leaderboard import Row, Section
from pipelines.report.references import find_reference
from scorers.base import Floats

_BADGE_DIAMETER = 15

type Colors = Mapping[str, str]
"""Colors by row name."""


def plot_intervals(section: Section, rows: Sequence[Row], colors: Colors) -> Chart:
    """Plot the score and the interval of each of the `rows` of `section`, in `colors`."""
    scores = [row.get_mean(section.primary) for row in rows]
    labels = [format_metric(score, section) for score in scores]
    axes = figures.create_row_axes([row.name for row in rows], labels)
    for index, (row, score) in enumerate(zip(rows, scores, strict=True)):
        if score is not None:
            bounds, color = section.get_interval(row) or (score, score), colors[row.name]
            axes.plot(bounds, [index] * 2, color=color, lw=6, alpha=0.35, solid_capstyle="butt")
            axes.plot(score, index, "o", color=color, ms=5)
    caption = "Bars are 95% intervals. Significance depends on the paired tests, not on overlap."
    if reference := find_reference(section):
        axes.axvline(reference.f1, color=MUTED_COLOR, ls=(0, (3, 3)), lw=1)
        caption += " The dashed line is the best closed-track result of SIGHAN 2005."
    figures.set_score_axis(axes.xaxis, section)
    return figures.render_chart(axes, f"{get_label(section.primary)} with its interval", caption)


def plot_speed(section: Section, rows: Sequence[Row], colors: Colors) -> Chart | None:
    """Plot score against speed for the timed `rows` of `section`, in `colors`; None if none is."""
    points = {
        rank: (speed, score)
        for rank, row in enumerate(rows, 1)
        if not row.is_leaked
        and (speed := row.get_mean("chars_per_second"))
        and (score := row.get_mean(section.primary)) is not None
    }
    if not points:
        return None
    axes = figures.create_axes(figures.compute_height(len(rows)))
    coordinates, sign = list(points.values()), section.get_direction(section.primary)
    pareto_front = [
        (speed, score)
        for speed, score in coordinates
        if not any(x > speed and sign * y >= sign * score for x, y in coordinates)
    ]
    axes.step(*zip(*sorted(pareto_front), strict=True), color=MUTED_COLOR, lw=0.8, ls=":")
    axes.set_xlabel("Characters per second")
    figures.set_score_axis(axes.yaxis, section)
    figures.set_log_x_axis(axes, [speed for speed, _ in coordinates])
    axes.update_datalim(coordinates)
    axes.margins(y=0.18)
    axes.autoscale_view()
    offsets = _compute_badge_offsets(axes.transData.transform(coordinates) * 72 / axes.figure.dpi)
    for (rank, point), offset in zip(points.items(), offsets, strict=True):
        color = colors[rows[rank - 1].name]
        axes.plot(*point, "o", color=color, ms=4.5)
        axes.annotate(
            str(rank),
            point,
            offset,
            textcoords="offset points",
            bbox={"boxstyle": "circle,pad=0.25", "facecolor": color, "edgecolor": "none"},
            arrowprops={"arrowstyle": "-", "color": color, "shrinkA": 0, "shrinkB": 0},
            **{"color": "white", "size": 8, "weight": "bold", "ha": "center", "va": "center"},
        )
    caption = "Numbers are ranks. The dotted line is the Pareto front."
    caption += " Leaked systems are omitted." * any(row.is_leaked for row in rows)
    caption += " Some were timed while other jobs ran." * any(row.is_parallel for row in rows)
    return figures.render_chart(axes, f"{get_label(section.primary)} against speed", caption)


def plot_breakdown(breakdown: Breakdown, rows: Sequence[Row], colors: Colors) -> Chart:
    """Plot `breakdown` in its style, with one series for each of `rows`, in `colors`."""
    values = np.nan_to_num(np.array(breakdown.values, float))
    if breakdown.style == "stacked":
        axes = _plot_stacked(breakdown, values, [row.name for row in rows])
    else:
        axes = _plot_grouped(breakdown, values, [colors[row.name] for row in rows])
    return figures.render_chart(axes, breakdown.title, breakdown.caption)


def _plot_stacked(breakdown: Breakdown, counts: Floats, names: Sequence[str]) -> Any:
    """Plot one bar for each row of the (rows, groups) `counts`."""
    groups, totals = breakdown.groups, counts.sum(axis=1)
    column_count = 3 if max(map(len, groups)) <= 15 else 2
    legend_height = 0.2 * -(-len(groups) // column_count)
    axes = figures.create_row_axes(names, [f"{total:,.0f}" for total in totals], legend_height)
    lefts = np.cumsum(counts, axis=1) - counts
    for group, widths, left, color in zip(
        groups, counts.T, lefts.T, breakdown.colors, strict=False
    ):
        axes.barh(range(len(counts)), widths, 0.62, left, color=color, label=group)
    axes.set(xlim=(0, max(totals.max(), 1)), xlabel="Errors")
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.figure.legend(loc="outside upper right", ncols=column_count, handlelength=0.9)
    return axes


def _plot_grouped(breakdown: Breakdown, values: Floats, colors: Sequence[str]) -> Any:
    axes, positions = figures.create_axes(2.8), np.arange(len(breakdown.groups))
    for index, (heights, color) in enumerate(zip(values, colors, strict=True)):
        style = {"color": color, "gid": f"system-{index}", "zorder": 3 + len(values) - index}
        if breakdown.style == "lines":
            axes.plot(positions, heights, "o-", lw=1.5, ms=4, clip_on=False, **style)
        else:
            width = 0.8 / len(values)
            axes.bar(positions - 0.4 + width * (index + 0.5), heights, 0.9 * width, **style)
    labels = map(figures.truncate_label, breakdown.groups)
    axes.set_xticks(positions, labels, size=9 if len(positions) < 6 else 7.5)
    low, high = axes.get_ylim()
    axes.set(xlim=(-0.5, len(positions) - 0.5), ylabel=breakdown.axis_label)
    axes.set_ylim(max(low, 0), min(high, 1) if values.max() <= 1 else high)
    axes.grid(False, axis="x")
    return axes


def _compute_badge_offsets(positions: Floats) -> list[Floats]:
    """For (n, 2) `positions` in points, find the smallest offsets that avoid earlier badges."""
    angles = np.arange(8) * np.pi / 4
    ring = _BADGE_DIAMETER * np.c_[np.cos(angles), np.sin(angles)]
    candidates = np.r_[[[0, 0]], ring, 2 * ring]
    offsets: list[Floats] = []
    for index, position in enumerate(positions):
        badges = positions[:index] + np.reshape(offsets, (-1, 2))
        distances = np.linalg.norm(position + candidates[:, None] - badges, axis=2)
        offsets.append(candidates[np.argmax(distances.min(axis=1, initial=_BADGE_DIAMETER))])
    return offsets
