"""Seeded splits of sentences. Every split keeps the order of the file."""

import heapq
import random
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

_NO_LETTER = re.compile(r"\W+")


def split_indices(
    sentences: Sequence[str], held_out_fraction: float, sample_fraction: float, seed: str
) -> tuple[list[int], list[int], list[int]]:
    """Hold out random sentences. Duplicates are either all held out or all retained.

    Args:
        sentences: The sentences to split.
        held_out_fraction: The fraction of the sentences to hold out.
        sample_fraction: The fraction of the sentences to sample. A smaller sample is a subset of
            every larger one.
        seed: The random seed.

    Returns:
        The sorted indices of the sample's training sentences, of the sample's held-out sentences,
        and of all held-out sentences.
    """
    # Of this generator's methods, only random() is stable across Python versions.
    generator = random.Random(seed)
    key_by_sentence = {sentence: generator.random() for sentence in dict.fromkeys(sentences)}
    keys = [key_by_sentence[sentence] for sentence in sentences]
    total = len(sentences)
    order = sorted(range(total), key=keys.__getitem__)
    held_out_count = 0
    if held_out_fraction and total:
        threshold = keys[order[max(round(held_out_fraction * total), 1) - 1]]
        held_out_count = sum(key <= threshold for key in keys)
        if held_out_count == total:
            held_out_count = sum(key < threshold for key in keys)
    held_out, retained = order[:held_out_count], order[held_out_count:]
    sample_size = max(round(sample_fraction * total), 2 if held_out else 1)
    held_out_sample = held_out[: max(sample_size * held_out_count // max(total, 1), 1)]
    train = retained[: sample_size - len(held_out_sample)]
    return sorted(train), sorted(held_out_sample), sorted(held_out)


def assign_random_folds(sentences: Sequence[str], fold_count: int, seed: str) -> list[int]:
    """Return each sentence's fold index, with folds as equal in size as duplicates allow.

    Args:
        sentences: The sentences. Duplicates share a fold, even if their word boundaries,
            punctuation, width or case differ.
        fold_count: The number of folds.
        seed: The random seed.
    """
    keys = [_extract_letters(sentence) for sentence in sentences]
    counts, generator = Counter(keys), random.Random(seed)
    heap, fold_by_key = [(0, fold) for fold in range(fold_count)], {}
    for key in sorted(counts, key=lambda key: (-counts[key], generator.random())):
        size, fold_by_key[key] = heap[0]
        heapq.heapreplace(heap, (size + counts[key], fold_by_key[key]))
    return [fold_by_key[key] for key in keys]


def _extract_letters(sentence: str) -> str:
    return _NO_LETTER.sub("", unicodedata.normalize("NFKC", sentence.replace(" ", ""))).lower()
