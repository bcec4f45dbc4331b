"""Produces a segmenter's predictions: training, cross-validation, inference and leak checks."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pipelines.corpora.splits import Split, Splits
from pipelines.messages.errors import InputError
from pipelines.runs.evaluation import Dataset
from pipelines.tasks.segmentation.inference import measure_inference, predict_sentences
from pipelines.tasks.segmentation.leak_detection import LEAK_OVERLAP, LeakDetector
from pipelines.tasks.segmentation.training import LabelledSplits, Trainer

if TYPE_CHECKING:
    from segmenters.base import Segmenter

_PRETRAINED_OOV_NOTE = "OOV refers to the corpus's training words, not to a pretrained model's."


@dataclass
class Prediction:
    """A system's output and its provenance.

    Attributes:
        sentences: The predicted sentences, with words separated by spaces.
        resources: What the system used beyond the training split.
        training_splits: The labelled text and word lists that it was trained on.
        raw_datasets: The unsegmented text that it was trained on.
        metadata: Entries of the run's metadata.
        costs: Time, memory and size.
        notes: Observations to report with the scores.
        leaks: Observations that exclude the run from rankings.
    """

    sentences: list[str] = field(default_factory=list)
    resources: list[str] = field(default_factory=list)
    training_splits: LabelledSplits = field(default_factory=list)
    raw_datasets: list[Dataset] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    costs: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    leaks: list[str] = field(default_factory=list)


def train_and_predict(
    trainer: Trainer,
    model: Segmenter,
    training: Splits,
    scored: Split,
    *,
    scores_dev: bool = False,
) -> Prediction:
    """Fit a model unless it is pretrained, save it in the workspace, and segment the scored text.

    Args:
        trainer: Fits the model, and one more for each fold of `training`.
        model: The model that `trainer.system` built.
        training: The training corpus.
        scored: The scored sentences.
        scores_dev: Whether `scored` is a dev split, which may also be used for early stopping.
    """
    from segmenters.training.fingerprint import compute_overlap

    compute_overlap([], [])  # Initializes numba and shared tables outside the measurements.
    prediction, detector, is_pretrained = Prediction(), LeakDetector(scored), model.fitted
    if is_pretrained:
        prediction.resources.append("its own training data")
        prediction.notes += [_PRETRAINED_OOV_NOTE] * bool(training.vocabulary)
    _record_raw_text(trainer, scored, prediction)
    result, labelled = trainer.fit_system(model, training)
    prediction.sentences, costs = measure_inference(trainer, result.model, scored)
    model = trainer.get_segmenter(result.model)
    use_fingerprint = is_pretrained or bool(trainer.system.get_source_models())
    if training.folds and labelled:
        prediction.sentences = _cross_validate(trainer, training, detector, use_fingerprint)
    else:
        texts = [split for role, split in labelled if not (scores_dev and role == "dev")]
        overlap = detector.measure_overlap(model, scored, texts, use_fingerprint=use_fingerprint)
        detector.check_overlap(overlap)
    official_words = trainer.system.get_official_words(training)
    dictionaries = trainer.list_dictionaries(result.model)
    if official_words:  # That list defines the vocabulary.
        dictionaries.pop("dictionary", None)
    detector.check_dictionaries(model, dictionaries, training)
    if labelled and not training.folds:
        detector.check_training_vocabulary(training.whole_train)
    prediction.training_splits = labelled + ([("train", official_words)] if official_words else [])
    prediction.resources += result.model.resources
    prediction.resources += ["a user dictionary"] * bool(model.user_dictionary)
    prediction.costs = {**result.costs, **costs}
    prediction.notes += detector.notes
    prediction.leaks = detector.leaks
    prediction.metadata |= {
        "track": result.model.track,
        "reused_model": result.is_cached,
        "parallel": trainer.workspace.parallel or result.was_parallel,
        "memory_scope": "inference",
    }
    if detector.dictionary_coverage:
        prediction.metadata["dictionary_oov_coverage"] = max(detector.dictionary_coverage.values())
    return prediction


def _record_raw_text(trainer: Trainer, scored: Split, prediction: Prediction) -> None:
    from segmenters.training.fingerprint import compute_overlap

    if (raw := trainer.raw) is None:
        return
    character_count = sum(len(word) for line in raw for word in line.split())
    if not character_count:
        raise InputError(f"{raw} contains no text")
    contains_scored = compute_overlap(scored, raw) > LEAK_OVERLAP
    prediction.metadata |= {"raw_characters": character_count, "raw_holds_scored": contains_scored}
    prediction.raw_datasets.append(Dataset("raw", raw.paths[0].stem, str(raw), trainer.raw_digest))
    prediction.resources.append("raw text")
    if contains_scored:
        prediction.notes.append("The raw text contains the scored text, without word boundaries.")


def _cross_validate(
    trainer: Trainer, training: Splits, detector: LeakDetector, use_fingerprint: bool
) -> list[str]:
    """Segment each sentence with its fold's model, and check the folds' total overlap."""
    from segmenters.training.progress import show_progress

    predictions: dict[str, str] = {}
    overlap_length = 0.0
    for fold in show_progress(training.folds, "folds"):
        result, labelled = trainer.fit_system(trainer.system.build(fold), fold, is_fold=True)
        sentences = predict_sentences(trainer, result.model, fold.scored)
        predictions.update(zip(fold.scored, sentences, strict=True))
        texts = [split for _, split in labelled]
        overlap = detector.measure_overlap(
            trainer.get_segmenter(result.model), fold.scored, texts, use_fingerprint=use_fingerprint
        )
        overlap_length += overlap * sum(map(len, fold.scored))
    detector.check_overlap(overlap_length / sum(map(len, training.scored)))
    return [predictions[sentence] for sentence in training.scored]
