"""The chart of F1 against speed that the README shows."""

from collections.abc import Collection, Mapping
from pathlib import Path

_IMAGE_PATH = Path(__file__).parents[1] / "docs" / "speed.png"
_HIDDEN = ("bmm", "svm", "crf")
"""Each lies under a system that is shown."""
_LABELLED_ON_THE_LEFT = ("fastcrf, lexicons=[jieba]", "general", "bimm", "rjieba", "hmm")


def draw_chart(
    speeds: Mapping[str, float], f1: Mapping[str, float], peers: Collection[str]
) -> None:
    """Plot `f1` against `speeds`, in millions of characters a second, and mark the `peers`."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.8), dpi=130, layout="constrained")
    axes = figure.subplots()
    for name in (name for name in speeds if name not in _HIDDEN):
        point, colour = (speeds[name], f1[name]), "#b4531f" if name in peers else "#1f5fa8"
        alignment, shift = ("right", -7) if name in _LABELLED_ON_THE_LEFT else ("left", 7)
        axes.plot(*point, "s" if name in peers else "o", color=colour)
        axes.annotate(
            name,
            point,
            (shift, 0),
            textcoords="offset points",
            ha=alignment,
            va="center",
            color=colour,
        )
    axes.set(xscale="log", xlim=(0.15, 150), ylabel="Word F1 on PKU")
    axes.set_xlabel("Millions of characters a second, text to text, on one thread")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6")
    figure.savefig(_IMAGE_PATH)
