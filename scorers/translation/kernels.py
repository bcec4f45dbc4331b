"""Numba kernels for one hypothesis and one reference, both arrays of uint32 token ids."""

import math

import numpy as np

from _segbench_kernels import inline_kernel, kernel

# TER's search is defined by its limits. These are Tercom's, and sacrebleu's cap on the trials.
MAX_SHIFT_LENGTH = 10
MAX_SHIFT_DISTANCE = 50
MAX_TRIALS = 1000
BEAM = 25

_INFINITE_COST = 1 << 29
_ABSENT = -1
_HASH_FACTOR = 0x2545F4914F6CDD1D


@kernel
def count_matches(
    hypothesis: np.ndarray, reference: np.ndarray, matched: np.ndarray, counts: np.ndarray
) -> None:
    """Count the clipped n-gram matches against one reference.

    Occurrences are consumed from the left, so repeated calls with several references clip each
    n-gram at its maximum count in any of them.

    Args:
        hypothesis: The hypothesis's token ids.
        reference: The reference's token ids.
        matched: The n-grams matched so far, as (orders, hypothesis tokens). Updated in place.
        counts: The match counts, as (orders,). Updated in place.
    """
    size = 2
    while size < 3 * len(reference):
        size *= 2
    keys, remaining = np.empty(size, np.int64), np.empty(size, np.int32)
    # An n-gram's id is its slot, and its key is its last token and the id of its prefix.
    reference_ids = np.empty(len(reference), np.int64)
    hypothesis_ids = np.empty(len(hypothesis), np.int64)
    reference_ids[:] = hypothesis_ids[:] = 0
    for last in range(len(matched)):
        keys[:], remaining[:] = _ABSENT, 0
        for start in range(len(reference) - last):
            key = reference_ids[start] << 32 | reference[start + last]
            slot = reference_ids[start] = _find_slot(keys, key)
            keys[slot] = key
            remaining[slot] += 1
        for start in range(len(hypothesis) - last):
            if hypothesis_ids[start] != _ABSENT:
                slot = _find_slot(keys, hypothesis_ids[start] << 32 | hypothesis[start + last])
                hypothesis_ids[start] = _ABSENT if keys[slot] == _ABSENT else slot
                if remaining[slot] > 0 and not matched[last, start]:
                    matched[last, start] = True
                    counts[last] += 1
                remaining[slot] -= 1


@inline_kernel
def _find_slot(keys: np.ndarray, key: int) -> int:
    """Return the slot of `key` in an open-addressing hash table, or the empty slot for it."""
    mask = len(keys) - 1
    slot = key * _HASH_FACTOR >> 40 & mask
    while keys[slot] != key and keys[slot] != _ABSENT:
        slot = slot + 1 & mask
    return slot


@kernel
def count_ter_edits(hypothesis: np.ndarray, reference: np.ndarray) -> int:
    """Return TER's edits from `hypothesis` to `reference`: greedy shifts plus edit distance."""
    if not len(hypothesis) or not len(reference):
        return len(hypothesis) + len(reference)
    words = hypothesis.copy()
    band, costs = _allocate_cost_table(len(words), len(reference))
    trial_costs = costs.copy()
    shifts, trials = 0, 0
    while True:
        distance = _compute_distance(words, reference, band, costs, 0)
        best, trials = _find_best_shift(
            words, reference, band, costs, trial_costs, distance, trials
        )
        gain, length, start, target = best[0], best[1], -best[2], -best[3]
        if gain <= 0 or trials >= MAX_TRIALS:
            return shifts + distance
        _apply_shift(words.copy(), start, length, target, words)
        shifts += 1


@kernel
def _allocate_cost_table(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The table of edit distances, of which only a band along the diagonal is kept.

    Row `i` covers the columns from `band[i, 0]` up to `band[i, 1]`. The distance between the first
    `i` words and the first `j` of the reference is `costs[i, j - band[i, 0] + 1]`. The cells on
    either side keep an infinite cost, so that the next row can read them without a check.
    """
    slope = columns / rows
    beam = math.ceil(slope / 2 + BEAM) if slope / 2 > BEAM else BEAM
    band = np.empty((rows + 1, 2), np.int64)
    for i in range(rows + 1):
        diagonal = math.floor(i * slope)
        band[i, 0], band[i, 1] = max(diagonal - beam, 0), min(diagonal + beam, columns + 1)
    width = min(2 * beam + math.ceil(slope) + 1, columns + 1)
    costs = np.empty((rows + 1, width + 1), np.int32)
    costs[:] = _INFINITE_COST
    for j in range(width):
        costs[0, j + 1] = j
    return band, costs


@inline_kernel
def _compute_distance(
    words: np.ndarray, reference: np.ndarray, band: np.ndarray, costs: np.ndarray, valid_row: int
) -> int:
    """Return the banded edit distance. Recomputes the rows of `costs` after `valid_row`."""
    cost = _INFINITE_COST
    for i in range(valid_row + 1, len(words) + 1):
        low, word, cost = band[i, 0], words[i - 1], _INFINITE_COST
        above, row = costs[i - 1, low - band[i - 1, 0] :], costs[i, 1:]
        for index in range(band[i, 1] - low):
            replaced = above[index] + (word != reference[low + index - 1])
            row[index] = cost = min(min(replaced, above[index + 1] + 1), cost + 1)
    return cost


@kernel
def _align(
    words: np.ndarray, reference: np.ndarray, band: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Trace the cheapest path back, preferring to pair two words, then to drop one of `words`.

    Returns, for each prefix of the reference, the number of words that are aligned with it;
    and for each side, which of its words are wrong.
    """
    i, j = len(words), len(reference)
    aligned_counts = np.empty(j + 1, np.int64)
    wrong, missing = np.empty(i, np.bool_), np.empty(j, np.bool_)
    aligned_counts[:], wrong[:], missing[:] = 0, True, True
    while i and j:
        cost, above = costs[i, j - band[i, 0] + 1], j - band[i - 1, 0] + 1
        differ = words[i - 1] != reference[j - 1]
        if cost == costs[i - 1, above - 1] + differ:
            aligned_counts[j], wrong[i - 1], missing[j - 1] = i, differ, differ
            i, j = i - 1, j - 1
        elif cost == costs[i - 1, above] + 1:
            i -= 1
        else:
            aligned_counts[j] = i
            j -= 1
    return aligned_counts, wrong, missing


@kernel
def _find_best_shift(
    words: np.ndarray,
    reference: np.ndarray,
    band: np.ndarray,
    costs: np.ndarray,
    trial_costs: np.ndarray,
    distance: int,
    trials: int,
) -> tuple[tuple[int, int, int, int], int]:
    """Return the maximum (gain, length, -start, -target) of any shift, and the trial count.

    A phrase may move to its position in the reference, if both positions contain an error.
    """
    aligned_counts, wrong, missing = _align(words, reference, band, costs)
    best, shifted = (0, 0, 0, 0), words.copy()
    for start in range(len(words)):
        stop = min(start + MAX_SHIFT_DISTANCE + 1, len(reference))
        for position in range(max(start - MAX_SHIFT_DISTANCE, 0), stop):
            is_wrong = is_missing = False
            max_length = min(MAX_SHIFT_LENGTH, len(words) - start, len(reference) - position)
            for length in range(1, max_length + 1):
                if words[start + length - 1] != reference[position + length - 1]:
                    break
                is_wrong |= wrong[start + length - 1]
                is_missing |= missing[position + length - 1]
                if (
                    not (is_wrong and is_missing)
                    or start < aligned_counts[position + 1] <= start + length
                ):
                    continue
                for j in range(position, position + length + 1):
                    target = aligned_counts[j]
                    if j > position and target == aligned_counts[j - 1]:
                        continue
                    _apply_shift(words, start, length, target, shifted)
                    valid_row = min(start, target)
                    for index in range(costs.shape[1]):
                        trial_costs[valid_row, index] = costs[valid_row, index]
                    gain = distance - _compute_distance(
                        shifted, reference, band, trial_costs, valid_row
                    )
                    if (gain, length, -start, -target) > best:
                        best = gain, length, -start, -target
                    trials += 1
                if trials >= MAX_TRIALS:
                    return best, trials
    return best, trials


@inline_kernel
def _apply_shift(
    words: np.ndarray, start: int, length: int, target: int, shifted: np.ndarray
) -> None:
    """Write the words to `shifted`, with a phrase moved to stand before the word at `target`.

    A target inside the phrase, or just after it, is where the phrase will begin.
    """
    begin = target - length if target > start + length else min(target, len(words) - length)
    for index in range(len(words)):
        if begin <= index < begin + length:
            shifted[index] = words[start + index - begin]
        else:
            source = index if index < begin else index - length
            shifted[index] = words[source if source < start else source + length]
