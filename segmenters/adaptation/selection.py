"""Model selection: one cross-validation over the adaptation strategies."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from segmenters.adaptation.history import (
    AdaptationHistory,
    encode_redacted_bigrams,
    find_seen_lines,
    get_history,
)
from segmenters.adaptation.sample import MAX_CHARACTERS, RawSample
from segmenters.adaptation.soft_labels import SoftLabels
from segmenters.adaptation.strategies import (
    BASE,
    DISTILLATION,
    SELF_TRAINING,
    STACKING,
    STRATEGIES,
    SUPERVISED,
    AdaptationData,
)
from segmenters.adaptation.teacher import create_progress_bar, label_with_teacher, needs_labels
from segmenters.adaptation.word_discovery import discover_words
from segmenters.linear.model import TrainedModel
from segmenters.training.folds import iterate_splits
from segmenters.training.privacy import MIN_RAW_COUNT, drop_identifiers
from segmenters.training.progress import show_progress
from segmenters.training.text import TrainingText

log = logging.getLogger(__name__)

_MIN_Z_SCORES = {SELF_TRAINING: -0.5, STACKING: 1, SUPERVISED: 1, DISTILLATION: -1}
"""What a strategy needs against the best one before it. A few labels are weak evidence, both for a
strategy that learns from them and against one that needs none. Distillation may trail, since its
folds have only part of the raw text."""
_LATER_ROUND_Z_SCORE, _MIN_LATER_ROUND_SENTENCES = -2, 30
"""Once labels have proved useful, further ones are learned unless they clearly do harm."""
_FOLD_COUNT, _FOLD_COUNT_WITH_TEACHER, _MAX_HELD_OUT_CHARACTERS = 5, 3, 50_000
_FOLD_RAW_CHARACTERS, _MAX_TEACHER_CHARACTERS = 100_000, 800_000

type Split = tuple[list[TrainingText], TrainingText]


@dataclass(frozen=True)
class Adaptation:
    """The report of an adaptation.

    Attributes:
        route: The chosen strategy: `base model`, `new words`, `base model and labels`,
            `labels alone` or `teacher`.
        sample: The raw text that was used, if any.
        new_words: The discovered words with their counts, the most probable first.
        taught_characters: The number of characters that a teacher labelled for the model.
        seen_count: The number of labelled sentences that the base or the teacher had trained on.
        held_out: The sentences of the cross-validation, which are none of those.
        predictions: For each strategy, its segmentation of `held_out`.
    """

    route: str
    sample: RawSample | None
    new_words: dict[str, int]
    taught_characters: int
    seen_count: int
    held_out: list[str]
    predictions: dict[str, list[str]]


def select_model(data: AdaptationData) -> tuple[TrainedModel, Adaptation, AdaptationHistory]:
    """Cross-validate the strategies that `data` allows, and train the best on all of it."""
    data = _add_discovery(data, MAX_CHARACTERS)
    names = _list_strategies(data)
    splits, seen_count, is_unbiased = _plan_splits(data) if len(names) > 1 else ([], 0, True)
    gold = TrainingText.joined([held_out for _, held_out in splits])
    predictions: dict[str, list[str]] = {name: [] for name in names}
    label_free = {BASE, SELF_TRAINING} if data.base else set()
    train_once = cache(lambda name: STRATEGIES[name](data))
    fold_labels: list[SoftLabels] = []
    teacher_size = 0
    if data.teacher and data.sample:
        teacher_size = sum(map(len, data.sample.take_passages(_MAX_TEACHER_CHARACTERS)))
    fold_size = min(teacher_size, _FOLD_RAW_CHARACTERS)
    with create_progress_bar(teacher_size + len(splits) * fold_size) as bar:
        for texts, held_out in show_progress(splits, "cross-validating", unit="fold"):
            fold = replace(data, texts=texts)
            fold = fold if data.base else _add_discovery(fold, _FOLD_RAW_CHARACTERS)
            fold = _add_teacher_labels(fold, _FOLD_RAW_CHARACTERS, bar.update)
            fold_labels += fold.teacher_labels[1:] if fold.teacher_labels else ()
            for name in names:
                model = train_once(name) if name in label_free else STRATEGIES[name](fold)
                words = data.wrap_model(model).segment(held_out.split_lines())
                predictions[name] += map(" ".join, words)
        best = _choose_strategy(data, gold, predictions)
        if best == DISTILLATION:
            data = _add_teacher_labels(data, _MAX_TEACHER_CHARACTERS, bar.update, fold_labels)
    model, learns_labels = train_once(best), bool(data.texts) and best not in label_free
    if data.texts and not learns_labels:
        log.warning("The labelled text is not used: it gave no significant gain over the base.")
    if data.terms and best == BASE:
        log.warning("The dictionary is not used: it lowered the cross-validated F1.")
    adaptation = Adaptation(
        route=best,
        sample=data.sample,
        new_words=data.discovery.new_words if data.discovery else {},
        taught_characters=teacher_size * (best == DISTILLATION),
        seen_count=seen_count,
        held_out=gold.sentences() * is_unbiased,
        predictions={name: lines * is_unbiased for name, lines in predictions.items()},
    )
    return model, adaptation, _build_history(data, model, learns_labels=learns_labels)


def compute_paired_z_score(
    gold: TrainingText, candidate: Sequence[str], baseline: Sequence[str]
) -> float:
    """Compare the per-sentence word errors of `candidate` and `baseline`.

    Args:
        gold: The reference, which may be partly labelled.
        candidate: Predictions for its lines, with words separated by spaces.
        baseline: Predictions to compare `candidate` with.

    Returns:
        The reduction in errors divided by its standard error; positive if `candidate` is better.
    """
    candidate_errors, baseline_errors = (
        gold.count_word_errors(TrainingText.of(lines).ends)[0] for lines in (candidate, baseline)
    )
    gains = baseline_errors - candidate_errors
    return float(gains.sum() / max(math.sqrt(gains @ gains), 1))


def _list_strategies(data: AdaptationData) -> list[str]:
    """List the applicable strategies, in the order in which they must beat each other."""
    is_applicable: dict[str, object]
    if data.base:
        is_applicable = {BASE: True, SELF_TRAINING: data.can_self_train or data.terms}
        is_applicable |= {STACKING: data.texts, SUPERVISED: data.texts}
    else:
        is_applicable = {SUPERVISED: data.texts, SELF_TRAINING: data.discovery}
    return [name for name, value in (is_applicable | {DISTILLATION: data.teacher}).items() if value]


def _plan_splits(data: AdaptationData) -> tuple[list[Split], int, bool]:
    """Return the splits, the number of seen lines, and whether none of those is held out."""
    if not data.texts:
        return [], 0, True
    text = TrainingText.joined(data.texts)
    is_seen = np.zeros(text.line_count, bool)
    for role, model in (("base model", data.base), ("teacher", data.teacher)):
        if model and model.fitted and (mask := find_seen_lines(model, text)).any():
            log.info(f"The {role} has trained on {mask.sum():,} of the labelled sentences.")
            is_seen |= mask

    def take_splits(is_eligible: np.ndarray | None) -> list[Split]:
        fold_count, splits = _FOLD_COUNT_WITH_TEACHER if data.teacher else _FOLD_COUNT, []
        for split in iterate_splits(data.texts, fold_count, is_eligible):
            splits.append(split)
            if sum(len(held_out) for _, held_out in splits) > _MAX_HELD_OUT_CHARACTERS:
                break
        return splits

    if (splits := take_splits(~is_seen)) or data.earlier_rounds:
        return splits, int(is_seen.sum()), True
    # The labels may follow another standard than the base learned on the same text. A strategy
    # that beats the base despite its advantage is better, but the scores are not reported.
    return take_splits(None), int(is_seen.sum()), False


def _choose_strategy(
    data: AdaptationData, gold: TrainingText, predictions: dict[str, list[str]]
) -> str:
    has_new_labels = gold.line_count >= _MIN_LATER_ROUND_SENTENCES
    is_later_round = get_history(data.base).has_learned_labels and has_new_labels
    best, *others = predictions
    for name in others:
        threshold = _MIN_Z_SCORES[name]
        if best in (BASE, SELF_TRAINING):
            if name == STACKING and (data.earlier_rounds or is_later_round):
                threshold = _LATER_ROUND_Z_SCORE
            elif name == DISTILLATION and data.teacher:
                threshold = 1 if needs_labels(data.teacher) else 0
        if compute_paired_z_score(gold, predictions[name], predictions[best]) >= threshold:
            best = name
    return best


def _add_discovery(data: AdaptationData, characters: int) -> AdaptationData:
    """Discover words with the base, or else with a model of the labels."""
    if not (data.sample and (data.base or data.texts)):
        return data
    model = data.base or replace(data.estimator, user_dictionary=None).fit(data.texts, data.dev)
    discovery = discover_words(
        model,
        data.sample.take_passages(characters),
        terms=data.terms or (),
        normalize_text=data.estimator.normalize_text,
        min_count=MIN_RAW_COUNT,
        bias=0,  # Nobody reviews these words, so precision matters more than in a suggestion.
    )
    return replace(data, discovery=discovery)


def _add_teacher_labels(
    data: AdaptationData,
    characters: int,
    on_progress: Callable[[int], object],
    fold_labels: Sequence[SoftLabels] = (),
) -> AdaptationData:
    """Label raw text with the teacher, averaged with `fold_labels` where they overlap."""
    if not (data.teacher and data.sample):
        return data
    passages, normalize_text = data.sample.take_passages(characters), data.estimator.normalize_text
    labels = label_with_teacher(data.teacher, passages, data.texts, normalize_text, on_progress)
    if fold_labels:
        prefix = labels.logits[: len(fold_labels[0].logits)]
        prefix[:] = np.mean([prefix, *(fold.logits for fold in fold_labels)], axis=0)
    return replace(data, teacher_labels=(passages, labels))


def _build_history(
    data: AdaptationData, model: TrainedModel, *, learns_labels: bool
) -> AdaptationHistory:
    earlier, terms = get_history(data.base), model.word_lists.get("terms")
    discovered = {*(data.discovery.scores if data.discovery else ())}.union(
        *(get_history(layer).discovered_words for layer in data.earlier_rounds)
    )
    stored = discovered.intersection(terms.words.split() if terms else ())
    dictionaries = data.teacher.dictionaries().values() if data.teacher else ()
    bigrams = encode_redacted_bigrams(TrainingText.joined(data.texts))
    return AdaptationHistory(
        labelled_bigrams=np.union1d(bigrams, earlier.labelled_bigrams),
        has_learned_labels=learns_labels or earlier.has_learned_labels,
        discovered_words=stored.difference(data.terms or ()),
        teacher_words=drop_identifiers(word for words in dictionaries for word in words),
        fingerprints=[source.fingerprint for source in (data.base, data.teacher) if source],
    )
