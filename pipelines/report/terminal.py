"""Prints the leaderboard. A name may wrap; a number is never truncated."""

import sys
from collections.abc import Sequence
from itertools import batched

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from pipelines.report.leaderboard import Leaderboard
from pipelines.report.ranking import build_sections
from pipelines.report.tables import Column, Table, build_footer, build_tables
from pipelines.runs.run_directory import Run

_MIN_NAME_WIDTH, _PREFERRED_NAME_WIDTH = 12, 28
_MARKER_WIDTH, _COLUMN_SPACING = 2, 2
_STYLES = {"best": "bold", "tied": "bold", "leaked": "red", "published": "italic dim"}


def print_leaderboard(leaderboard: Leaderboard) -> None:
    """Print the tables and notes of `leaderboard`. In a pipe, each row is a single line."""
    console = Console(highlight=False)
    max_width = console.width if sys.stdout.isatty() else sys.maxsize
    for table in build_tables(leaderboard.sections):
        grid, console.width = _build_grid(table, max_width)
        console.print(grid)
    for line in build_footer(leaderboard):
        console.print(Text(line), soft_wrap=True)


def print_run(run: Run) -> None:
    """Print one finished `run`, without resampling."""
    print_leaderboard(Leaderboard(tuple(build_sections([[(run,)]]))))


def _build_grid(table: Table, max_width: int) -> tuple[rich.table.Table, int]:
    """Return the grid and its width. Columns are stacked in pairs if they exceed `max_width`."""
    rows = [row for block in table.blocks for row in block.rows]
    titles = [block.title for block in table.blocks]
    name_width = max(map(cell_len, ["System", *titles, *(row.name for row in rows)]))
    widths = {
        column: max(map(cell_len, [heading, *(row.cells[column] for row in rows)]))
        for column, heading in table.columns.items()
    }
    training = [column for column in widths if column.content == "training"]
    paired = _pair_columns([column for column in widths if column not in training])
    for below_name, stacks in (([], [[column] for column in widths]), (training, paired)):
        stack_widths = [_COLUMN_SPACING + max(map(widths.__getitem__, stack)) for stack in stacks]
        used_width = _MARKER_WIDTH + sum(stack_widths)
        name_width = max([name_width, *(widths[column] for column in below_name)])
        if used_width + min(name_width, _PREFERRED_NAME_WIDTH) <= max_width:
            break
    name_width = min(name_width, max(max_width - used_width, _MIN_NAME_WIDTH))

    grid = rich.table.Table(box=box.SIMPLE_HEAD, padding=0, show_edge=False)
    grid.add_column(width=1)
    heading = "\n".join(["System", *(table.columns[column] for column in below_name)])
    grid.add_column(heading, width=name_width, overflow="fold")
    for stack, width in zip(stacks, stack_widths, strict=True):
        heading = "\n".join(table.columns[column] for column in stack)
        grid.add_column(Text(heading), width=width - 1, justify="right")
    for block in table.blocks:
        grid.add_row("", Text(block.title, "bold cyan"))
        for row in block.rows:
            name = "\n".join([row.name, *(row.cells[column] for column in below_name)])
            cells = ("\n".join(row.cells[column] for column in stack).rstrip() for stack in stacks)
            grid.add_row(*map(Text, [row.marker, name, *cells]), style=_STYLES.get(row.status))
    return grid, name_width + used_width


def _pair_columns(columns: Sequence[Column]) -> list[list[Column]]:
    """Pair each score with its interval, then adjacent columns, then the other wide columns."""
    scores = [[Column("mean", c.metric), c] for c in columns if c.content == "interval"]
    wide = [column for column in columns if column.content in ("stdev", "track")]
    others = [c for c in columns if c not in wide and not any(c in pair for pair in scores)]
    pairs = (pair for group in (others, wide) for pair in batched(group, 2, strict=False))
    return [*scores, *map(list, pairs)]
