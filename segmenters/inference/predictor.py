"""The predictor: a fitted model with its rules, from which every output form derives."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Protocol, Self

import numpy as np

from segmenters.errors import SegmenterError
from segmenters.inference import stages
from segmenters.inference.spans import join_spans
from segmenters.kernels.code_points import (
    CodePoints,
    Constraints,
    NormalizationTable,
    Spans,
    WordEnds,
    join_words,
    to_code_points,
)
from segmenters.kernels.decoder import Decoder
from segmenters.kernels.strings import build_word_lists
from segmenters.kernels.trie import Trie, build_trie
from segmenters.text.patterns import Matches
from segmenters.text.rules import Rules
from segmenters.text.validation import build_not_text_error
from segmenters.text.vocabulary import Vocabulary, join_lines

_NO_TRIE: Trie = np.empty((0, 4), np.int32)


class Model(Protocol):
    """What a predictor needs of a segmenter. `Segmenter` documents each member."""

    @property
    def batch_characters(self) -> int: ...
    @property
    def normalization_table(self) -> NormalizationTable: ...
    def require_fitted(self) -> None: ...
    def word_ends(self, code_points: CodePoints, constraints: Constraints) -> WordEnds: ...
    def get_decoder(self) -> Decoder | None: ...
    def get_vocabulary(self) -> Vocabulary | None: ...
    def normalize_text(self, text: str) -> str: ...


class Prediction(NamedTuple):
    """The arrays (n,) of one batch. `rule_constraints` lacks the user dictionary's."""

    text: CodePoints
    code_points: CodePoints
    rule_constraints: Constraints
    constraints: Constraints
    is_word_end: WordEnds


@dataclass(frozen=True, eq=False)
class Predictor:
    """Immutable, so threads share it without a lock. Its tables are built at first use.

    Attributes:
        model: The segmenter that decides the unconstrained boundaries.
        rules: The rules that constrain it.
        mode: Which tokens to give: `stages.WORDS`, `SEARCH`, `JIEBA_SEARCH` or `QUERY`.
        keeps_whitespace: Whether whitespace comes back as tokens, as in jieba.
    """

    model: Model
    rules: Rules
    mode: int = stages.WORDS
    keeps_whitespace: bool = False

    @cached_property
    def for_search(self) -> Self:
        """This predictor in search mode."""
        return replace(self, mode=stages.SEARCH)

    @cached_property
    def for_query(self) -> Self:
        """This predictor in query mode. It shares the search mode's trie."""
        predictor = replace(self, mode=stages.QUERY)
        vars(predictor)["_search_vocabulary"] = self.for_search._search_vocabulary
        return predictor

    @cached_property
    def cut(self) -> Callable[[str], list[str]]:
        """The function from a text to its tokens. If possible, it runs no Python code."""
        state = self._fused_state
        # A reference to `self` would be a cycle, and keep the tables until garbage collection.
        predictor = copy.copy(self)
        if state is None:
            return predictor._cut_in_batches
        fused = stages.bind_cut(state, predictor._cut_in_batches)
        if not self.rules.patterns.sources:
            return partial(fused, None)

        def cut_with_patterns(text: str) -> list[str]:
            is_short = isinstance(text, str) and len(text) <= stages.MAX_FUSED_LENGTH
            return fused(predictor._find_matches(text) if is_short else None, text)

        return cut_with_patterns

    def cut_many(self, texts: list[str]) -> list[list[str]]:
        """Return the tokens of each of `texts`, which go to the model together."""
        if self.keeps_whitespace and len(texts) > 1:  # The separator must not become a token.
            return list(map(self.cut, texts))
        text = "\n".join(texts)
        stops = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1) - 1
        return build_word_lists(text, self.find_spans(text), stops)

    def find_spans(self, text: str) -> Spans:
        """Return the start and stop of each token of `text`."""
        if type(text) is str and len(text) <= stages.MAX_FUSED_LENGTH:
            return self._find_batch_spans(text)
        parts, offset = [], 0
        for batch in self.split_batches(text):
            spans = self._find_batch_spans(batch)
            parts.append(spans + offset if offset else spans)
            offset += len(batch)
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty((0, 2), np.int64), *parts])

    def join_tokens(self, batch: str) -> CodePoints:
        """Return `batch` with one space between tokens, and no other whitespace but LF."""
        if self.mode != stages.WORDS:
            return join_spans(to_code_points(batch), self._find_batch_spans(batch))
        prediction = self.predict(batch)
        return join_words(prediction.text, prediction.constraints, prediction.is_word_end)

    def predict(self, batch: str) -> Prediction:
        """Apply the rules and the model to `batch`, which holds whole lines."""
        state, text = self._state, to_code_points(batch)
        matches = self._find_matches(batch)
        code_points, rule_constraints, constraints = stages.apply_rules(state, text, matches)
        is_word_end = np.array(self.model.word_ends(code_points, constraints), np.bool_)
        if is_word_end.shape != code_points.shape:
            raise SegmenterError(
                f"word_ends must return shape {code_points.shape}, got {is_word_end.shape}"
            )
        if self.rules.entries:
            stages.apply_user_dictionary(state, code_points, constraints, is_word_end)
        return Prediction(text, code_points, rule_constraints, constraints, is_word_end)

    def split_batches(self, text: str) -> Iterator[str]:
        """Split `text` after line feeds, into batches of about the model's batch size."""
        if not isinstance(text, str):
            raise build_not_text_error(text, "the text")
        _ = self._state  # An unusable model is an error for empty text too.
        return _split_lines(text, self.model.batch_characters)

    def _find_matches(self, text: str) -> Matches | None:
        patterns = self.rules.patterns
        return patterns.find_matches(text, self.model.normalize_text) if patterns.sources else None

    def _find_batch_spans(self, batch: str) -> Spans:
        if fused := self._fused_find_spans:
            return fused(to_code_points(batch), self._find_matches(batch))
        return stages.find_token_spans(self._state, *self.predict(batch))

    def _cut_in_batches(self, text: str) -> list[str]:
        return [word for batch in self.split_batches(text) for word in self.cut_many([batch])[0]]

    @cached_property
    def _fused_find_spans(self) -> Callable[[CodePoints, Matches | None], Spans] | None:
        return stages.bind_find_spans(self._fused_state) if self._fused_state else None

    @cached_property
    def _fused_state(self) -> stages.State | None:
        state, decoder = self._state, self.model.get_decoder()
        if decoder:
            stages.attach_decoder(state, decoder)
        return state if decoder else None

    @cached_property
    def _state(self) -> stages.State:
        model, rules = self.model, self.rules
        model.require_fitted()
        entries = rules.entries.keys() - rules.forced_entries.keys()
        known = (entries and model.get_vocabulary()) or Vocabulary.from_text("")
        # A frequency of 1 may only mean that the word is listed.
        frequencies = np.where(known.frequencies > 1, known.frequencies, 0)
        return stages.create_state(
            normalization_table=model.normalization_table[: None if rules.normalize else 0],
            forced_entries=self._build_trie(rules.forced_entries),
            entries=self._build_trie(entries),
            vocabulary=known.trie if entries else _NO_TRIE,
            frequencies=(frequencies / max(frequencies.sum(), 1)).astype(np.float32),
            search_vocabulary=_NO_TRIE if self.mode == stages.WORDS else self._search_vocabulary,
            mode=self.mode,
            keeps_whitespace=self.keeps_whitespace,
        )

    @cached_property
    def _search_vocabulary(self) -> Trie:
        if (vocabulary := self.model.get_vocabulary()) is None:
            raise SegmenterError("this segmenter has no vocabulary, so it has no search mode")
        if not self.rules.entries:
            return vocabulary.trie
        return build_trie(vocabulary.text + self._normalize_words(self.rules.entries))

    def _normalize_words(self, words: Iterable[str]) -> str:
        return self.model.normalize_text(join_lines(words))

    def _build_trie(self, words: Mapping[str, int] | set[str]) -> Trie:
        return build_trie(self._normalize_words(words)) if words else _NO_TRIE


def _split_lines(text: str, size: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        stop = text.find("\n", start + size) + 1 or len(text)
        yield text[start:stop]
        start = stop
