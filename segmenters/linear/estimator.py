"""The linear segmenter's parameters, training and storage. A subclass supplies the optimizer."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from segmenters.base import Segmenter
from segmenters.errors import require, require_choice
from segmenters.kernels.code_points import CodePoints, Constraints, WordEnds
from segmenters.kernels.decoder import Decoder
from segmenters.kernels.viterbi import TAGS
from segmenters.linear.calibration import fit_temperature
from segmenters.linear.engine.index import MAX_OFFSET, Templates
from segmenters.linear.engine.weights import QuantizedWeights
from segmenters.linear.examples import Examples, build_examples
from segmenters.linear.features import FEATURE_FUNCTIONS
from segmenters.linear.lexicon import BinnedLexicon, Lexicon
from segmenters.linear.model import LinearModel, TrainedModel, merge_vocabularies
from segmenters.linear.word_lists import (
    WordList,
    WordLists,
    convert_to_entries,
    decode_word_lists,
    describe_lexicon,
    is_name_or_path,
    load_word_lists,
)
from segmenters.loading import load, load_by_name
from segmenters.parameters import PathParameter
from segmenters.storage.model_directory import Arrays, SavedModel
from segmenters.text.vocabulary import Vocabulary, join_lines
from segmenters.training.fingerprint import Fingerprint
from segmenters.training.inputs import Training
from segmenters.training.text import TrainingText

DEFAULT_TEMPLATES: Templates = {
    "character": [-1, 0, 1],
    "bigram": [-2, -1, 0, 1],
    "skip_bigram": [],
    "classes": [0],
    "classes_character": [0],
    "repeats": [0],
    "lexicon_character": [-1, 0, 1],
    "lexicon_gap": [-1, 0],
    "dictionary_character": [0],
    "dictionary_entries": [-1, 0, 1],
    "dictionary_grades": [-1, 0],
    "dictionary_gap": [-1, 0, 1],
    "terms_gap": [-1, 0],
    "base_gaps": [-1, 0, 1],
    "base_character": [0],
    "base_lexicon": [-1, 0],
    "base_terms": [-1, 0],
    "base_classes": [-1, 0],
    "base_pairs": [-1, 0],
}
_REDUNDANT_WITH_BASE = ("repeats", "classes", "dictionary_entries", "dictionary_grades")
_FEATURE_GROUPS = ("lexicon", "dictionary", "terms", "base")
_BASE_DIRECTORY = "base"


@dataclass(kw_only=True, eq=False, repr=False)
class Linear(Segmenter):
    """The base class of `FastCRF`, `SVM` and `CRF`. `FastCRF` documents the parameters.

    Attributes:
        model: The result of `fit`.
    """

    lexicons: Sequence[WordList] = ()
    base: Segmenter | Path | str | None = None
    templates: Templates = field(default_factory=lambda: dict(DEFAULT_TEMPLATES))
    without: Sequence[str] = ()
    folds: int = 10
    min_count: int = 1
    prune: float = 0.3
    seed: int = 0

    path_parameters: ClassVar = {
        "lexicons": PathParameter("dictionary", ("jieba",)),
        "base": PathParameter("model", ("general",)),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, offsets in self.templates.items():
            require_choice("a feature function in templates", name, FEATURE_FUNCTIONS)
            require(
                len(set(offsets)) == len(offsets) and max(map(abs, [0, *offsets])) <= MAX_OFFSET,
                f"templates.{name} must be distinct offsets from -{MAX_OFFSET} to {MAX_OFFSET}, "
                f"got {offsets}",
            )
        for name in self.without:
            require_choice("an entry of without", name, (*FEATURE_FUNCTIONS, *_FEATURE_GROUPS))
        require(
            isinstance(self.lexicons, Sequence)
            and not is_name_or_path(self.lexicons)
            and all(
                is_name_or_path(item) or isinstance(item, Collection) for item in self.lexicons
            ),
            "lexicons must be a list of word lists, such as [jieba, terms.txt]",
        )
        for parameter, group in (("lexicons", "dictionary"), ("base", "base")):
            is_read = any(name.startswith(group) for name in self.templates)
            require(
                is_read or not getattr(self, parameter), f"{parameter} needs {group}_* templates"
            )
        self._select_templates(2, has_base=bool(self.base))
        self.check_ranges(folds=(2, 100), min_count=(1, np.inf), prune=(0, 100), seed=(0, np.inf))

    def check_ranges(self, **bounds: tuple[float, float]) -> None:
        """Raise unless each parameter named in `bounds` lies within its inclusive bounds."""
        for name, (low, high) in bounds.items():
            value = getattr(self, name)
            expected = f"at least {low}" if high == np.inf else f"from {low} to {high}"
            require(low <= value <= high, f"{name} must be {expected}, got {value!r}")

    @abstractmethod
    def optimize_weights(self, examples: Examples, training: Training) -> LinearModel:
        """Fit weights to `examples`, with the dev split and the callback of `training`."""

    @abstractmethod
    def get_default_temperature(self) -> float:
        """Return the divisor from this optimizer's scores to logits, if there is no dev split."""

    def train_model(
        self,
        training: Training,
        word_lists: WordLists,
        base: Segmenter | None,
        base_weight: float = 0.0,
    ) -> LinearModel:
        """Train a model with this estimator's hyperparameters. The estimator is not changed.

        Args:
            training: The normalized texts and dev split.
            word_lists: From `load_word_lists`, in place of the parameter `lexicons`.
            base: A fitted segmenter or None, in place of the parameter `base`.
            base_weight: If positive, an online trainer starts from the base's logits times this.
        """
        require(training.texts, f"{type(self).__name__} needs training sentences")
        examples = build_examples(
            training.texts,
            self._select_templates(len(word_lists), has_base=base is not None),
            word_lists,
            base,
            normalize=bool(self.normalize),
            fold_count=self.folds,
            min_count=self.min_count,
        )
        model = self.optimize_weights(replace(examples, base_weight=base_weight), training)
        temperature = self.get_default_temperature()
        if training.dev:
            temperature = fit_temperature(model, TrainingText.of(training.dev), temperature)
        return replace(model, weights=replace(model.weights, temperature=temperature))

    def load_base(self) -> Segmenter | None:
        """Return the fitted segmenter that the parameter `base` refers to."""
        base: Any = load_by_name(self.base) if is_name_or_path(self.base) else self.base
        if base is None:
            return None
        require(
            isinstance(base, Segmenter) and (base.fitted or not base.needs_training),
            "base must be `general`, a model directory or a fitted segmenter",
        )
        require(
            base.normalize == self.normalize and base.simplify <= self.simplify,
            f"this base needs normalize={base.normalize} and simplify={base.simplify}",
        )
        return base if base.fitted else base.fit()

    def learn(self, training: Training) -> None:
        word_lists, base = load_word_lists(self.lexicons, self.normalize_text), self.load_base()
        self.model: TrainedModel = self.train_model(training, word_lists, base)
        inherited = ["a base model", *base.resources] if base else []
        self.resources = list(dict.fromkeys([*inherited, *map(describe_lexicon, self.lexicons)]))

    def restrict_vocabulary(self, words: Iterable[str]) -> None:
        """Forget the training words that are not among `words`, such as augmentation's."""
        assert isinstance(self.model, LinearModel)
        allowed, lexicon = set(self.normalize_text("\n".join(words)).split()), self.model.lexicon
        text, bins, counts = lexicon.lists["training"]
        assert counts is not None
        is_kept = np.array([word in allowed for word in text.split()], bool)
        kept_words = join_lines(compress(text.split(), is_kept))
        lists = {"training": BinnedLexicon(kept_words, bins[is_kept], counts[is_kept])}
        self.model = replace(self.model, lexicon=Lexicon(lexicon.lists | lists, self.normalize))

    def word_ends(self, code_points: CodePoints, constraints: Constraints) -> WordEnds:
        return self.model.word_ends(code_points, constraints)

    def end_probabilities(
        self, code_points: CodePoints, constraints: Constraints
    ) -> NDArray[np.floating]:
        return self.model.end_probabilities(code_points, constraints)

    def get_decoder(self) -> Decoder | None:
        return self.model.get_decoder()

    def build_vocabulary(self) -> Vocabulary:
        self.require_fitted()
        return merge_vocabularies(self.model)

    def dictionaries(self) -> dict[str, Collection[str]]:
        if not self.fitted:
            return super().dictionaries()
        inherited = self.model.base.dictionaries() if self.model.base else {}
        lists = {f"base model's {name}": words for name, words in inherited.items()}
        for name, label in (("jieba", "general dictionary"), ("terms", "lexicon")):
            if name in self.model.word_lists:
                lists[label] = self.model.word_lists[name].words.split()
        return super().dictionaries() | lists

    def get_inherited_fingerprints(self) -> list[Fingerprint | None]:
        return [self.model.base.fingerprint] if self.model.base else []

    def get_stored_settings(self) -> dict[str, Any]:
        """Words and models are stored outside the manifest, where `[]` stands for a collection."""
        lexicons = [str(item) if is_name_or_path(item) else [] for item in self.lexicons]
        base = self.model.base and _BASE_DIRECTORY
        return super().get_stored_settings() | {"lexicons": lexicons, "base": base}

    def state(self) -> Arrays:
        return self.model.to_arrays()

    def write_files(self, directory: Path) -> None:
        if self.model.base:
            self.model.base.save(directory / _BASE_DIRECTORY)

    def restore(self, saved: SavedModel) -> None:
        base = load(saved.folder / _BASE_DIRECTORY, trust=saved.trusted) if self.base else None
        lists = decode_word_lists(saved)
        self.base, self.model = base, self.restore_model(saved, lists, base)
        # The parameters must reproduce the model, so collections are filled in again.
        if all(map(is_name_or_path, self.lexicons)):
            return
        if "terms" in lists:
            self.lexicons = ["jieba"] * ("jieba" in lists) + [convert_to_entries(lists["terms"])]
        elif "jieba" in lists:
            self.lexicons = [lists["jieba"]]

    def restore_model(
        self, saved: SavedModel, word_lists: WordLists, base: Segmenter | None
    ) -> TrainedModel:
        """Rebuild the model in `saved`, whose `word_lists` and `base` are already loaded."""
        require("training" in word_lists, "the array words is missing")
        templates = self._select_templates(len(word_lists) - 1, has_base=base is not None)
        weights = QuantizedWeights.from_saved(saved, templates, len(TAGS))
        return LinearModel(weights, Lexicon(word_lists, self.normalize), base)

    def _select_templates(self, list_count: int, *, has_base: bool) -> Templates:
        """Keep the templates whose input exists. All word lists but jieba's count as one."""
        # Character classes are outside knowledge, which the strict closed track forbids.
        has_input = {"classes": self.normalize, "dictionary": list_count, "terms": list_count > 1}
        unused = {
            *self.without,
            *(_REDUNDANT_WITH_BASE if has_base else ["base"]),
            *(group for group, exists in has_input.items() if not exists),
        }
        templates = {
            name: offsets
            for name, offsets in self.templates.items()
            if offsets and unused.isdisjoint([name, name.partition("_")[0]])
        }
        require(templates, "templates and without leave no feature template")
        return templates
