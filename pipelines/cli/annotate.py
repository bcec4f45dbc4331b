"""The options and the execution that `cut`, `tag` and `keywords` share.

Such a command defines an `Annotator`. Its `configure` calls `add_stream_options`, and its
`execute` calls `annotate_inputs`.
"""

import argparse
import gc
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pipelines.cli.output import Progress, check_inputs, open_output
from pipelines.cli.streaming import write_in_order
from pipelines.formats.tables.annotator import Annotator
from pipelines.formats.tables.base import OutputColumn, Table
from pipelines.formats.tables.plain_text import PlainText
from pipelines.formats.tables.reader import FORMATS, detect_format, open_table
from pipelines.formats.tables.source import STANDARD_INPUT, Source
from pipelines.messages.errors import InputError
from segmenters.files.lines import InvalidLineHandler
from segmenters.inference.threads import MAX_JOBS

log = logging.getLogger(__name__)

_UNSUPPORTED_SUFFIXES = (".xlsx", ".xls", ".ods", ".zip", ".bz2", ".xz", ".zst")


def add_table_options(parser: argparse.ArgumentParser, format_option: str = "--format") -> None:
    """Add to `parser` the options that find the text in a table. `format_option` names one."""
    add = parser.add_argument
    add("--column", metavar="NAME", help="the text in a CSV, TSV, JSON Lines or Parquet file")
    add(format_option, choices=FORMATS, help="of the unsegmented input; default: by its suffix")
    add("--no-quoting", dest="quoting", action="store_false", help='read " in CSV or TSV as text')


def add_stream_options(
    parser: argparse.ArgumentParser, item_name: str, separator: str = " ", has_offsets: bool = True
) -> None:
    """Add the options for input and output.

    Args:
        parser: The command's parser.
        item_name: What the command finds, in the plural. It is the default output column.
        separator: The default of `--separator`.
        has_offsets: Whether the command's records have offsets.
    """
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="text or a table, or .gz; default or -: stdin")
    add_table_options(parser)
    add("--encoding", default="utf-8", help="of the input; the output is always UTF-8")
    add(
        "--on-error",
        choices=("stop", "skip", "replace"),
        default="stop",
        help="at an invalid line: stop (default), give it no result, or replace its bytes",
    )
    add("--output", metavar="FILE", help="written atomically; default: standard output")
    add("--output-column", metavar="NAME", help=f"added to a table; default: {item_name}")
    form = parser.add_mutually_exclusive_group()
    separator_help = rf"between {item_name}; default: {separator!r}; \t: tab"
    form.add_argument("--separator", default=separator, help=separator_help)
    details = "offsets" if has_offsets else "scores"
    form.add_argument("--jsonl", action="store_true", help=f"write JSON Lines, with {details}")
    if has_offsets:
        units = ("codepoint", "utf16", "utf8")
        add("--offset-unit", choices=units, help="for --jsonl; default: codepoint")
    add("--jobs", type=int, default=1, metavar="N", help="threads; default: 1")
    parser.set_defaults(item_name=item_name, offset_unit=None)


def annotate_inputs(
    arguments: argparse.Namespace,
    build_annotator: Callable[[str, str], Annotator],
    other_inputs: Iterable[str | None] = (),
) -> None:
    """Stream the inputs through an annotator to the output.

    Args:
        arguments: The parsed options of `add_stream_options`.
        build_annotator: Takes the separator and the offset unit. It is called only once the
            options and the inputs are known to be usable, since it loads a model.
        other_inputs: Further files that the command reads, which the output must not replace.

    Raises:
        InputError: If an option or an input is invalid.
    """
    separator, paths = arguments.separator.replace(r"\t", "\t"), arguments.files or [STANDARD_INPUT]
    if not 1 <= arguments.jobs <= MAX_JOBS:
        raise InputError(f"--jobs must be from 1 to {MAX_JOBS}, got {arguments.jobs}")
    if not separator or {"\n", "\r"} & set(separator):
        raise InputError("--separator must not be empty or contain a line break")
    if arguments.offset_unit and not arguments.jsonl:
        raise InputError("--offset-unit needs --jsonl, the output that has offsets")
    output_path = None if arguments.output in (None, "-") else Path(arguments.output).expanduser()
    check_inputs([*paths, *filter(None, other_inputs)], output_path)

    progress, on_error = Progress(paths, output_path), InvalidLineHandler(arguments.on_error)
    options = arguments.encoding, arguments.quoting, on_error, progress.add_bytes
    table, format_name = _open_inputs([Source(path, *options) for path in paths], arguments)
    _check_output_format(arguments, format_name, output_path)
    name = arguments.output_column or (None if arguments.jsonl else arguments.item_name)
    with speed_up_loading():
        annotator = build_annotator(separator, arguments.offset_unit or "codepoint")
    column = OutputColumn(name, annotator, has_records=arguments.jsonl)
    with (
        open_output(output_path) as stream,
        table.open_writer(stream, column) as write,
        progress.show_bar(),
    ):
        annotate_batch = partial(table.annotate_batch, column)
        write_in_order(annotate_batch, table.read_batches(), write, arguments.jobs)
    if count := on_error.line_count:
        summary = f"{count:,} invalid line{'s' * (count > 1)}, first at {on_error.first_location}"
        log.warning("--on-error %s: %s", on_error.mode, summary)


@contextmanager
def speed_up_loading() -> Iterator[None]:
    """Load a model in the block without BLAS or garbage collection. No other thread may run."""
    gc.disable()
    try:
        from _segbench_kernels import initialize_without_blas

        initialize_without_blas()
        yield
    finally:
        gc.freeze()
        gc.enable()


def _open_inputs(sources: list[Source], arguments: argparse.Namespace) -> tuple[Table[Any], str]:
    """Return the input and its format."""
    for source in sources:
        format_name = arguments.format or detect_format(source.path)
        table = open_table(source, format_name, arguments.column)
    if format_name == "text":
        return PlainText(sources, needs_offsets=arguments.jsonl), format_name
    if len(sources) > 1:
        raise InputError(f"--column reads one table at a time, got {len(sources)} files")
    return table, format_name


def _check_output_format(
    arguments: argparse.Namespace, input_format: str, output_path: Path | None
) -> None:
    if input_format == "text" and arguments.output_column:
        raise InputError("--output-column needs a table and --column")
    if arguments.jsonl and input_format not in ("text", "jsonl"):
        raise InputError(f"--jsonl cannot be used with {input_format}: a table keeps its format")
    if input_format == "parquet" and (not output_path or output_path.suffix.lower() == ".gz"):
        raise InputError("Parquet needs --output FILE, without .gz")
    output_format = "jsonl" if arguments.jsonl else input_format
    if output_path and (suffix := output_path.suffix.lower()) in _UNSUPPORTED_SUFFIXES:
        raise InputError(
            f"--output cannot write {suffix}; the output is {output_format}, which .gz compresses"
        )
    # Under --format, the output may have the input's misleading suffix.
    allowed_formats = {"text", output_format, *map(detect_format, arguments.files)}
    if output_path and (suffix_format := detect_format(output_path.name)) not in allowed_formats:
        raise InputError(
            f"--output {output_path} names {suffix_format}, but the output is {output_format}; "
            "formats are not converted"
        )
