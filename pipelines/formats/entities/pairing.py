"""Pairs the sentences of a gold file with those of a prediction."""

from collections.abc import Sequence
from pathlib import Path

from pipelines.formats.entities.sentence import EntitySentence
from pipelines.messages.errors import InputError
from scorers.names import format_count


def pair_sentences(
    gold: Sequence[EntitySentence], predicted: Sequence[EntitySentence], gold_path: Path
) -> tuple[list[EntitySentence], list[EntitySentence], list[str]]:
    """Pair sentences by id, else by text, else by position, without the gold's skipped records.

    Args:
        gold: Sentences of the gold file.
        predicted: Sentences of the prediction, which may omit the gold's skipped records.
        gold_path: Path of the gold file.

    Returns:
        The gold sentences, the predicted sentences in the same order, and warnings for the user.
        The scorer reports a difference in their number or text.

    Raises:
        InputError: If every gold record is skipped.
    """
    scored = [sentence for sentence in gold if not sentence.is_skipped]
    if not scored:
        raise InputError(f"{gold_path} has no annotated records")
    notes = _report_skipped(gold, "are not scored")
    if len(predicted) == len(gold):
        paired = [other for s, other in zip(gold, predicted, strict=True) if not s.is_skipped]
    else:
        annotated = [sentence for sentence in predicted if not sentence.is_skipped]
        paired = annotated if len(annotated) == len(scored) != len(predicted) else list(predicted)
    for field in ("id", "text"):
        gold_keys, keys = ([getattr(s, field) for s in rows] for rows in (gold, scored))
        by_key = {getattr(sentence, field): sentence for sentence in predicted}
        are_unique = len(by_key) == len(predicted) and len(set(gold_keys)) == len(gold)
        if are_unique and None not in by_key and set(keys) <= by_key.keys() <= set(gold_keys):
            if keys != [getattr(sentence, field) for sentence in paired]:
                paired = [by_key[key] for key in keys]
                notes.append(f"{paired[0].path} has another order, so the records pair by {field}")
            break
    for sentence, other in zip(scored, paired, strict=False) if len(scored) == len(paired) else ():
        if sentence.entities is not None and other.entities is not None:
            sentence.text = other.text if sentence.text is None else sentence.text
            other.text = sentence.text if other.text is None else other.text
    return scored, paired, notes + _report_skipped(paired, "count as predicting no entities")


def _report_skipped(sentences: Sequence[EntitySentence], consequence: str) -> list[str]:
    skipped = [sentence for sentence in sentences if sentence.is_skipped]
    return [
        f"{first.path} has {format_count(len(skipped), 'skipped or rejected record')}, the first "
        f"on line {first.get_line_number()}; such records {consequence}"
        for first in skipped[:1]
    ]
