"""Options, intervals, paired tests and output, shared by the tasks of `segbench score`."""

import argparse
import dataclasses
import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any, Literal, get_args, get_origin

from pipelines.cli.score.display import show_result
from pipelines.messages.errors import InputError
from pipelines.tasks.scoring.base import FileScoring
from scorers import significance
from scorers.base import Score, Scorer

type Arguments = argparse.Namespace
_RESAMPLING_DEFAULTS = significance.intervals.__kwdefaults__ or {}


def add_setting(
    parser: argparse._ActionsContainer, settings_class: type, flag: str, help: str, **options: Any
) -> None:
    """Add an option for a dataclass field, which supplies its default and its choices.

    Args:
        parser: The parser or argument group.
        settings_class: The dataclass.
        flag: The option, named after the field. `--no-x` disables the field `x`.
        help: The help text.
        **options: Arguments of `add_argument`. `dest` overrides the field name.
    """
    name = options.pop("dest", flag.removeprefix("--").removeprefix("no-").replace("-", "_"))
    field = next(field for field in dataclasses.fields(settings_class) if field.name == name)
    if field.type is bool:
        options["action"] = "store_false" if field.default else "store_true"
    elif field.default is not None:
        help += " (default: %(default)s)"
        options.setdefault("type", type(field.default))
    if get_origin(field.type) is Literal:
        options["choices"] = get_args(field.type)
    parser.add_argument(flag, dest=name, default=field.default, help=help, **options)


def add_key_options(parser: argparse.ArgumentParser, settings_class: type) -> None:
    """Add `--gold-key` and `--predicted-key` to `parser`, for the fields of `settings_class`."""
    for role in ("gold", "predicted"):
        add_setting(
            parser,
            settings_class,
            f"--{role}-key",
            "the JSON key of this annotation",
            metavar="KEY",
        )


def add_common_options(parser: argparse.ArgumentParser, *, pairs: bool) -> None:
    """Add the options of every task to `parser`; with `pairs`, those of paired tests too."""
    files = parser.add_argument_group("input and output")
    add_setting(files, FileScoring, "--encoding", "of all files")
    files.add_argument("--json", action="store_true", help="print one JSON object")
    uncertainty = parser.add_argument_group("uncertainty")
    if pairs:
        uncertainty.add_argument("--intervals", action="store_true", help="add bootstrap intervals")
        uncertainty.add_argument("--against", metavar="FILE", help="test against a second system")
        uncertainty.add_argument(
            "--metric", help="the metric to test (default: the task's main one)"
        )
    for name, default in _RESAMPLING_DEFAULTS.items():
        uncertainty.add_argument(
            f"--{name}", type=type(default), default=default, help="default: %(default)s"
        )


def build_from_arguments[Settings](
    settings_class: type[Settings], arguments: Arguments, **changes: Any
) -> Settings:
    """Construct `settings_class` from the same-named `arguments`, overridden by `changes`."""
    values, names = vars(arguments) | changes, inspect.signature(settings_class).parameters
    return settings_class(**{name: values[name] for name in names if name in values})


def score_and_report(
    settings_class: type[FileScoring], scorer: Scorer, arguments: Arguments
) -> None:
    """Score the files in `arguments` with `scorer` and the pipeline `settings_class`, and print."""

    def score(predicted: str) -> Score:
        return (
            build_from_arguments(settings_class, arguments, predicted=predicted)
            .score_files(scorer)
            .score
        )

    print_score(arguments, scorer, score(arguments.predicted), score)


def print_score(
    arguments: Arguments,
    scorer: Scorer,
    score: Score,
    score_other: Callable[[str], Score],
    analysis: Mapping[str, Any] | None = None,
) -> None:
    """Print a score, with the intervals and the paired test that the options request.

    Args:
        arguments: The parsed options.
        scorer: The scorer that produced `score`.
        score: The score to print.
        score_other: Scores the file of `--against`.
        analysis: An error analysis to print.
    """
    result: dict[str, Any] = {"metrics": score.metrics, "signature": score.signature}
    if analysis:
        result["analysis"] = analysis
    if arguments.intervals:
        ratios = [name for name, value in score.metrics.items() if not isinstance(value, int)]
        result["intervals"] = significance.intervals(
            scorer, score.counts, ratios, **get_resampling_options(arguments)
        )
    if arguments.against:
        other = score_other(arguments.against)
        if other.signature != score.signature:
            raise InputError(
                f"{arguments.against} has a different signature, so it cannot be paired"
            )
        test = significance.paired_test(
            scorer,
            score.counts,
            other.counts,
            arguments.metric,
            **get_resampling_options(arguments),
        )
        result["comparison"] = {
            "against": arguments.against,
            "metric": test.metric,
            "score": other.metrics.get(test.metric),
            "difference": test.difference,
            "interval": test.interval,
            "p_value": test.p_value,
        }
    elif arguments.metric:
        raise InputError("--metric requires --against, the second system's file")
    (print_json if arguments.json else show_result)(result)


def print_json(result: Mapping[str, Any]) -> None:
    """Print `result` as one line of JSON."""
    print(json.dumps(result))


def get_resampling_options(arguments: Arguments) -> dict[str, Any]:
    """Return the confidence level, the resample count and the seed in `arguments`."""
    return {name: getattr(arguments, name) for name in _RESAMPLING_DEFAULTS}
