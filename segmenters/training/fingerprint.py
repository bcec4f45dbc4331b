"""Overlap between texts, measured exactly or estimated from a bottom-k MinHash sketch.

Texts are compared by the hashes of their shingles. Only letters and digits count, in any width
and case, so word boundaries, line breaks and punctuation have no effect. A shingle is an n-gram of
eight Chinese characters or 24 other letters, or a shorter one with punctuation or a line break on
both sides.
"""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import BMP_SIZE, WIDTH_NORMALIZATION, CodePoints, to_code_points
from segmenters.kernels.compiler import kernel
from segmenters.text.identifiers import find_identifiers

type Hashes = NDArray[np.uint32]
type Offsets = NDArray[np.int32]

# Stored fingerprints depend on these constants, and on the hash.
_SHINGLE_WIDTH, _FIRST_WIDE, _WIDE_WEIGHT = 24, 0x3400, 3
_IGNORED, _CLAUSE_BREAK, _SENTENCE_BREAK = 0, 1, 2
_SENTENCE_ENDS = "\n.!?;。｡…"
_POWERS = np.cumprod(np.r_[np.uint64(1), np.full(_SHINGLE_WIDTH, 0x9E3779B97F4A7C15, np.uint64)])
_MIXER, _SHIFT = np.uint64(0xD6E8FEB86659FD93), np.uint64(32)

_MAX_HASHES, _MAX_SAMPLING_RATE = 1 << 16, 1 / 8
_MIN_SAMPLES, _MIN_UNANIMOUS_SAMPLES = 20, 5
_HASH_BLOCK_SIZE, _SEARCH_BLOCK_SIZE = 1 << 16, 1 << 20


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """A sample of the shingle hashes of a training text, without its identifiers.

    It holds at most one shingle in eight, too few to reconstruct the text, in at most about 256 kB.

    Attributes:
        hashes: The sorted hashes below a threshold, and then that threshold.
    """

    hashes: Hashes

    @classmethod
    def of(
        cls, texts: Sequence[CodePoints], inherited: Iterable[Fingerprint | None] = ()
    ) -> Fingerprint:
        """Build the fingerprint of `texts`, merged with the `inherited` fingerprints."""
        others = [fingerprint for fingerprint in inherited if fingerprint]
        rate = min(_MAX_HASHES / max(sum(map(len, texts)), 1), _MAX_SAMPLING_RATE)
        limit = min([np.uint32(rate * 2**32), *(fingerprint.limit for fingerprint in others)])
        kept = [fingerprint.hashes[:-1][fingerprint.hashes[:-1] < limit] for fingerprint in others]
        for code_points in map(_remove_identifiers, texts):
            for start in range(0, len(code_points), _HASH_BLOCK_SIZE):
                hashes = _hash_text(code_points[start : start + _HASH_BLOCK_SIZE])
                kept.append(hashes[hashes < limit])
        return cls(np.unique(np.concatenate([*kept, [limit]])))

    @property
    def limit(self) -> np.uint32:
        """The threshold below which hashes are sampled."""
        return self.hashes.max(initial=0)

    def estimate_overlap(self, text: str) -> float | None:
        """Estimate the fraction of `text` that is in the training text; None if it is too short."""
        fractions = []
        for hashes, weights in _build_queries(_remove_identifiers(to_code_points(text))):
            # Copies of a line count as one sample.
            sampled = (hashes < self.limit) & (hashes != np.roll(hashes, 1))
            is_found = _is_member(hashes[sampled], self.hashes)
            if len(is_found) >= (
                _MIN_UNANIMOUS_SAMPLES if is_found.all() == is_found.any() else _MIN_SAMPLES
            ):
                fractions.append(float(np.average(is_found, weights=weights[sampled])))
        return max(fractions, default=None)

    def contains_sentence(self, sentence: str) -> bool | None:
        """Test whether `sentence` is in the training text; None if no shingle of it is sampled."""
        letters = _extract_letters(
            _remove_identifiers(to_code_points(sentence)), _build_letter_table()
        )
        hashes, _, _, is_full = _hash_shingles(*letters)
        sampled = hashes[is_full & (hashes < self.limit)]
        return bool(_is_member(sampled, self.hashes).mean() > 0.5) if len(sampled) else None


def compute_overlap(
    lines: Iterable[str], others: Iterable[str], normalize_text: Callable[[str], str] = str
) -> float:
    """Compute the fraction of one text that occurs in another.

    Args:
        lines: The text to look for.
        others: The lines to search, which are streamed.
        normalize_text: Applied to both texts.
    """
    queries = _build_queries(to_code_points(normalize_text("\n".join(lines))))
    searches = [(*view, np.zeros(len(view[0]), bool)) for view in queries if len(view[0])]
    for block in _join_blocks(others):
        sorted_hashes = np.sort(_hash_text(to_code_points(normalize_text(block))))
        # The block is looked up in the text, or each block would cost as much as all the text.
        for hashes, _, is_found in searches:
            indices = np.minimum(np.searchsorted(hashes, sorted_hashes), len(hashes) - 1)
            is_found[indices[hashes[indices] == sorted_hashes]] = True
    # Of equal hashes, only the first was marked.
    fractions = (
        np.average(is_found[np.searchsorted(hashes, hashes)], weights=weights)
        for hashes, weights, is_found in searches
    )
    return float(max(fractions, default=0.0))


def _join_blocks(lines: Iterable[str]) -> Iterator[str]:
    block, size = [], 0
    for line in lines:
        block.append(line)
        size += len(line)
        if size >= _SEARCH_BLOCK_SIZE:
            yield "\n".join(block)
            block, size = [], 0
    yield "\n".join(block)


def _remove_identifiers(code_points: CodePoints) -> CodePoints:
    """The hash of a short identifier could be inverted by brute force."""
    return code_points[~find_identifiers(code_points)]


def _hash_text(code_points: CodePoints) -> Hashes:
    return _hash_shingles(*_extract_letters(code_points, _build_letter_table()))[0]


def _build_queries(code_points: CodePoints) -> list[tuple[Hashes, NDArray[np.float64]]]:
    """Build two queries, each as sorted hashes and their weights.

    The first treats the text as one stream, so it ignores line breaks. The second has only the
    shingles inside sentences, so it ignores their order.
    """
    letters, breaks = _extract_letters(code_points, _build_letter_table())
    hashes, starts, stops, is_full = _hash_shingles(letters, breaks)
    edges = np.r_[0, np.flatnonzero(breaks == _SENTENCE_BREAK) + 1]
    sentences = np.searchsorted(edges, starts, "right") - 1
    first, last = edges[sentences], edges[sentences + 1]
    is_in_sentence = np.where(is_full, stops <= last, (starts == first) & (stops == last))
    weights = (last - first)[is_in_sentence] / np.bincount(sentences[is_in_sentence])[
        sentences[is_in_sentence]
    ]
    order = np.argsort(hashes[is_in_sentence])
    stream = np.sort(hashes[is_full])
    return [(stream, np.ones(len(stream))), (hashes[is_in_sentence][order], weights[order])]


def _is_member(hashes: Hashes, sorted_hashes: Hashes) -> NDArray[np.bool_]:
    return sorted_hashes.take(np.searchsorted(sorted_hashes, hashes), mode="clip") == hashes


@cache
def _build_letter_table() -> CodePoints:
    """Map each BMP code point to its canonical letter or its break type."""
    groups = np.array([unicodedata.category(chr(code))[0] for code in range(BMP_SIZE)])
    table = np.arange(BMP_SIZE, dtype=np.uint32)
    table[np.isin(groups, ["C", "Z"])] = _IGNORED
    table[np.isin(groups, ["P", "S"])] = _CLAUSE_BREAK
    table[to_code_points(_SENTENCE_ENDS)] = _SENTENCE_BREAK
    table[ord("A") : ord("Z") + 1] += ord("a") - ord("A")
    return table[WIDTH_NORMALIZATION]


@kernel
def _extract_letters(
    code_points: CodePoints, letter_table: CodePoints
) -> tuple[CodePoints, NDArray[np.uint8]]:
    """Return the letters (m,) and the strongest break after each. The last ends a sentence."""
    letters, breaks = (
        np.empty(len(code_points) + 1, np.uint32),
        np.zeros(len(code_points) + 1, np.uint8),
    )
    size = 0
    for code in code_points:
        letter = letter_table[code] if code < BMP_SIZE else code
        if letter > _SENTENCE_BREAK:
            size += 1
            letters[size] = letter
        else:
            breaks[size] = max(breaks[size], letter)
    breaks[size] = _SENTENCE_BREAK
    return letters[1 : size + 1], breaks[1 : size + 1]


@kernel
def _hash_shingles(
    letters: CodePoints, breaks: NDArray[np.uint8]
) -> tuple[Hashes, Offsets, Offsets, NDArray[np.bool_]]:
    """Return each shingle's hash, start and stop, and whether it has the full length."""
    capacity = len(letters) + _SHINGLE_WIDTH * np.count_nonzero(breaks)
    hashes, is_full = np.empty(capacity, np.uint32), np.empty(capacity, np.bool_)
    starts, stops = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
    prefixes = np.zeros(len(letters) + 1, np.uint64)
    size = short = weight = 0  # letters[short:stop] is the longest run that is not of full length.
    for stop in range(1, len(letters) + 1):
        prefixes[stop] = prefixes[stop - 1] * _POWERS[1] + letters[stop - 1]
        weight += _WIDE_WEIGHT if letters[stop - 1] >= _FIRST_WIDE else 1
        while weight >= _SHINGLE_WIDTH:
            weight -= _WIDE_WEIGHT if letters[short] >= _FIRST_WIDE else 1
            short += 1
        for start in range(max(short - 1, 0), stop if breaks[stop - 1] else short):
            if start < short or start == 0 or breaks[start - 1]:
                value = (prefixes[stop] - prefixes[start] * _POWERS[stop - start]) * _MIXER
                hashes[size] = (value ^ value >> _SHIFT) * _MIXER >> _SHIFT
                starts[size], stops[size], is_full[size] = start, stop, start < short
                size += 1
    return hashes[:size], starts[:size], stops[:size], is_full[:size]
