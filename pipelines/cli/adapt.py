"""`segbench adapt`: domain adaptation from raw text and a few labelled sentences."""

import argparse
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipelines.cli.annotate import add_table_options
from pipelines.cli.score.display import show_table
from pipelines.formats.tables.reader import read_texts
from pipelines.formats.tables.source import Source
from pipelines.formats.words.reader import FORMATS, list_files, read_segmented
from pipelines.formats.words.spaced import require_trainable
from pipelines.messages.errors import InputError
from pipelines.messages.terminal import escape_control_characters
from segmenters.files.dictionary import read_dictionary

if TYPE_CHECKING:
    from segmenters.adaptation.sample import RawSample
    from segmenters.adaptation.selection import Adaptation

FILE_LIST: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "FILE"}
RAW_FORMAT_OPTION = "--raw-format"
_WORDS_SHOWN = 20


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the options of the command to `parser`."""
    add = parser.add_argument
    add("--raw", **FILE_LIST, type=Path, help="unsegmented text: files, .gz or directories")
    add_table_options(parser, RAW_FORMAT_OPTION)
    add("--labelled", **FILE_LIST, help="sentences that are segmented as you want them")
    add("--dictionary", **FILE_LIST, help="your terms, as lexicon features; they force nothing")
    add("--base", default="general", metavar="DIR", help="the starting model; default: general")
    add("--teacher", metavar="NAME", help="a model directory, or one to train such as bert_cpu")
    add("--output", required=True, type=Path, metavar="DIR", help="the directory for the new model")
    add_format_options(parser)
    add("--encoding", default="utf-8", help="of all files; default: utf-8")
    add("--seed", type=int, default=0, help="default: 0")
    add("--trust", action="store_true", help="let a model call the external function that it names")


def add_format_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that describe segmented files to `parser`."""
    add = parser.add_argument
    add("--format", choices=FORMATS, help="of the segmented text; default: plain, checked")
    add("--separator", metavar="SIGN", help="between its words, such as '|'")


def execute(arguments: argparse.Namespace) -> None:
    """Adapt, save and report a model, as the parsed `arguments` specify."""
    if not (arguments.raw or arguments.labelled):
        raise InputError("give some text to adapt to: --raw FILE, --labelled FILE, or both")
    if arguments.teacher and not arguments.raw:
        raise InputError("--teacher needs --raw, the text that the teacher is to label")
    if arguments.column and not arguments.raw:
        raise InputError("--column needs --raw, the table that has the column")
    import segmenters
    from segmenters.adaptation.strategies import BASE
    from segmenters.adaptation.teacher import resolve_teacher
    from segmenters.loading import load_by_name
    from segmenters.storage import model_directory

    model_directory.check_output_directory(arguments.output.expanduser())
    raw = read_raw_texts(arguments.raw, arguments)
    labelled = read_labelled(arguments)
    lexicons = [read_dictionary(path, arguments.encoding) for path in arguments.dictionary]
    teacher = arguments.teacher and resolve_teacher(
        arguments.teacher, arguments.seed, trust=arguments.trust
    )
    base = load_by_name(arguments.base, trust=arguments.trust)
    rules = {name: getattr(base, name) for name in ("normalize", "simplify", *base.assignable)}
    model = segmenters.FastCRF(
        base=base, lexicons=lexicons, teacher=teacher or None, seed=arguments.seed, **rules
    )
    model.fit([segmenters.TrainingText.of(labelled)], raw=raw if arguments.raw else None)
    model.save(arguments.output)

    result = model.adaptation
    assert result
    sources = {"Base model": arguments.base}
    if result.sample:
        sources["Raw text"] = describe_sample(result.sample)
    if labelled:
        words = sum(len(line.split()) for line in labelled)
        sources["Labelled"] = f"{len(labelled):,} sentences, {words:,} words"
        if result.seen_count:
            sources["Labelled"] += f"; {result.seen_count:,} already trained on, so not held out"
    if lexicons:
        sources["Dictionary"] = f"{len(set().union(*lexicons)):,} entries"
    if result.taught_characters:
        sources["Teacher"] = f"{arguments.teacher}, on {result.taught_characters:,} characters"
    if result.sample:
        examples = " ".join(islice(result.new_words, _WORDS_SHOWN))
        sources["New words"] = (
            f"{len(result.new_words):,}, such as {examples}" if examples else "none"
        )
    show_table([], sources.items(), text_columns=2)
    if result.held_out:
        _show_scores(result)
    elif result.seen_count:
        print("Too few labelled sentences are new to the base model to cross-validate.")
    elif labelled:
        print("One labelled sentence is too few to cross-validate.")
    elif result.route == BASE:
        print("The raw text has too little running Chinese to learn from, so nothing changes.")
    print(escape_control_characters(f'Saved the route "{result.route}" to {arguments.output}.'))


def read_raw_texts(paths: Iterable[Path], arguments: argparse.Namespace) -> Iterator[str]:
    """Stream the lines or cells of the files and directories `paths`, as `arguments` specify."""
    # A missing file is found now, before a model is trained or loaded.
    sources = [
        Source(str(file), arguments.encoding, arguments.quoting, format_option=RAW_FORMAT_OPTION)
        for path in paths
        for file in list_files(path)
    ]
    options = arguments.raw_format, arguments.column
    return (text for source in sources for text in read_texts(source, *options))


def read_labelled(arguments: argparse.Namespace) -> list[str]:
    """Read the non-empty sentences of the `--labelled` files in `arguments`."""
    return [line for path in arguments.labelled for line in read_sentences(path, arguments) if line]


def read_sentences(path: str, arguments: argparse.Namespace) -> list[str]:
    """Read the segmented file at `path`, in the format and encoding that `arguments` give."""
    lines = read_segmented(
        path, arguments.format, arguments.encoding, separator=arguments.separator
    )
    if not any(lines):
        raise InputError(f"{path} holds no sentences")
    require_trainable(lines, path)
    return lines


def describe_sample(sample: RawSample) -> str:
    """Describe how much of the raw text `sample` holds."""
    if not sample.is_complete:
        return (
            f"a random sample of {sample.character_count:,} of its {sample.read_count:,} characters"
        )
    suffix = " once repeated lines are left out" * (sample.character_count < sample.read_count)
    return f"{sample.character_count:,} characters{suffix}"


def _show_scores(result: Adaptation) -> None:
    from scorers.significance import compare
    from scorers.words import WordScorer

    scorer = WordScorer()
    counts = {
        route: scorer.score(result.held_out, lines).counts
        for route, lines in result.predictions.items()
    }
    comparison, base, rows = compare(scorer, counts, "f1"), next(iter(counts)), []
    for route in counts:
        cells = [_format_cell(comparison.scores[route], comparison.intervals[route], ".3f"), ""]
        if pair := comparison.pairs.get((route, base)):
            cells[1] = _format_cell(pair.difference, pair.interval, "+.3f")
        rows.append([f"{route} (chosen)" if route == result.route else route, *cells])
    print(f"Cross-validated on {len(result.held_out):,} sentences, with 95% intervals:")
    show_table(["Route", "F1", "Gain"], rows, text_columns=3)


def _format_cell(value: float | None, interval: tuple[float, float] | None, spec: str) -> str:
    bounds = f" [{interval[0]:{spec}}, {interval[1]:{spec}}]" if interval else ""
    return f"{value:{spec}}{bounds}"
