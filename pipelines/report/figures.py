"""Matplotlib figures as inline SVG in the page's style, with text kept as text elements."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from pipelines.report.formatting import get_column_label, get_multiplier
from pipelines.report.leaderboard import Section

# templates/report.css selects these three by value, and replaces them in the dark theme.
TEXT_COLOR, MUTED_COLOR, GRID_COLOR = "#1c2330", "#5d6778", "#e3e7ee"
_WIDTH_INCHES = 4.8
_MAX_LABEL_LENGTH = 33
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "segbench",
    "text.parse_math": False,
    "font.size": 9,
    "text.color": TEXT_COLOR,
    "axes.labelcolor": MUTED_COLOR,
    "axes.edgecolor": GRID_COLOR,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.formatter.useoffset": False,
    "grid.color": GRID_COLOR,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    **{f"axes.spines.{edge}": False for edge in ("left", "right", "top")},
    **{f"{axis}tick.labelcolor": MUTED_COLOR for axis in "xy"},
    **{f"{axis}tick.{level}.size": 0 for axis in "xy" for level in ("major", "minor")},
}


class Chart(NamedTuple):
    """A rendered figure: its `title`, `caption` and `svg` markup."""

    title: str
    caption: str
    svg: Markup


@contextmanager
def use_page_style() -> Iterator[None]:
    """Replace the user's Matplotlib settings with the page's, inside the `with` block."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser renders the text, so Matplotlib's fonts need not cover it.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        yield


def create_axes(height: float) -> Any:
    """Return the axes of a new figure that is `height` inches tall."""
    return Figure(figsize=(_WIDTH_INCHES, height), layout="constrained").add_subplot()


def compute_height(row_count: int) -> float:
    """Return the height in inches of a chart with `row_count` rows."""
    return max(0.7 + 0.25 * row_count, 1.5 + 0.15 * row_count)


def create_row_axes(names: Sequence[str], values: Sequence[str], legend_height: float = 0) -> Any:
    """Return axes with a horizontal row for each name, the first on top.

    Args:
        names: The labels on the left.
        values: The labels on the right, outside the plot area.
        legend_height: Additional inches for a legend.
    """
    axes = create_axes(compute_height(len(names)) + legend_height)
    axes.set_yticks(range(len(names)), map(truncate_label, names), color=TEXT_COLOR)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(False, axis="y")
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    transform = axes.get_yaxis_transform()
    for index, text in enumerate(values):
        axes.annotate(text, (1, index), (8, 0), transform, "offset points", va="center")
    return axes


def set_log_x_axis(axes: Any, values: Sequence[float]) -> None:
    """Give `axes` a logarithmic x axis that spans `values`, with ticks such as 20k."""
    low, high = min(values) / 1.6, max(values) * 1.6
    axes.set(xscale="log", xlim=(low, high))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,)))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())


def set_score_axis(axis: Any, section: Section, prefix: str = "") -> None:
    """Label `axis` with `prefix` and the ranking metric of `section`, in the tables' unit."""
    axis.set_label_text(prefix + get_column_label(section))
    if (multiplier := get_multiplier(section, section.primary)) != 1:
        axis.set_major_formatter(lambda value, _: f"{round(value * multiplier, 8):zg}")


def render_chart(axes: Any, title: str, caption: str = "") -> Chart:
    """Return the figure of `axes` with `title` and `caption`. Matplotlib escapes its text."""
    buffer = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    axes.figure.savefig(buffer, format="svg", metadata=no_metadata, transparent=True)
    svg = buffer.getvalue()
    return Chart(title, caption, Markup(svg[svg.index("<svg") :]))


def truncate_label(label: str) -> str:
    """Elide the middle of a long `label`; its end tends to be the distinctive part."""
    limit = _MAX_LABEL_LENGTH if label.isascii() else _MAX_LABEL_LENGTH * 2 // 3
    return label if len(label) <= limit else f"{label[: limit // 3]}…{label[-limit * 2 // 3 :]}"
