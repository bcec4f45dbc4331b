"""New word discovery in raw text.

A logistic regression over n-gram statistics is trained on a model's own output. Its positive
examples are the n-grams that the model mostly keeps whole, and its negative ones those that it
always splits. An n-gram's logit then competes with the model's boundary logits at each occurrence.

That classifier rejects compounds if the model rarely keeps any whole, so these are scored by the
transition probability from their first word to their second.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from segmenters.adaptation.ngram_statistics import MIN_COUNT, Candidates, Floats, NgramStatistics
from segmenters.adaptation.soft_labels import Logits, SoftLabels
from segmenters.base import Segmenter
from segmenters.kernels.code_points import CodePoints, to_text
from segmenters.kernels.compiler import kernel
from segmenters.kernels.trie import (
    NO_NODE,
    NO_WORD,
    WORD,
    Trie,
    build_trie,
    find_child,
    find_root_child,
)
from segmenters.text.vocabulary import count_words, join_lines
from segmenters.training.privacy import MIN_RAW_COUNT
from segmenters.training.text import TrainingText

TERM_SCORE = 4.0
"""The minimum score of an entry of the user's word lists."""
_OUT_OF_DOMAIN_ERROR_RATE = 0.05
"""Below this expected boundary error rate, the text counts as in-domain and scores are shrunk."""
_LABEL_NOISE_BIAS = 0.5
"""Raises recall, because some negative examples are undiscovered words."""
_COMPOUND_LOGIT = 16.0
"""The boundary logit that a transition probability of 1 outweighs."""
_TRANSITION_SMOOTHING = 15
"""Added to the count of a compound's first word."""
_MIN_EXAMPLES, _MAX_EXAMPLES, _NEWTON_STEPS = 30, 100_000, 9
_CERTAIN_LOGIT = np.float32(9)
_NO_START = -1


@dataclass(frozen=True, eq=False)
class Discovery:
    """The result of `discover_words`.

    Attributes:
        model: The model whose labels were revised.
        scores: The positive logit of each normalized n-gram that looks like a word or a compound.
        labels: The model's labels, revised with these words.
        new_words: The count of each word from the classifier that the model does not know, spelled
            as in the raw text, the most probable first.
        strength: The factor, up to 1, on the scores when they compete with the model.
    """

    model: Segmenter
    scores: dict[str, float]
    labels: SoftLabels
    new_words: dict[str, int]
    strength: float

    def build_training_text(self, length: int) -> TrainingText:
        """Return about `length` characters of the revised labels, without the uncertain ones."""
        return self.labels.truncate(length).build_training_text(margin=self.strength)

    def build_lexicon(self) -> dict[str, int | None]:
        """Return a word list in which a higher score is a higher frequency."""
        return {word: round(4 ** min(score, 7)) for word, score in self.scores.items()}


def discover_words(
    model: Segmenter,
    lines: Sequence[str],
    *,
    terms: Collection[str] = (),
    normalize_text: Callable[[str], str] | None = None,
    min_count: int = MIN_COUNT,
    bias: float = _LABEL_NOISE_BIAS,
) -> Discovery:
    """Find the words of raw text that a model splits.

    Args:
        model: Any fitted segmenter.
        lines: The raw text.
        terms: Normalized strings that the user declares to be words.
        normalize_text: Applied before n-grams are counted. Default: the model's.
        min_count: N-grams with fewer occurrences are left out of `scores` and `new_words`.
        bias: Added to the classifier's logits.
    """
    labels = SoftLabels.from_model(model, lines, normalize_text or model.normalize_text)
    statistics, text = NgramStatistics(labels.code_points), to_text(labels.code_points)

    def score_ngrams(current: SoftLabels) -> dict[str, tuple[float, slice, int]]:
        candidates = statistics.extract_candidates(current.is_word_end)
        logits = _compute_word_logits(candidates) + bias
        is_kept = (logits > 0) & (2 * candidates.aligned_counts > candidates.counts)
        columns = logits, candidates.first_starts, candidates.lengths, candidates.counts
        rows = zip(*(column[is_kept].tolist() for column in columns), strict=True)
        return {
            text[start : start + length]: (logit, slice(start, start + length), count)
            for logit, start, length, count in rows
        }

    # The second pass sees the words that the first has joined, and no longer their parts.
    first_scores = {word: logit for word, (logit, *_) in score_ngrams(labels).items()}
    ngrams = score_ngrams(WordScores(_add_part_scores(first_scores)).revise_labels(labels))
    strength = min(labels.estimate_error_rate() / _OUT_OF_DOMAIN_ERROR_RATE, 1)
    combined = {word: logit for word, (logit, *_) in ngrams.items()}
    bigrams = statistics.count_word_bigrams(labels.is_word_end, MIN_RAW_COUNT)
    for span, count, first_count in bigrams:
        word, probability = text[span], count / (first_count + _TRANSITION_SMOOTHING)
        combined[word] = max(combined.get(word, 0), _COMPOUND_LOGIT * probability / (len(word) - 1))
    scaled = {word: score * strength for word, score in _add_part_scores(combined).items()}
    scaled |= {term: max(scaled.get(term, 0), TERM_SCORE) for term in terms}
    labels = WordScores(scaled).revise_labels(labels)
    scores = {word: logit for word, (logit, _, count) in ngrams.items() if count >= min_count}
    counts = count_words(labels.build_training_text().sentences())
    known = {*(model.known_words() or "").split(), *terms}
    unknown = [word for word in scores if word not in known and counts[word] >= MIN_COUNT]
    unknown.sort(key=lambda word: -scores[word] * math.log(counts[word]))
    original = join_lines(" ".join(lines).split())
    new_words = {original[ngrams[word][1]]: counts[word] for word in unknown}
    compounds = {word: score for word, score in combined.items() if counts[word] >= min_count}
    return Discovery(model, compounds | scores, labels, new_words, strength)


class WordScores:
    """Words that compete with a model's boundary logits.

    Args:
        scores: For each normalized word, the logit that it gains for each position inside it.
    """

    def __init__(self, scores: Mapping[str, float]) -> None:
        self._trie = build_trie(join_lines(scores))
        self._gains = np.array([score * (len(word) - 1) for word, score in scores.items()], float)

    def revise_labels(self, labels: SoftLabels) -> SoftLabels:
        """Return `labels` with the words whose scores outweigh the labels that they change."""
        logits = _revise_logits(labels.code_points, labels.logits, self._trie, self._gains)
        return SoftLabels(labels.code_points, logits)


@kernel
def _revise_logits(
    code_points: CodePoints, logits: Logits, trie: Trie, gains: NDArray[np.float64]
) -> Logits:
    """Select the best set of matches by dynamic programming. None is cut out of a longer word."""
    best, starts = np.zeros(len(code_points) + 1), np.full(len(code_points) + 1, _NO_START)
    for start in range(len(code_points)):
        if best[start] >= best[start + 1]:
            best[start + 1], starts[start + 1] = best[start], _NO_START
        # Before the first character, the index wraps round to the last LF.
        total, joins = best[start] + min(logits[start - 1], 0), False
        node, last = find_root_child(trie, code_points[start]), start
        while node != NO_NODE:
            if trie[node, WORD] != NO_WORD and (joins or min(logits[start - 1], logits[last]) > 0):
                gain = total + min(logits[last], 0) + gains[trie[node, WORD]]
                if gain > best[last + 1]:
                    best[last + 1], starts[last + 1] = gain, start
            total, joins = total - max(logits[last], 0), joins or logits[last] > 0
            last += 1
            node = find_child(trie, node, code_points[last])
    revised, stop = logits.copy(), len(code_points)
    while stop > 0:
        start = starts[stop]
        if start != _NO_START:
            revised[start:stop] = -_CERTAIN_LOGIT
            revised[start - 1] = revised[stop - 1] = _CERTAIN_LOGIT
        stop = stop - 1 if start == _NO_START else start
    return revised


def _add_part_scores(scores: Mapping[str, float]) -> dict[str, float]:
    """Add the gains of each word's two parts, so that it competes with the model, not with them."""
    gains: dict[str, float] = {}
    for word in sorted(scores, key=len):
        splits = range(1, len(word))
        part_gain = max(gains.get(word[:split], 0) + gains.get(word[split:], 0) for split in splits)
        gains[word] = scores[word] * len(splits) + part_gain
    return {word: gain / (len(word) - 1) for word, gain in gains.items()}


def _compute_word_logits(candidates: Candidates) -> Floats:
    """Classify the candidates. With too few examples, none is a word."""
    is_positive = 2 * candidates.word_counts > candidates.counts
    is_negative = candidates.word_counts == 0
    if min(is_positive.sum(), is_negative.sum()) < _MIN_EXAMPLES:
        return np.full(len(is_positive), -np.inf)
    features = candidates.features
    scaled = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-3)
    lengths = np.minimum(candidates.lengths, 4)[:, None] == np.arange(2, 5)
    # Squares, and interactions with the frequency and the length.
    products = 0.3 * scaled * scaled, 0.5 * scaled * scaled[:, :1], scaled * ~lengths[:, :1]
    inputs = np.concatenate([scaled, *products, lengths], axis=1)
    examples = np.flatnonzero(is_positive | is_negative)
    examples = examples[:: len(examples) // _MAX_EXAMPLES + 1]
    return inputs @ _fit_logistic_regression(inputs[examples].astype(float), is_positive[examples])


def _fit_logistic_regression(inputs: Floats, labels: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Find the MAP weights under a standard normal prior, by Newton's method."""
    weights = np.zeros(inputs.shape[1])
    for _ in range(_NEWTON_STEPS):
        predicted = (1 + np.tanh(inputs @ weights / 2)) / 2
        hessian = (inputs.T * (predicted * (1 - predicted))) @ inputs + np.eye(len(weights))
        weights -= np.linalg.solve(hessian, inputs.T @ (predicted - labels) + weights)
    return weights.astype(np.float32)
