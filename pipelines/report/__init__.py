"""Comparisons of runs: the leaderboard, its exports and report.html."""

from collections.abc import Sequence
from pathlib import Path

from pipelines.report.leaderboard import DEFAULT_OPTIONS, Leaderboard, TableOptions
from pipelines.runs import ownership
from pipelines.runs.run_directory import Run

__all__ = ["REPORT", "Leaderboard", "TableOptions", "publish"]

REPORT = "report.html"


def write_comparison(
    runs: Sequence[Run], output_directory: Path, options: TableOptions = DEFAULT_OPTIONS
) -> Leaderboard:
    """Write the leaderboard, the summary of several test sets and report.html.

    Args:
        runs: Runs in any state. Those without a result are listed as failures.
        output_directory: Receives the files; an earlier comparison there is replaced.
        options: Metrics, number format and row labels.

    Raises:
        InputError: `options` does not match the runs, or a user's file would be overwritten.
    """
    from pipelines.report import exports, page
    from pipelines.report.ranking import build_leaderboard

    leaderboard = build_leaderboard(runs, options)
    texts = {
        "leaderboard.csv": exports.render_csv(leaderboard),
        "leaderboard.md": exports.render_markdown(leaderboard),
        "leaderboard.tex": exports.render_latex(leaderboard),
        "summary.md": exports.render_summary_markdown(leaderboard),
        "summary.tex": exports.render_summary_latex(leaderboard),
        REPORT: page.render_html(leaderboard),
    }
    files = {name: text.encode("utf-8", "backslashreplace") for name, text in texts.items() if text}
    ownership.write_files(output_directory, files)
    return leaderboard
