"""Scores a segmented file against gold."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

from pipelines.formats.words.reader import Format, read_segmented
from pipelines.messages.errors import InputError
from scorers.base import Score, Scorer
from scorers.errors import ScoreError
from scorers.words import WordScorer

_log = logging.getLogger(__name__)
SENTENCE_HINT = ". Each sentence counts as one line"


@dataclass(kw_only=True)
class SegmentedFile:
    """A file or directory of segmented text. The fields are the arguments of `read_segmented`."""

    path: str
    format: Format | None = None
    encoding: str = "utf-8"
    separator: str | None = None
    joiner: str | None = None
    key: str | None = None

    def read_sentences(self, *, gold: bool = False) -> list[str]:
        """Read the sentences, with the stricter checks of gold text if `gold`."""
        return read_segmented(
            self.path,
            self.format,
            self.encoding,
            gold,
            separator=self.separator,
            joiner=self.joiner,
            key=self.key,
        )


def score_words(scorer: WordScorer, gold: SegmentedFile, predicted: SegmentedFile) -> Score:
    """Score the file `predicted` against `gold` with `scorer`, and log the warnings."""
    sentences = gold.read_sentences(gold=True), predicted.read_sentences()
    hint = "" if {gold.format, predicted.format} <= {None, "plain"} else SENTENCE_HINT
    paths = gold.path, predicted.path
    return score_sentences(scorer, sentences, paths, lambda: hint + _suggest_option(*sentences))


def score_sentences(
    scorer: Scorer, sentences: tuple[Any, Any], paths: tuple[str, str], get_hint: Callable[[], str]
) -> Score:
    """Score sentences that were read from files, and log the warnings.

    Args:
        scorer: A scorer of words or of tagged words.
        sentences: The gold and the predicted sentences.
        paths: The gold and the predicted file.
        get_hint: Returns the text to append to an error in the prediction.

    Raises:
        InputError: If the scorer rejects the sentences.
    """
    gold_path, predicted_path = paths
    try:
        score = scorer.score(*sentences)
    except ScoreError as error:
        if error.role == "gold":
            raise InputError(f"{gold_path}: {error}") from None
        raise InputError(f"{predicted_path} against {gold_path}: {error}{get_hint()}") from None
    for note in score.details.get("notes", ()):
        _log.warning("%s: %s", predicted_path, note)
    return score


def _suggest_option(gold: list[str], predicted: list[str]) -> str:
    """Suggest a fix if the texts differ only in a separator, a joiner or normalization."""
    texts = ["".join(sentences).replace(" ", "") for sentences in (gold, predicted)]
    for character, setting in (("_", "joiner"), ("|", "separator"), ("/", "separator")):
        if texts[0].replace(character, "") == texts[1].replace(character, ""):
            return f". The texts differ only in {character}, so try --{setting} '{character}'"
    if normalize("NFC", texts[0]) == normalize("NFC", texts[1]):
        return ". The texts differ only in Unicode normalization, so convert both to NFC"
    return ""
