"""Maximum-weight bipartite matching on a sparse graph."""

import itertools

import numpy as np
from numpy.typing import NDArray

from scorers.base import Floats

type Integers = NDArray[np.intp]
_PAIRS_PER_CALL = 1_000


def select_best_pairs(rows: Integers, columns: Integers, weights: Floats) -> NDArray[np.bool_]:
    """Select the one-to-one pairs with the maximum total weight.

    The solver takes quadratic time, so it receives only the undecided pairs, a few connected
    components at a time.

    Args:
        rows: The row index of each distinct pair.
        columns: The column index of each pair.
        weights: The positive weight of each pair.

    Returns:
        A mask of the selected pairs.
    """
    is_selected = np.zeros(len(weights), bool)
    undecided = np.arange(len(weights))
    while len(undecided):
        row, column, weight = rows[undecided], columns[undecided], weights[undecided]
        # A pair heavier than its best row and column alternatives together is always optimal.
        is_dominant = weight > _find_best_alternative(row, weight) + _find_best_alternative(
            column, weight
        )
        is_selected[undecided[is_dominant]] = True
        is_decided = _is_in_marked_group(row, is_dominant) | _is_in_marked_group(
            column, is_dominant
        )
        undecided = undecided[~is_decided]
        if is_decided.sum() < len(undecided) / 8:
            break
    for batch in _batch_components(rows[undecided], columns[undecided]) if len(undecided) else ():
        pairs = undecided[batch]
        is_selected[pairs] = _solve(rows[pairs], columns[pairs], weights[pairs])
    return is_selected


def _find_best_alternative(groups: Integers, weights: Floats) -> Floats:
    """Return the maximum other weight in each pair's group, or 0."""
    best, second = np.zeros((2, groups.max() + 1))
    np.maximum.at(best, groups, weights)
    is_best = weights == best[groups]
    np.maximum.at(second, groups[~is_best], weights[~is_best])
    is_unique = np.bincount(groups, is_best)[groups] == 1
    return np.where(is_best & is_unique, second[groups], best[groups])


def _is_in_marked_group(groups: Integers, marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.bincount(groups, marked)[groups] > 0


def _batch_components(rows: Integers, columns: Integers) -> list[Integers]:
    if len(rows) <= _PAIRS_PER_CALL:
        return [np.arange(len(rows))]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    column_nodes = columns + rows.max() + 1
    graph = coo_array(
        (np.ones(len(rows)), (rows, column_nodes)), shape=(column_nodes.max() + 1,) * 2
    )
    components = connected_components(graph, directed=False)[1][rows]
    order = np.argsort(components, kind="stable")
    sorted_components = components[order]
    edges = np.unique(
        np.r_[np.searchsorted(sorted_components, sorted_components[::_PAIRS_PER_CALL]), len(rows)]
    )
    return [order[start:stop] for start, stop in itertools.pairwise(edges)]


def _solve(rows: Integers, columns: Integers, weights: Floats) -> NDArray[np.bool_]:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows, columns = (np.unique(indices, return_inverse=True)[1] for indices in (rows, columns))
    if rows.max() > columns.max():
        rows, columns = columns, rows
    # Every row must be matched, so each gets a dummy column of weight 0.
    dummies = np.arange(rows.max() + 1)
    gains = np.concatenate([weights, np.zeros(len(dummies))])
    coordinates = np.concatenate([[rows, columns], [dummies, dummies + columns.max() + 1]], axis=1)
    costs = csr_array((weights.max() + 1 - gains, tuple(coordinates.astype(np.int32))))
    return min_weight_full_bipartite_matching(costs)[1][rows] == columns
