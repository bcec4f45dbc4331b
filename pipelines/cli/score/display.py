"""Scores as tables for a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pipelines.messages.terminal import escape_control_characters

_WIDTH = 10_000  # Rows are never wrapped, so that they can be searched and cut.
_MAX_MATRIX_COLUMNS = 20


def show_result(result: Mapping[str, Any]) -> None:
    """Print `result` as tables, with metrics such as `type/PER/f1` arranged in grids."""
    metrics, bounds = result["metrics"], result.get("intervals", {})
    groups: dict[str, dict[str, str]] = {}
    for name, value in metrics.items():
        group, _, leaf = name.rpartition("/")
        groups.setdefault(group, {})[leaf] = _format_value(value, bounds.get(name))
    show_table([], groups.pop("", {}).items())
    grids: dict[tuple[str, ...], list[list[str]]] = {}
    for group, cells in groups.items():
        grids.setdefault(tuple(cells), []).append([group, *cells.values()])
    for leaves, rows in grids.items():
        show_table(["", *leaves], rows)
    if "analysis" in result:
        _show_analysis(result["analysis"])
    if "comparison" in result:
        _show_comparison(result["comparison"])
    print(escape_control_characters(result["signature"]))


def show_ranking(result: Mapping[str, Any]) -> None:
    """Print the ranking in `result`, then each metric's correlation with the ratings."""
    standings = result["ranking"]
    automatic = list(dict.fromkeys(name for row in standings for name in row["automatic"]))
    for pair in dict.fromkeys(row["pair"] for row in standings):
        if pair is not None:
            print(escape_control_characters(pair))
        rows = [
            [
                row["system"],
                "-".join(map(str, dict.fromkeys(row["ranks"]))),
                _format_value(row["score"], row["interval"]),
                row["segments"],
                *(_format_value(row["automatic"].get(name)) for name in automatic),
            ]
            for row in standings
            if row["pair"] == pair
        ]
        show_table(["system", "rank", "rating", "segments", *automatic], rows)
    metrics = {name: v for name, v in result["metrics"].items() if name.startswith("correlation/")}
    show_result({"metrics": metrics, "signature": result["signature"]})


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1
) -> None:
    """Print a table, followed by a blank line.

    Args:
        header: The column titles; empty for no header.
        rows: The cells of each row.
        text_columns: The number of leading columns to align left.
    """
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[Text(escape_control_characters(str(cell))) for cell in row] for row in rows]
    if not cells:
        return
    table = Table(box=None, show_header=bool(header), pad_edge=False)
    for index, title in enumerate(header or [""] * len(cells[0])):
        table.add_column(
            Text(escape_control_characters(title)),
            justify="left" if index < text_columns else "right",
        )
    for row in cells:
        table.add_row(*row)
    console = Console(width=_WIDTH)
    with console.capture() as captured:
        console.print(table)
    print(*map(str.rstrip, captured.get().split("\n")), sep="\n")


def _format_value(value: float | None, bounds: Sequence[float] | None = None) -> str:
    text = "--" if value is None else str(value) if isinstance(value, int) else f"{value:.4f}"
    return f"{text} [{bounds[0]:.4f}, {bounds[1]:.4f}]" if bounds else text


def _show_comparison(comparison: Mapping[str, Any]) -> None:
    print(escape_control_characters(f"against {comparison['against']}"))
    rows = [
        (comparison["metric"], _format_value(comparison["score"])),
        ("difference", _format_value(comparison["difference"], comparison["interval"])),
        ("p-value", _format_value(comparison["p_value"])),
    ]
    show_table([], rows)


def _show_analysis(analysis: Mapping[str, Any]) -> None:
    confusion = analysis["confusion"]
    predicted_types = sorted({name for row in confusion.values() for name in row})
    if len(predicted_types) <= _MAX_MATRIX_COLUMNS:
        rows = [
            [gold, *(row.get(name, 0) for name in predicted_types)]
            for gold, row in confusion.items()
        ]
        show_table(["gold \\ predicted", *predicted_types], rows)
    else:
        rows = [[gold, *cell] for gold, row in confusion.items() for cell in row.items()]
        show_table(["gold", "predicted", "count"], rows, text_columns=2)
    examples = [
        [
            error_type,
            example["sentence"],
            _format_entity(example["gold"]),
            _format_entity(example["predicted"]),
        ]
        for error_type, items in analysis["examples"].items()
        for example in items
    ]
    show_table(["error", "sentence", "gold", "predicted"], examples, text_columns=4)


def _format_entity(entity: Mapping[str, Any] | None) -> str:
    if entity is None:
        return "--"
    text = entity.get("text", f"positions {entity['start'] + 1}-{entity['stop']}")
    return f"{text} ({entity['type']})"
