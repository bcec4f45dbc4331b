"""Selects the tag columns of a CoNLL file that contain the requested annotation.

Several tag columns are either layers of nested entities, or a gold and a prediction. Layers have
almost no entities in common, which distinguishes the two cases.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

from pipelines.formats.entities.sentence import EntityFile, ReadOptions
from pipelines.messages.errors import InputError
from scorers.entities.tags import TagLayer
from scorers.errors import ScoreError

type Column = list[list[str]]
"""The tags of each sentence."""
_MAX_LAYER_OVERLAP = 0.02


def select_columns(
    columns: Mapping[int, Column], predicted: Sequence[int], options: ReadOptions, path: Path
) -> tuple[list[int], list[str]]:
    """Select the columns to read.

    Args:
        columns: The tag columns, by their number from 1.
        predicted: Numbers of the columns that the header names as predictions.
        options: The requested annotation.
        path: The file's path.

    Returns:
        The column numbers, and warnings for the user.

    Raises:
        InputError: If the choice is ambiguous.
    """
    numbers, role, notes = list(columns), options.role, []
    others = [number for number in numbers if number not in predicted]
    ambiguity = InputError(
        f"{path} has entity tags in columns {_format_numbers(numbers)}; choose one with "
        f"--{role}-column, or pipeline.{role}_column= in a run, or name several as layers"
    )
    if predicted and others:
        numbers = others if role == "gold" else list(predicted)
    elif options.is_combined and not options.excluded_columns:
        if len(numbers) > 2:
            raise ambiguity
        numbers = [numbers[role == "predicted"]]
    elif not options.is_combined and (copies := _find_gold_copies(columns, options.gold)):
        numbers = [number for number in numbers if number not in copies]
        if not any(_have_common_entities(columns[a], columns[b]) for a in copies for b in numbers):
            raise ambiguity
        notes.append(f"{path} repeats the gold, so only column {_format_numbers(numbers)} was read")
    if any(_have_common_entities(columns[a], columns[b]) for a, b in combinations(numbers, 2)):
        raise ambiguity
    if len(numbers) > 1:
        notes.append(f"read columns {_format_numbers(numbers)} of {path} as layers of entities")
    return numbers, notes


def _find_gold_copies(columns: Mapping[int, Column], gold: EntityFile | None) -> list[int]:
    """Return one column for each gold layer, if the file has all of them and another."""
    sentences = gold.sentences if gold and len(columns) > 1 else []
    copies: list[int] = []
    for layer in zip(*(sentence.layers for sentence in sentences), strict=False):
        matches = (n for n, column in columns.items() if n not in copies and column == list(layer))
        if (number := next(matches, None)) is None:
            return []
        copies.append(number)
    return copies if len(copies) < len(columns) else []


def _have_common_entities(first: Column, second: Column) -> bool:
    left, right = _collect_entities(first), _collect_entities(second)
    return len(left & right) > _MAX_LAYER_OVERLAP * min(len(left), len(right))


def _collect_entities(column: Column) -> set[tuple[int, int, str]]:
    try:
        layer = TagLayer(column, "predicted")
    except ScoreError:
        return set()  # Scoring reports the invalid tag, with its line.
    names = sorted(layer.type_names)
    spans, _ = layer.decode_chunks({name: index for index, name in enumerate(names)})
    return {
        (start, stop, names[label].casefold()) for start, stop, label in spans.iterate_triples()
    }


def _format_numbers(numbers: Sequence[int]) -> str:
    return " and ".join(map(str, numbers))
