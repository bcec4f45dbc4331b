"""Renders report.html, a single self-contained file."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from jinja2 import Environment, PackageLoader, StrictUndefined

from pipelines.analysis.segmentation_errors import CAUSES, ERROR_TYPES
from pipelines.messages.errors import InputError
from pipelines.messages.terminal import escape_control_characters
from pipelines.report import charts, formatting, tables
from pipelines.report.breakdowns import Breakdown, build_breakdowns
from pipelines.report.colors import ERROR_COLORS, PALETTE
from pipelines.report.experiments import plot_experiments
from pipelines.report.explorer import Explorer, build_span_explorer, build_translation_explorer
from pipelines.report.figures import use_page_style
from pipelines.report.footnotes import Footnotes
from pipelines.report.leaderboard import ALPHA, MAX_TESTED_ROWS, Leaderboard, Row, Section
from pipelines.report.significance import describe_small_sample
from pipelines.report.span_errors import MAX_CONFUSION_TYPES, SpanErrors, read_span_errors
from pipelines.report.summary import build_summaries
from pipelines.report.word_errors import WordErrors, analyze_word_errors

MAX_ANALYZED_SECTIONS, MAX_ANALYZED_ROWS = 4, len(PALETTE)
MAX_EXPLORER_BYTES = 7_500_000


@dataclass
class _Analysis:
    """What the page shows of one section. `error_message` says why it is incomplete."""

    section: Section
    rows: Sequence[Row]
    breakdowns: list[Breakdown] = field(default_factory=list)
    word_errors: WordErrors | None = None
    span_errors: list[SpanErrors] = field(default_factory=list)
    explorer: Explorer | None = None
    error_message: str | None = None


def render_html(leaderboard: Leaderboard) -> str:
    """Return the report of `leaderboard` as an HTML document."""
    sections = leaderboard.sections
    analyses = list(map(_analyze_section, sections[:MAX_ANALYZED_SECTIONS]))
    byte_count = sum(analysis.explorer.byte_count for analysis in analyses if analysis.explorer)
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters |= {"printable": escape_control_characters, "thousands": "{:,}".format}
    environment.globals |= {
        "charts": charts,
        "formatting": formatting,
        "tables": tables,
        "describe_small_sample": describe_small_sample,
        "ALPHA": ALPHA,
        "CAUSES": CAUSES,
        "ERROR_COLORS": ERROR_COLORS,
        "ERROR_TYPES": ERROR_TYPES,
        "MAX_CONFUSION_TYPES": MAX_CONFUSION_TYPES,
        "MAX_TESTED_ROWS": MAX_TESTED_ROWS,
    }
    with use_page_style():
        return environment.get_template("report.html").render(
            leaderboard=leaderboard,
            notes=Footnotes(sections).format_notes(),
            summaries=build_summaries(sections),
            analyses=analyses,
            experiments=plot_experiments(sections),
            explorer_fraction=min(1, MAX_EXPLORER_BYTES / max(byte_count, 1)),
        )


def _analyze_section(section: Section) -> _Analysis:
    rows = section.rows[:MAX_ANALYZED_ROWS]
    analysis = _Analysis(section, rows)
    try:
        if section.run.job.pipeline == "segmentation":
            analysis.word_errors = errors = analyze_word_errors(rows)
            analysis.breakdowns, analysis.explorer = errors.breakdowns, errors.explorer
            return analysis
        analysis.breakdowns = build_breakdowns(section, rows)
        if section.scorer.task == "mt":
            analysis.explorer = build_translation_explorer(section, rows)
        else:
            analysis.span_errors = [read_span_errors(row.run) for row in rows]
            analysis.explorer = build_span_explorer(analysis.span_errors)
    except InputError as error:
        analysis.error_message = str(error)
    return analysis
