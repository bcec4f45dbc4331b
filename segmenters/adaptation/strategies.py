"""The adaptation strategies. Each is a stateless function from `AdaptationData` to a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenters.adaptation.history import encode_redacted_bigrams, get_history
from segmenters.adaptation.sample import RawSample
from segmenters.adaptation.soft_labels import SoftLabels
from segmenters.adaptation.teacher import needs_labels
from segmenters.adaptation.term_model import TermModel
from segmenters.adaptation.word_discovery import Discovery
from segmenters.base import Segmenter
from segmenters.errors import require
from segmenters.kernels.code_points import (
    BOUNDARY,
    NO_BOUNDARY,
    UNCONSTRAINED,
    CodePoints,
    Constraints,
    WordEnds,
)
from segmenters.linear.base_features import compute_base_probabilities
from segmenters.linear.estimator import Linear
from segmenters.linear.model import TrainedModel, merge_vocabularies
from segmenters.linear.trainers import OnlineLinear
from segmenters.linear.word_lists import convert_to_entries, load_word_lists
from segmenters.text.vocabulary import Vocabulary
from segmenters.training.inputs import Training
from segmenters.training.text import TrainingText

BASE, SELF_TRAINING, DISTILLATION = "base model", "new words", "teacher"
SUPERVISED, STACKING = "labels alone", "base model and labels"

_SELF_TRAINING_CHARACTERS, _SELF_TRAINING_EPOCHS = 2_000_000, 4
_MIN_STANDALONE_CHARACTERS = 300_000
"""With this much pseudo-labelled text, a student needs no base model."""
_MIN_BOUNDARY_TYPES = 2000
"""With fewer distinct bigrams across boundaries, a model may not even learn to follow its base."""
_STACKING_FACTORS = {"learning_rate": 0.35, "prune": 0.35}
"""Small steps leave most of the weight on the base model's features."""
_WARM_START_FACTORS = {"learning_rate": 0.175, "prune": 0.06, "dropout": 0.4}
_WARM_START_WEIGHT = 3.5
_MIN_NEGATIVE_LABELS = 500
_MIN_LABEL_COVERAGE = 0.9

type Entries = Mapping[str, int | None]


@dataclass(frozen=True, eq=False)
class AdaptationData:
    """The input of a strategy.

    Attributes:
        estimator: An unfitted estimator without base or teacher: the hyperparameters and rules.
        texts: The normalized labelled texts.
        dev: The normalized dev sentences.
        sample: The raw text, if any.
        terms: The user's word lists other than jieba's, normalized, if any.
        base: The fitted base model, if any.
        teacher: The teacher, if any.
        earlier_rounds: The outer layers of `base` that were adapted on a subset of `texts`.
        discovery: The words discovered in the raw text.
        teacher_labels: The teacher's labels for the start of the sample.
    """

    estimator: OnlineLinear
    texts: Sequence[TrainingText]
    dev: list[str]
    sample: RawSample | None
    terms: Entries | None
    base: Segmenter | None
    teacher: Segmenter | None
    earlier_rounds: Sequence[Linear] = ()
    discovery: Discovery | None = None
    teacher_labels: tuple[list[str], SoftLabels] | None = None

    @classmethod
    def from_training(
        cls,
        estimator: OnlineLinear,
        training: Training,
        base: Segmenter | None,
        teacher: Segmenter | None,
    ) -> AdaptationData:
        """Validate `training` for `base` and `teacher`, and read the inputs of `estimator`."""
        if teacher:
            require(training.raw is not None, "a teacher needs raw text to label")
            require(
                training.sentences or not needs_labels(teacher),
                "this teacher is not trained yet, so it needs labelled sentences",
            )
        require(
            training.texts or base or teacher,
            "raw text alone is not enough: give labelled sentences too, or a base such as general",
        )
        sample = None if training.raw is None else RawSample.from_lines(training.raw)
        require(not sample or sample.passages, "the raw text is empty")
        lists = load_word_lists(estimator.lexicons, estimator.normalize_text)
        terms = convert_to_entries(lists["terms"]) if "terms" in lists else None
        texts = _complete_labels(training.texts, base) if base else training.texts
        rounds = _find_earlier_rounds(base, texts)
        return cls(estimator, texts, training.dev, sample, terms, base, teacher, rounds)

    @property
    def can_self_train(self) -> bool:
        """Whether the raw text has enough variety for self-training."""
        if self.discovery is None:
            return False
        labels = self.discovery.labels.truncate(_SELF_TRAINING_CHARACTERS)
        return labels.count_boundary_types() >= _MIN_BOUNDARY_TYPES

    def wrap_model(self, model: TrainedModel) -> Segmenter:
        """Return a segmenter that decodes with `model` under the rules of the final estimator."""
        names = ("normalize", "simplify", *Segmenter.assignable)
        return _Candidate(model=model, **{name: getattr(self.estimator, name) for name in names})


@dataclass(kw_only=True, eq=False, repr=False)
class _Candidate(Segmenter):
    model: TrainedModel

    @property
    def needs_training(self) -> bool:
        return False

    def word_ends(self, code_points: CodePoints, constraints: Constraints) -> WordEnds:
        return self.model.word_ends(code_points, constraints)

    def end_probabilities(
        self, code_points: CodePoints, constraints: Constraints
    ) -> NDArray[np.floating]:
        return self.model.end_probabilities(code_points, constraints)

    def build_vocabulary(self) -> Vocabulary:
        return merge_vocabularies(self.model)


def keep_base(data: AdaptationData) -> TrainedModel:
    """Return the base model of `data`, unchanged."""
    assert data.base
    return TermModel(data.base, {})


def train_on_pseudo_labels(data: AdaptationData) -> TrainedModel:
    """Self-training: learn the initial model's labels of the raw text, revised by new words.

    If `data` has too little raw text, the initial model is kept, with the terms if it is a base.
    """
    if not data.can_self_train:
        if data.base and data.terms:
            return TermModel(data.base, load_word_lists([data.terms], str))
        return train_supervised(data)
    assert data.discovery
    text = data.discovery.build_training_text(_SELF_TRAINING_CHARACTERS)
    lexicons = [data.discovery.build_lexicon()]
    return _train_model(data, [text], data.discovery.model, lexicons, epochs=_SELF_TRAINING_EPOCHS)


def train_stacked(data: AdaptationData) -> TrainedModel:
    """Stacking: learn the labels of `data`, with the base model's probabilities as features.

    Layers of the base that were adapted on these labels are replaced, not stacked on, because they
    are overconfident there. Their terms are kept.
    """
    base, lexicons = data.base, _get_discovered_lexicons(data)
    for earlier in data.earlier_rounds:
        if earlier.model.base:
            base, terms = earlier.model.base, earlier.model.word_lists.get("terms")
            lexicons += [convert_to_entries(terms)] if terms else []
    # A few new labels cannot restore what an adapted base knows, so training starts from that.
    is_warm = get_history(base).has_learned_labels
    factors = _WARM_START_FACTORS if is_warm else _STACKING_FACTORS
    rates = {name: getattr(data.estimator, name) * factor for name, factor in factors.items()}
    lexicons = [*_inherit_dictionary(data.base), *lexicons]
    return _train_model(data, data.texts, base, lexicons, _WARM_START_WEIGHT * is_warm, **rates)


def train_supervised(data: AdaptationData) -> TrainedModel:
    """Learn the labels of `data` without a base model."""
    lexicons = _inherit_dictionary(data.base) + (
        _get_discovered_lexicons(data) if data.base else []
    )
    return _train_model(data, data.texts, None, lexicons)


def distill_teacher(data: AdaptationData) -> TrainedModel:
    """Distillation: learn the teacher's labels of the raw text, and the labels of `data`."""
    assert data.teacher and data.teacher_labels
    passages, labels = data.teacher_labels
    require(
        data.texts or labels.count_boundary_types() >= _MIN_BOUNDARY_TYPES,
        "the raw text has too little running Chinese for distillation",
    )
    if data.base and needs_labels(data.teacher):
        # The two models make different errors, so their ensemble is better than either.
        stacked = SoftLabels.from_model(data.wrap_model(train_stacked(data)), passages, str)
        labels = replace(labels, logits=labels.logits + stacked.logits)
    texts = [*data.texts, labels.build_training_text()]
    if len(labels.code_points) >= _MIN_STANDALONE_CHARACTERS:
        return _train_model(data, texts, None, [])
    return train_stacked(replace(data, texts=texts))


STRATEGIES: dict[str, Callable[[AdaptationData], TrainedModel]] = {
    BASE: keep_base,
    SELF_TRAINING: train_on_pseudo_labels,
    STACKING: train_stacked,
    SUPERVISED: train_supervised,
    DISTILLATION: distill_teacher,
}


def _train_model(
    data: AdaptationData,
    texts: Sequence[TrainingText],
    base: Segmenter | None,
    lexicons: list[Any],
    base_weight: float = 0.0,
    **overrides: Any,
) -> TrainedModel:
    """Train on `lexicons` and the user's word lists."""
    estimator = replace(data.estimator, user_dictionary=None, **overrides)
    lexicons = lexicons + ["jieba"] * ("jieba" in estimator.lexicons)
    lexicons += [] if data.terms is None else [data.terms]
    word_lists = load_word_lists(lexicons, data.estimator.normalize_text)
    return estimator.train_model(Training(texts, data.dev), word_lists, base, base_weight)


def _get_discovered_lexicons(data: AdaptationData) -> list[Any]:
    return [data.discovery.build_lexicon()] if data.discovery else []


def _inherit_dictionary(base: Segmenter | None) -> list[Any]:
    """Return a list of the general dictionary of `base` or of a model inside it, if any."""
    if not isinstance(base, Linear):
        return []
    dictionary = base.model.word_lists.get("jieba")
    return [dictionary] if dictionary else _inherit_dictionary(base.model.base)


def _find_earlier_rounds(base: Segmenter | None, texts: Sequence[TrainingText]) -> list[Linear]:
    bigrams, rounds = encode_redacted_bigrams(TrainingText.joined(texts)), []
    while isinstance(base, Linear) and (history := get_history(base)).has_learned_labels:
        if np.isin(history.labelled_bigrams, bigrams).mean() < _MIN_LABEL_COVERAGE:
            break
        rounds.append(base)
        base = base.model.base
    return rounds


def _complete_labels(texts: Sequence[TrainingText], base: Segmenter) -> Sequence[TrainingText]:
    """Fill in unknown labels from `base` if nearly all known ones are boundaries.

    Boundaries alone would teach a model to split everywhere.
    """
    if sum((text.boundary_labels == NO_BOUNDARY).sum() for text in texts) >= _MIN_NEGATIVE_LABELS:
        return texts

    def complete_text(text: TrainingText) -> TrainingText:
        labels = text.boundary_labels.copy()
        is_end = compute_base_probabilities(base, text.code_points, labels) > 0.5
        is_unknown = labels == UNCONSTRAINED
        labels[is_unknown] = np.where(is_end[is_unknown], BOUNDARY, NO_BOUNDARY)
        return replace(text, boundary_labels=labels)

    return [text if text.is_complete else complete_text(text) for text in texts]
