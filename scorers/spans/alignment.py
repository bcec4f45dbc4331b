"""Aligns the predicted text with the gold text, whatever their tokenization."""

import os
import unicodedata
from collections.abc import Sequence

import numpy as np

from scorers.errors import ScoreError
from scorers.names import format_count
from scorers.spans.labelled import Integers, LabelledSpans
from scorers.spans.text import LETTER, UNDERSCORE, IndexedText, remove_separators

_BY_TOKEN = LETTER + 1
_CONTEXT_LENGTH = 12


class MismatchError(ScoreError):
    """The gold and predicted texts differ at the sentence with index `item`."""

    def __init__(self, message: str, item: int) -> None:
        super().__init__(message, role="predicted", item=item)


class TextAlignment:
    """Projects offsets of either text onto the gold text.

    A sentence with the same tokenization in both is aligned token by token. Any other is aligned
    by its characters, ignoring whitespace, and underscores if necessary.

    Attributes:
        gold: The reference text.
        predicted: The text of the prediction.
        is_by_token: Whether every sentence is aligned token by token.
        notes: Warnings for the user.

    Raises:
        ScoreError: If the texts differ.
    """

    def __init__(self, gold: IndexedText, predicted: IndexedText) -> None:
        self.gold, self.predicted = gold, predicted
        self.notes: list[str] = []
        self._min_classes = self._align_sentences()
        self.is_by_token = bool((self._min_classes == _BY_TOKEN).all())
        if gold.tokens is not None and predicted.tokens is not None:
            self._check_spelling(gold.tokens, predicted.tokens)

    def project_spans(self, text: IndexedText, spans: LabelledSpans) -> LabelledSpans:
        """Project character `spans` of `text` onto the gold text, trimming their whitespace."""
        if text.sentences is None:
            return spans
        return LabelledSpans(*self._project_offsets(text, spans.starts, spans.stops), spans.labels)

    def project_tokens(self, text: IndexedText) -> tuple[Integers, Integers]:
        """Return the start and stop, in the gold text, of each token of `text`."""
        if self.is_by_token:
            return self.gold.token_starts, self.gold.token_stops
        starts, stops = self._project_offsets(text, text.token_starts, text.token_stops)
        source, target = (
            np.repeat(self._min_classes == _BY_TOKEN, np.diff(indexed.first_token_indices))
            for indexed in (text, self.gold)
        )
        starts[source] = self.gold.token_starts[target]
        stops[source] = self.gold.token_stops[target]
        return starts, stops

    def _project_offsets(
        self, text: IndexedText, starts: Integers, stops: Integers
    ) -> tuple[Integers, Integers]:
        def find_aligned_offsets(indexed: IndexedText) -> Integers:
            min_classes = np.repeat(self._min_classes, np.diff(indexed.sentence_offsets))
            return np.flatnonzero(indexed.character_classes >= min_classes)

        first, last = np.searchsorted(find_aligned_offsets(text), [starts, stops])
        target = find_aligned_offsets(self.gold)
        return np.append(target, 0)[first], np.append(0, target + 1)[last]

    def _align_sentences(self) -> Integers:
        """Return each sentence's lowest aligned character class, or `_BY_TOKEN`."""
        gold, predicted = self.gold, self.predicted
        common_count = min(len(gold), len(predicted))
        min_classes = np.full(common_count, _BY_TOKEN)
        counts = [np.diff(text.first_token_indices)[:common_count] for text in (gold, predicted)]
        pairs = list(zip(gold.sentences or (), predicted.sentences or (), strict=False))
        unaligned: Sequence[int] = range(len(pairs))
        allows_respelling = False
        if gold.is_tokenized and predicted.is_tokenized:
            unaligned = np.flatnonzero(counts[0] != counts[1]).tolist()
            allows_respelling = not unaligned
            if gold.tokens is not None and predicted.tokens is not None:
                rows = enumerate(zip(gold.tokens, predicted.tokens, strict=False))
                unaligned = [index for index, row in rows if not _have_same_lengths(*row)]
        totals = (
            f"there are {format_count(len(gold), 'gold sentence')} and {len(predicted)} predicted"
        )
        for index in unaligned:
            if pairs and (min_class := _find_min_class(*pairs[index])):
                min_classes[index] = min_class
            elif not allows_respelling:
                tags = (
                    f"{format_count(counts[0][index], 'gold tag')} and {counts[1][index]} predicted"
                )
                difference = _describe_difference(*pairs[index]) if pairs else tags
                suffix = f"; {totals}" * (len(gold) != len(predicted))
                raise MismatchError(f"sentence {index + 1} has {difference}{suffix}", index)
        if len(gold) != len(predicted):
            raise MismatchError(totals, common_count)
        return min_classes

    def _check_spelling(
        self, gold: Sequence[Sequence[str]], predicted: Sequence[Sequence[str]]
    ) -> None:
        """Some systems respell tokens. If most differ, the prediction is of another text."""
        changes = [
            (index, token_index, *pair)
            for index in np.flatnonzero(self._min_classes == _BY_TOKEN).tolist()
            if list(gold[index]) != list(predicted[index])
            for token_index, pair in enumerate(zip(gold[index], predicted[index], strict=True))
            if _normalize_spelling(pair[0]) != _normalize_spelling(pair[1])
        ]
        if not changes:
            return
        index, token_index, expected, actual = changes[0]
        example = f"sentence {index + 1} has {actual[:40]!r} where the gold has {expected[:40]!r}"
        if len(changes) > len(self.gold.token_starts) / 2:
            message = f"{example}; most tokens differ: check the file and its token column"
            raise ScoreError(message, role="predicted", item=index, token=token_index)
        count = format_count(len(changes), "token differs", "tokens differ")
        self.notes.append(f"{count} from the gold's; {example}")


def _have_same_lengths(gold: Sequence[str], predicted: Sequence[str]) -> bool:
    return list(gold) == list(predicted) or list(map(len, gold)) == list(map(len, predicted))


def _find_min_class(gold: str, predicted: str) -> int | None:
    if gold == predicted:
        return UNDERSCORE
    for min_class in (UNDERSCORE, LETTER):
        expected, actual = (remove_separators(text, min_class) for text in (gold, predicted))
        if len(expected) == len(actual) and expected.lower() == actual.lower():
            return min_class
    return None


def _normalize_spelling(token: str) -> str:
    return unicodedata.normalize("NFC", remove_separators(token, LETTER)).casefold()


def _describe_difference(gold: str, predicted: str) -> str:
    if _normalize_spelling(gold) == _normalize_spelling(predicted):
        return "different Unicode normalization forms; normalize both texts to NFC"
    texts = [remove_separators(text, LETTER) for text in (gold, predicted)]
    offset = len(os.path.commonprefix([text.lower() for text in texts]))  # noqa: RUF071
    expected, actual = (
        repr(text[offset : offset + _CONTEXT_LENGTH]) if text[offset:] else "no more text"
        for text in texts
    )
    return f"a different text: the prediction has {actual} where the gold has {expected}"
