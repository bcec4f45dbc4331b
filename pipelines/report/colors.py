"""Assigns each system one color for the whole page."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pipelines.report.leaderboard import Section

PALETTE = (
    *("#2563c9", "#dd6b12", "#16936b", "#cf3558", "#7c52c7", "#0e93b0"),
    *("#a17c08", "#c750ac", "#5c8a1c", "#8b5a3c", "#56709f", "#78828f"),
)
ERROR_COLORS = ("#eaa63a", "#5b9be6", "#e0607c", "#9b82dc", "#2f9e8f")
_MAX_TINT = 0.4


def assign_colors(sections: Sequence[Section], curves: Iterable[Sequence[str]]) -> dict[str, str]:
    """Return a color for each row name.

    Args:
        sections: The best rows of each get distinct colors, as far as the palette allows.
        curves: The row names of each learning curve, by decreasing training size. They share the
            first one's hue, in lighter tints.
    """
    tints = {
        name: (names[0], _MAX_TINT * index / (len(names) - 1))
        for names in curves
        for index, name in enumerate(names)
    }
    groups = [[tints.get(row.name, (row.name,))[0] for row in s.rows] for s in sections]
    hues: dict[str, str] = {}
    usage: Counter[str] = Counter()
    top_groups = [group[: len(PALETTE)] for group in groups]
    for name in dict.fromkeys(name for group in (*top_groups, *groups) for name in group):
        adjacent = {hues.get(other) for group in top_groups if name in group for other in group}
        _, _, index = min((c in adjacent, usage[c], index) for index, c in enumerate(PALETTE))
        hues[name] = PALETTE[index]
        usage[hues[name]] += 1
    return hues | {name: _lighten(hues[base], tint) for name, (base, tint) in tints.items()}


def _lighten(color: str, fraction: float) -> str:
    channels = bytes.fromhex(color.removeprefix("#"))
    return "#" + bytes(round(value + (255 - value) * fraction) for value in channels).hex()
