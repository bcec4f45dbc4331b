"""`FastCRF` and `SVM`: linear segmenters that adapt when given a base, raw text or a teacher."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from segmenters.adaptation.history import AdaptationHistory
from segmenters.adaptation.selection import Adaptation, select_model
from segmenters.adaptation.strategies import AdaptationData
from segmenters.adaptation.teacher import TEACHER_NAMES, resolve_teacher
from segmenters.adaptation.term_model import TermModel
from segmenters.base import Segmenter
from segmenters.linear.model import TrainedModel
from segmenters.linear.trainers import OnlineLinear
from segmenters.linear.word_lists import WordLists, describe_lexicon, is_name_or_path
from segmenters.parameters import PathParameter
from segmenters.storage.model_directory import Arrays, SavedModel
from segmenters.training.fingerprint import Fingerprint
from segmenters.training.inputs import Training


@dataclass(kw_only=True, eq=False, repr=False)
class Adaptive(OnlineLinear):
    """A meta-estimator that cross-validates adaptation strategies, and delegates to the best."""

    teacher: Segmenter | Path | str | None = None

    learns_raw_text: ClassVar[bool] = True
    path_parameters: ClassVar = {"teacher": PathParameter("model", TEACHER_NAMES)}

    def __post_init__(self) -> None:
        super().__post_init__()
        self.adaptation: Adaptation | None = None
        self.history = AdaptationHistory()

    @property
    def uses_dev(self) -> bool:  # type: ignore[override]
        """Adaptation has too few labelled sentences to hold out a dev split."""
        return self.base is None and self.teacher is None

    def learn(self, training: Training) -> None:
        if self.uses_dev and training.raw is None:
            return super().learn(training)
        teacher = None if self.teacher is None else resolve_teacher(self.teacher, self.seed)
        estimator = replace(self, base=None, teacher=None)
        data = AdaptationData.from_training(estimator, training, self.load_base(), teacher)
        self.model, self.adaptation, self.history = select_model(data)
        resources = [*map(describe_lexicon, self.lexicons), *["raw text"] * bool(data.sample)]
        for role, source in (("a base model", data.base), ("a teacher", teacher)):
            resources += [role, *source.resources] if source else []
        self.resources = list(dict.fromkeys(resources))
        return None

    def dictionaries(self) -> dict[str, Collection[str]]:
        """Discovered words are left out, since nobody supplied them."""
        lists = super().dictionaries()
        terms = set(lists.pop("lexicon", ())) - self.history.discovered_words
        supplied = {"lexicon": terms, "teacher's dictionary": self.history.teacher_words}
        return lists | {name: words for name, words in supplied.items() if words}

    def get_inherited_fingerprints(self) -> list[Fingerprint | None]:
        return list(self.history.fingerprints)

    def get_stored_settings(self) -> dict[str, Any]:
        teacher = self.teacher if is_name_or_path(self.teacher) else None
        return super().get_stored_settings() | {"teacher": teacher}

    def state(self) -> Arrays:
        return super().state() | self.history.to_arrays()

    def restore_model(
        self, saved: SavedModel, word_lists: WordLists, base: Segmenter | None
    ) -> TrainedModel:
        self.history = AdaptationHistory.from_saved(saved)
        if base and "lanes" not in saved.arrays:
            return TermModel(base, word_lists)
        return super().restore_model(saved, word_lists, base)


@dataclass(kw_only=True, eq=False, repr=False)
class FastCRF(Adaptive):
    """A conditional random field over BMES tags, trained by AdaGrad on the log loss with a margin.

    `fit(sentences, dev)` trains it. Given a `base`, a `teacher` or `fit(raw=lines)`, it performs
    domain adaptation instead, with the strategy that cross-validates best. It also takes the
    parameters of `Segmenter`, such as `user_dictionary`.

    Args:
        lexicons: Word lists for lexicon features: `"jieba"`, paths of dictionary files,
            collections of words, or mappings from words to frequencies.
        base: The model to adapt: `"general"`, a model directory or a fitted segmenter.
        teacher: The model that labels the raw text for distillation: a model directory, a fitted
            segmenter, or one to train on the sentences, also by a name such as `"bert_cpu"`.
        templates: For each feature function, the offsets from -4 to 4 at which it is read.
        without: Feature functions to leave out, by name or by the first word of their names.
        folds: The number of jackknife folds for the features of the training words.
        min_count: Features with fewer occurrences are dropped before training.
        prune: Features whose weights all stay below this are dropped after training.
        seed: The seed of shuffling and dropout.
        epochs: The maximum number of passes over the training text.
        patience: Training stops after this many epochs without a gain on the dev split.
        learning_rate: AdaGrad's base step size.
        margin: The Hamming cost by which each gold tag must win.
        dropout: The fraction of features that are hidden in each update.
        l2: The strength of weight decay after each epoch.

    Attributes:
        adaptation: After a `fit` that adapted, the chosen strategy and its evidence; else None.
    """


@dataclass(kw_only=True, eq=False, repr=False)
class SVM(Adaptive):
    """A structured support vector machine, trained by AdaGrad on the hinge loss.

    It has the parameters and attributes of `FastCRF`, with other defaults for these:

    Args:
        learning_rate: AdaGrad's base step size.
        margin: The Hamming cost by which each gold tag must win.
        dropout: The fraction of features that are hidden in each update.
        prune: Features whose weights all stay below this are dropped after training.
    """

    learning_rate: float = 0.1
    margin: float = 1.0
    dropout: float = 0.1
    prune: float = 0.03

    uses_hinge_loss: ClassVar[bool] = True
