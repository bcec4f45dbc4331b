"""Mention matching by head word and by dependencies, as in the CorefUD scorer."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import Any, Self

import numpy as np

from scorers.coreference.assignment import select_best_pairs
from scorers.errors import ScoreError

MAX_CANDIDATE_PAIRS = 1_000_000
"""Pairs of mentions with the same head or the same parent, in one document."""
_RELATION_WEIGHT = 10
_TIE_BREAK = 1e-9


class Mention(tuple[float, ...]):
    """A span with its head word. It compares equal to the plain tuple of its span.

    Args:
        span: The first and the last token index of each contiguous part.
        head: The token index of the head word.
        dependencies: For a zero mention, whose head is an empty node, that node's (parent,
            relation) pairs.
    """

    head: float | None
    dependencies: frozenset[tuple[Hashable, str]]

    def __new__(
        cls,
        span: Iterable[float],
        head: float | None = None,
        dependencies: Iterable[tuple[Hashable, str]] = (),
    ) -> Self:
        mention = super().__new__(cls, span)
        mention.head, mention.dependencies = head, frozenset(dependencies)
        return mention


def is_zero(mention: object) -> bool:
    """Return whether `mention` is a zero mention with dependencies."""
    return isinstance(mention, Mention) and bool(mention.dependencies)


def match_mentions(
    gold: Sequence[Any], predicted: Sequence[Any], *, by_head: bool
) -> dict[Any, Any]:
    """Match predicted mentions to gold mentions, one to one.

    Zero mentions match first, by their dependencies, because their positions may differ. Equal
    mentions match next.

    Args:
        gold: The gold mentions of a document.
        predicted: The predicted mentions of that document.
        by_head: Whether the remaining mentions match if they have the same head.

    Returns:
        The gold mention of each predicted mention that has a match.
    """
    matches = _match_by_weight(
        filter(is_zero, gold), filter(is_zero, predicted), _get_parents, _compare_dependencies
    )
    matched_gold = set(matches.values())
    unmatched = {mention: mention for mention in gold if mention not in matched_gold}
    for mention in predicted:
        is_equal = mention in unmatched and (not by_head or unmatched[mention].head == mention.head)
        if is_equal and mention not in matches:
            matches[mention] = unmatched.pop(mention)
    if by_head:
        remaining = [mention for mention in predicted if mention not in matches]
        matches |= _match_by_weight(
            unmatched, remaining, get_keys=lambda mention: [mention.head], weight=_compute_coverage
        )
    return matches


def _match_by_weight(
    gold: Iterable[Mention],
    predicted: Iterable[Mention],
    get_keys: Callable[[Mention], Collection[Hashable]],
    weight: Callable[[Mention, Mention], float],
) -> dict[Mention, Mention]:
    """Find the maximum-weight matching of mentions that share a key. Ties go to the earlier."""
    annotations = sorted(gold), sorted(predicted)
    candidates: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for axis, mentions in enumerate(annotations):
        for index, mention in enumerate(mentions):
            for key in get_keys(mention):
                candidates[key][axis].append(index)
    if sum(len(rows) * len(columns) for rows, columns in candidates.values()) > MAX_CANDIDATE_PAIRS:
        raise ScoreError(
            f"more than the limit of {MAX_CANDIDATE_PAIRS:,} pairs of mentions share a head"
        )
    weights = {
        (row, column): weight(annotations[0][row], annotations[1][column])
        + _TIE_BREAK
        * ((annotations[0][row] == annotations[1][column]) + 1 / (1 + first) / (1 + second))
        for rows, columns in candidates.values()
        for first, row in enumerate(rows)
        for second, column in enumerate(columns)
    }
    pairs = np.array(list(weights), np.intp).reshape(-1, 2)
    is_selected = select_best_pairs(pairs[:, 0], pairs[:, 1], np.array(list(weights.values())))
    return {
        annotations[1][column]: annotations[0][row] for row, column in pairs[is_selected].tolist()
    }


def _compute_coverage(gold: Mention, predicted: Mention) -> float:
    """Return the fraction of the gold mention's tokens that the predicted mention contains."""

    def count_overlap(first: Mention, second: Mention) -> float:
        return sum(
            max(min(first[a + 1], second[b + 1]) - max(first[a], second[b]) + 1, 0)
            for a in range(0, len(first), 2)
            for b in range(0, len(second), 2)
        )

    return count_overlap(gold, predicted) / count_overlap(gold, gold)


def _get_parents(mention: Mention) -> set[Hashable]:
    return {parent for parent, _ in mention.dependencies}


def _compare_dependencies(gold: Mention, predicted: Mention) -> float:
    def compute_f1(first: Collection[Hashable], second: Collection[Hashable]) -> float:
        return 2 * len(set(first) & set(second)) / (len(first) + len(second))

    relations = compute_f1(gold.dependencies, predicted.dependencies)
    return _RELATION_WEIGHT * relations + compute_f1(_get_parents(gold), _get_parents(predicted))
