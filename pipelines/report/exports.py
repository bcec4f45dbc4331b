"""The leaderboard and the summary as CSV, Markdown and LaTeX, with user text escaped."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from pipelines.formats.tables.delimited import escape_formula
from pipelines.messages.terminal import escape_control_characters
from pipelines.report import naming
from pipelines.report.leaderboard import COSTS, DEFAULT_COSTS, Leaderboard, Row, Section
from pipelines.report.references import SOURCE_URL, find_reference
from pipelines.report.summary import build_summaries
from pipelines.report.tables import Column, Table, build_footer, build_tables

_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\`{}"}
    | {"–": "--", "≥": r"$\geq$", "…": r"\ldots{}", "†": r"\dag{}", "↓": r"$\downarrow$"}
    | {"±": r"$\pm$"}
)
_PREAMBLE = r"% Needs \usepackage{booktabs}, and a CJK package if a name or note is in Chinese."


def render_csv(leaderboard: Leaderboard) -> str:
    """Return an unrounded record for each row, published result and failure of `leaderboard`."""
    records = [record for section in leaderboard.sections for record in _iter_records(section)]
    records += [
        {"name": run.name, "status": run.status, "note": run.message}
        for run in leaderboard.failed_runs
    ]
    leading = ["section", "dataset", "rank", "name", "system", "status"]
    trailing = ["note", "signature"]
    middle = [key for record in records for key in record if key not in trailing]
    columns = list(dict.fromkeys([*leading, *middle, *trailing]))
    rows = [columns, *(map(record.get, columns) for record in records)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_escape_cell, row) for row in rows)
    return text.getvalue()


def render_markdown(leaderboard: Leaderboard) -> str:
    """Return a heading and a table for each section of `leaderboard`."""
    lines = ["# Leaderboard", ""]
    for table in build_tables(leaderboard.sections):
        for _, title, rows in table.blocks:
            cells = (
                [f"{row.name} {row.marker}".rstrip(), *(row.cells[key] for key in table.columns)]
                for row in rows
            )
            escaped = (map(_escape_markdown, row) for row in cells)
            lines += [f"## {_escape_markdown(title)}", ""]
            lines += _format_pipe_table(table.columns.values(), escaped)
    footer = (f"- {_escape_markdown(line)}" for line in build_footer(leaderboard))
    return "\n".join([*lines, *footer, ""])


def render_latex(leaderboard: Leaderboard) -> str:
    """Return a tabular for each task of `leaderboard` and the notes, for `\\input`."""
    lines = [_PREAMBLE]
    for table in build_tables(leaderboard.sections):
        lines += _format_tabular(table.columns.values(), _iter_latex_rows(table))
    return "\n".join([*lines, *map(_format_latex_note, build_footer(leaderboard)), ""])


def render_summary_markdown(leaderboard: Leaderboard) -> str:
    """Return systems by test sets; empty unless a task of `leaderboard` has several."""
    lines = []
    for columns, systems, caption in build_summaries(leaderboard.sections):
        rows = (
            [_escape_markdown(name), *(_escape_markdown(*cell) for cell in cells)]
            for name, cells in systems.items()
        )
        lines += [*_format_pipe_table(columns, rows), _escape_markdown(caption), ""]
    return "\n".join(lines)


def render_summary_latex(leaderboard: Leaderboard) -> str:
    """Return systems by test sets; empty unless a task of `leaderboard` has several."""
    lines = []
    for columns, systems, caption in build_summaries(leaderboard.sections):
        rows = (
            _format_latex_row([_escape_latex(name), *(_escape_latex(*cell) for cell in cells)])
            for name, cells in systems.items()
        )
        lines += [*_format_tabular(columns, [r"\midrule", *rows]), _format_latex_note(caption)]
    return "\n".join([_PREAMBLE, *lines, ""]) if lines else ""


def _iter_records(section: Section) -> Iterator[dict[str, Any]]:
    shared = {"section": section.title, "dataset": section.run.job.dataset}
    is_oov_comparable = section.has_shared_vocabulary
    for rank, row in enumerate(section.rows, 1):
        run = row.run
        costs = [cost for cost in COSTS if cost in DEFAULT_COSTS or cost in run.metrics]
        yield shared | {
            "rank": None if row.is_leaked else rank,
            "name": row.name,
            "system": run.job.system,
            "status": section.get_status(row),
            **{metric: row.get_mean(metric) for metric in section.metrics},
            **dict(_iter_statistics(section, row)),
            **{key: run.metadata.get(key) for key in ("track", "train_dataset", "train_words")},
            **{cost: row.get_mean(cost) for cost in costs},
            "parallel": row.is_parallel,
            "trained_on": naming.describe_training(run),
            "oov_comparable": None if row.get_mean("oov_rate") is None else is_oov_comparable,
            "note": " ".join(row.notes),
            "signature": run.signature,
        }
    if reference := find_reference(section):
        fields = {"name": reference.name, "f1": reference.f1, "track": reference.track}
        yield shared | fields | {"status": "published", "note": SOURCE_URL}


def _iter_statistics(section: Section, row: Row) -> Iterator[tuple[str, Any]]:
    for metric in section.tested_metrics:
        low, high = section.get_interval(row, metric) or (None, None)
        difference = section.compare_with_best(row, metric)
        prefix = "" if metric == section.primary else f"{metric}_"
        yield from {
            f"{metric}_low": low,
            f"{metric}_high": high,
            f"{metric}_sd": row.get_stdev(metric),
            "seeds": len(row.runs),
            f"{prefix}p_value": difference and difference.p_value,
            f"{prefix}p_value_is_bound": difference and difference.is_upper_bound,
        }.items()


def _escape_cell(value: Any) -> Any:
    """Prefix text that a spreadsheet would evaluate."""
    if not isinstance(value, str):
        return value
    return escape_formula(escape_control_characters(value))


def _escape_markdown(text: str, is_bold: bool = False) -> str:
    text = re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", text).replace("&", "&amp;").replace("<", "&lt;")
    return f"**{text}**" if is_bold else text


def _format_pipe_table(columns: Collection[str], rows: Iterable[Iterable[str]]) -> list[str]:
    header = [["System", *map(_escape_markdown, columns)], [":--", *["--:"] * len(columns)]]
    return [*(f"| {' | '.join(row)} |" for row in (*header, *rows)), ""]


def _escape_latex(text: str, is_bold: bool = False) -> str:
    text = text.translate(_LATEX_ESCAPES)
    return rf"\textbf{{{text}}}" if is_bold else text


def _format_latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _format_latex_note(text: str) -> str:
    return rf"\par{{\footnotesize {_escape_latex(text)}\par}}"


def _format_tabular(columns: Collection[str], body: Iterable[str]) -> list[str]:
    begin = rf"\begin{{tabular}}{{l{'r' * len(columns)}}}"
    header = _format_latex_row(["System", *map(_escape_latex, columns)])
    return [begin, r"\toprule", header, *body, r"\bottomrule", r"\end{tabular}\par"]


def _iter_latex_rows(table: Table) -> Iterator[str]:
    for section, title, rows in table.blocks:
        title = rf"\textit{{{_escape_latex(title)}}}"
        yield r"\midrule"
        yield _format_latex_row([rf"\multicolumn{{{len(table.columns) + 1}}}{{l}}{{{title}}}"])
        for row in rows:
            bold_column = row.marker and Column("mean", section.primary)
            cells = (_escape_latex(row.cells[key], key == bold_column) for key in table.columns)
            yield _format_latex_row([_escape_latex(row.name + row.marker), *cells])
