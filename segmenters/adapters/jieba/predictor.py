"""A model's predictor with one state of a jieba dictionary."""

import re
from bisect import bisect
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from segmenters.adapters.jieba.dictionary import JiebaDictionary
from segmenters.adapters.jieba.full_mode import find_full_mode_spans
from segmenters.base import Segmenter
from segmenters.errors import SegmenterError
from segmenters.inference.predictor import Predictor
from segmenters.inference.search import find_search_spans
from segmenters.inference.stages import JIEBA_SEARCH
from segmenters.kernels.code_points import Spans, to_code_points, to_text
from segmenters.kernels.trie import Trie, build_trie
from segmenters.text.rules import Rules
from segmenters.text.vocabulary import join_lines

_LEFT_CONTEXT_LENGTH, _RIGHT_CONTEXT_LENGTH = 4, 10
"""The characters around an ambiguous span that take part in resolving it."""


class JiebaPredictor:
    """Immutable, so a change of the dictionary never affects a cut that has begun.

    Added words are first forced. A text that contains one is segmented again for a baseline, and
    jieba's frequencies decide wherever the two results differ. The baseline has the words that
    were added without a frequency as an ordinary user dictionary, and lacks the others.

    Args:
        model: A fitted segmenter.
        dictionary: The added, deleted and split words. It must not change afterwards.
        is_default_model: If true, full mode gives the words of `dictionary`, not the model's.

    Attributes:
        cut: A function from a text to its words and whitespace.
    """

    def __init__(
        self, model: Segmenter, dictionary: JiebaDictionary, is_default_model: bool
    ) -> None:
        self._model, self._dictionary, self._is_default_model = model, dictionary, is_default_model
        self._deleted = {word for word, frequency in dictionary.entries.items() if frequency == 0}
        self._removed = self._deleted | dictionary.splits.keys()
        added = Rules.from_parameters(
            normalize=model.normalize,
            user_dictionary=[word for word in dictionary.entries if word not in self._removed],
            force_user_dictionary=False,
            keep_whole=(),
        ).entries
        rules = model.get_predictor().rules
        own = {word: count for word, count in rules.entries.items() if word not in self._removed}
        unweighted = own | {word: 1 for word in added if dictionary.entries.get(word) is None}
        forced = unweighted if model.force_user_dictionary else {}
        rules = replace(rules, entries=unweighted, forced_entries=forced)
        self._baseline = Predictor(model, rules, keeps_whitespace=True)
        rules = replace(rules, entries={**own, **added}, forced_entries={**forced, **added})
        self._forced = replace(self._baseline, rules=rules)
        self._search = replace(self._forced, mode=JIEBA_SEARCH)
        normalized = model.normalize_text(join_lines(added))
        self._added = {*added, *normalized.split()}
        self._find_variant = _compile_variant_finder(model, normalized)
        self.cut = self._cut_with_changes if dictionary.entries else self._forced.cut

    def cut_for_search(self, text: str) -> list[str]:
        """Return the tokens of `cut` for `text`, each after the short words inside it."""
        tokens = self._search.cut(text)
        if self._dictionary.entries and (
            self._may_contain_added(text, tokens) or not self._removed.isdisjoint(tokens)
        ):
            return [text[start:stop] for start, stop in self.find_search_spans(text).tolist()]
        return tokens

    def find_search_spans(self, text: str) -> Spans:
        """Return the start and stop of each token of `cut_for_search` in `text`."""
        if not self._dictionary.entries or not text:
            return self._search.find_spans(text)
        words, prediction = np.array(compute_spans(self.cut(text))), self._forced.predict(text)
        return find_search_spans(
            self._model_trie, prediction.code_points, prediction.rule_constraints, words, True
        )

    def cut_all(self, text: str) -> list[str]:
        """Return the tokens of jieba's full mode for `text`."""
        original = code_points = to_code_points(text)
        trie = self._dictionary_trie if self._is_default_model else self._model_trie
        if not self._is_default_model:
            code_points = to_code_points(self._model.normalize_text(text))
        spans = find_full_mode_spans(trie, original, code_points)
        return [text[start:stop] for start, stop in spans.tolist()]

    def _may_contain_added(self, text: str, tokens: list[str]) -> bool:
        return not self._added.isdisjoint(tokens) or bool(self._find_variant(text))

    def _cut_with_changes(self, text: str) -> list[str]:
        words = self._forced.cut(text)
        if self._may_contain_added(text, words) and (baseline := self._baseline.cut(text)) != words:
            words = self._merge_segmentations(text, words, baseline)
        if self._removed.isdisjoint(words):
            return words
        return [segment for word in words for segment in self._split_word(word)]

    def _merge_segmentations(self, text: str, forced: list[str], baseline: list[str]) -> list[str]:
        """Choose between the two results wherever a forced word splits a word of `baseline`."""
        forced_offsets, baseline_offsets = _compute_offsets(forced), _compute_offsets(baseline)
        if forced_offsets <= baseline_offsets:
            return forced
        offsets, entries = set(forced_offsets), set()
        common = sorted(forced_offsets & baseline_offsets)
        for index in {bisect(common, offset) for offset in forced_offsets - baseline_offsets}:
            start, stop = common[index - 1], common[index]
            splits = forced_offsets.intersection(range(start + 1, stop))
            probable = self._find_probable_entries(text, start, stop)
            if probable.isdisjoint(pairwise([start, *sorted(splits), stop])):
                offsets -= splits
                offsets |= baseline_offsets.intersection(range(start, stop))
            entries |= probable
        for start, stop in sorted(entries):  # A forced word may have hidden one that it overlaps.
            offsets.difference_update(range(start, stop))
            offsets |= {start, stop}
        return [text[start:stop] for start, stop in pairwise(sorted(offsets))]

    def _find_probable_entries(self, text: str, start: int, stop: int) -> set[tuple[int, int]]:
        """Find the spans of the added words that jieba would choose, and that overlap this span."""
        normalize, first = self._model.normalize_text, max(start - _LEFT_CONTEXT_LENGTH, 0)
        context = text[first : stop + _RIGHT_CONTEXT_LENGTH]
        path = compute_spans(self._dictionary.find_best_path(context, normalize), first)
        overlapping = ((i, j) for i, j in path if i < stop and j > start)
        return {(i, j) for i, j in overlapping if normalize(text[i:j]) in self._added}

    def _split_word(self, word: str) -> Iterable[str]:
        if word not in self._removed:
            return (word,)
        segments = self._dictionary.splits.get(word)
        return segments or self._dictionary.find_best_path(word, self._model.normalize_text)

    @cached_property
    def _model_trie(self) -> Trie:
        if (vocabulary := self._model.get_vocabulary()) is None:
            raise SegmenterError("this segmenter has no vocabulary for search mode or cut_all")
        return self._build_trie(vocabulary, self._model.normalize_text)

    @cached_property
    def _dictionary_trie(self) -> Trie:
        return self._build_trie(self._dictionary.main_frequencies, str)

    def _build_trie(self, words: Iterable[str], normalize: Callable[[str], str]) -> Trie:
        deleted = set(normalize(join_lines(self._deleted)).split())
        entries = normalize(join_lines(self._forced.rules.entries))
        return build_trie(join_lines(word for word in words if word not in deleted) + entries)


def compute_spans(tokens: Iterable[str], offset: int = 0) -> list[tuple[int, int]]:
    """Compute the start and stop of consecutive `tokens`, the first of which is at `offset`."""
    return list(pairwise(accumulate(map(len, tokens), initial=offset)))


def _compute_offsets(tokens: list[str]) -> set[int]:
    return set(accumulate(map(len, tokens), initial=0))


def _compile_variant_finder(model: Segmenter, words: str) -> Callable[[str], object]:
    """Build a search for the other characters that `model` normalizes to those of `words`."""
    table = model.normalization_table
    is_variant = np.isin(table, to_code_points(words)) & (table != np.arange(len(table)))
    variants = to_text(np.flatnonzero(is_variant & model.normalize).astype(np.uint32))
    return re.compile(f"[{re.escape(variants)}]" if variants else r"\A(?!)").search
