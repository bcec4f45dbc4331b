"""The part-of-speech tagger: its parameters, training and storage."""

import copy
import dataclasses
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import segmenters
from segmenters.base import RULE_PARAMETERS, Segmenter, Track
from segmenters.errors import require
from segmenters.loading import load, load_by_name
from segmenters.parameters import PathParameter, freeze_collection
from segmenters.storage.model_directory import SavedModel, write_model
from segmenters.storage.pickles import restore_model
from segmenters.tagging.corpus import TaggedSentences, parse_corpus
from segmenters.tagging.lexicon import (
    JIEBA,
    TaggedDictionary,
    describe_lexicon,
    load_tagged_entries,
)
from segmenters.tagging.model import TaggingModel
from segmenters.tagging.outputs import TaggerOutputs
from segmenters.tagging.pairs import PairBuilder

SEGMENTER_DIRECTORY = "segmenter"
_RANGES = {
    "epochs": (1, 1000),
    "patience": (1, 1000),
    "learning_rate": (1e-6, 10),
    "margin": (0, 100),
    "dropout": (0, 0.9),
    "l2": (0, 1000),
    "prune": (0, 100),
    "seed": (0, 2**63),
}


@dataclass(eq=False, repr=False)
class PosTagger(TaggerOutputs):
    """Tags the words of a segmenter with parts of speech, or with any other tag set.

    `user_dictionary`, `force_user_dictionary` and `keep_whole` may be assigned after `fit`. They
    take effect in a copy of a fitted segmenter, so its other users see no change.

    Args:
        segmenter: A segmenter, fitted or not, its directory, or `"general"`. The default is an
            unfitted `FastCRF(lexicons=["jieba"])`.
        user_dictionary: Words to keep whole, with tags that override the model: the path of a file
            with `word [frequency] [tag]` lines, or a mapping from words to tags. By default, the
            tags come from the segmenter's dictionary file.
        lexicons: Tagged dictionaries, in any tag set, whose tags are features: `"jieba"`, paths,
            or mappings. With none, the tagger learns from its training text alone.
        epochs: The maximum number of passes over the training text.
        patience: Training stops after this many epochs without a better accuracy on `dev`.
        learning_rate: AdaGrad's base step size.
        margin: The score by which the gold tag must lead in the loss.
        dropout: The probability that training omits a feature.
        l2: The strength of weight decay.
        prune: A feature is dropped if none of its weights reaches this magnitude.
        seed: Determines the order of sentences and the dropout.

    Attributes:
        model: The result of `fit`, or None.
    """

    segmenter: Segmenter = None  # type: ignore[assignment]  # Resolved by `__post_init__`.
    _: KW_ONLY
    user_dictionary: TaggedDictionary | None = None
    lexicons: Sequence[TaggedDictionary] = (JIEBA,)
    epochs: int = 10
    patience: int = 3
    learning_rate: float = 0.2
    margin: float = 1.5
    dropout: float = 0.15
    l2: float = 0.0
    prune: float = 0.1
    seed: int = 0

    adjustable: ClassVar[tuple[str, ...]] = (*RULE_PARAMETERS, "segmenter")
    """The parameters that `load` may override."""
    path_parameters: ClassVar[Mapping[str, PathParameter]] = {
        "segmenter": PathParameter("model", ("general",)),
        "user_dictionary": PathParameter("dictionary"),
        "lexicons": PathParameter("dictionary", (JIEBA,)),
    }
    """The parameters that may name files."""

    def __post_init__(self) -> None:
        self._check_parameters()
        segmenter: Any = self.segmenter
        require(
            isinstance(segmenter, Segmenter | str | os.PathLike | None),
            f"segmenter must be a Segmenter, a directory or 'general', got {segmenter!r:.40}",
        )
        if segmenter is None:
            segmenter = segmenters.FastCRF(lexicons=[JIEBA])
        self.segmenter = load_by_name(segmenter)
        self._user_tags: dict[str, str] = {}
        self._resources: list[str] = []
        if isinstance(inherited := self.segmenter.user_dictionary, str | os.PathLike):
            self._user_tags = load_tagged_entries(inherited, "user dictionary")[1]
        if self.user_dictionary is not None:
            entries, tags = load_tagged_entries(self.user_dictionary, "user dictionary")
            inherited_entries = self.segmenter.get_predictor().rules.entries
            self._set_rule("user_dictionary", {**inherited_entries, **entries})
            self._user_tags |= tags
        self.model: TaggingModel | None = None

    def _check_parameters(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            require(low <= value <= high, f"{name} must be from {low} to {high}, got {value!r}")
        require(
            isinstance(self.lexicons, Sequence)
            and not isinstance(self.lexicons, str)
            and all(isinstance(item, os.PathLike | Collection) for item in self.lexicons),
            "lexicons must be a list of tagged dictionaries, such as [jieba, terms.txt]",
        )

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "user_dictionary":
            value = freeze_collection(value)
        if name == "user_dictionary" and "model" in vars(self):
            entries, tags = load_tagged_entries(() if value is None else value, "user dictionary")
            self._set_rule(name, entries or None)
            self._user_tags = tags
        super().__setattr__(name, value)
        if name in ("user_dictionary", "model"):
            vars(self).pop("_builder", None)

    def _set_rule(self, name: str, value: Any) -> None:
        segmenter = copy.copy(self.segmenter) if self.segmenter.fitted else self.segmenter
        setattr(segmenter, name, value)
        self.segmenter = segmenter

    @property
    def force_user_dictionary(self) -> bool:
        """The segmenter's parameter of this name."""
        return self.segmenter.force_user_dictionary

    @force_user_dictionary.setter
    def force_user_dictionary(self, value: bool) -> None:
        self._set_rule("force_user_dictionary", value)

    @property
    def keep_whole(self) -> Sequence[str]:
        """The segmenter's parameter of this name."""
        return self.segmenter.keep_whole

    @keep_whole.setter
    def keep_whole(self, value: Sequence[str]) -> None:
        self._set_rule("keep_whole", value)

    @property
    def fitted(self) -> bool:
        """Whether the tagger is ready to tag."""
        return self.model is not None

    @property
    def resources(self) -> list[str]:
        """What the tagger and its segmenter use beyond their training split."""
        return list(dict.fromkeys([*self.segmenter.resources, *self._resources]))

    @property
    def track(self) -> Track:
        """Closed means that only the training split determined the output."""
        return "open" if self._resources else self.segmenter.track

    def get_settings(self) -> dict[str, Any]:
        """Return the constructor's arguments."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def fit(
        self,
        sentences: TaggedSentences,
        dev: TaggedSentences = (),
        *,
        report: Callable[[Mapping[str, float]], None] = lambda point: None,
    ) -> Self:
        """Train the tagger from scratch, after the segmenter if that is not fitted yet.

        Args:
            sentences: Strings of `word/TAG` tokens, or lists of (word, tag) pairs.
            dev: Held-out sentences in the same form, for early stopping.
            report: Called with each of the tagger's `epoch`, `loss` and `dev_f1`, which is the
                accuracy on the gold words of `dev`.

        Returns:
            This tagger.

        Raises:
            SegmenterError: If a token has no tag, or there are not 2 to 1,000 tags.
        """
        from segmenters.tagging.trainer import train_model

        self._check_parameters()
        corpus = parse_corpus(sentences, "the training sentences")
        dev_corpus = parse_corpus(dev, "the dev sentences")
        require(corpus.sentences, "PosTagger needs training sentences")
        # The tagger comes first, so that its errors leave the segmenter as it was.
        model = train_model(corpus, dev_corpus, self.segmenter.normalization_table, self, report)
        if not self.segmenter.fitted:
            self.segmenter.fit(corpus.sentences, dev_corpus.sentences)
        self.model, self._resources = model, list(map(describe_lexicon, self.lexicons))
        return self

    def _get_model(self) -> TaggingModel:
        require(self.model, "call fit before using this PosTagger")
        assert self.model is not None
        return self.model

    @cached_property
    def _builder(self) -> PairBuilder:
        model = self._get_model()
        tags = tuple(dict.fromkeys([*model.tags, *self._user_tags.values()]))
        index_of = {tag: index for index, tag in enumerate(tags)}
        tag_ids = {word: index_of[tag] for word, tag in self._user_tags.items()}
        return PairBuilder(model.tables, model.build_user_tables(tag_ids), tags)

    def save(self, directory: Path | str) -> None:
        """Write the tagger and its segmenter atomically, for `segmenters.load`.

        Args:
            directory: A new or empty directory, or that of an earlier model, which is replaced.
        """
        write_model(
            Path(directory).expanduser(),
            type(self),
            self._get_stored_settings(),
            self.resources,
            self._get_model().to_arrays(),
            lambda staging: self.segmenter.save(staging / SEGMENTER_DIRECTORY),
        )

    def _get_stored_settings(self) -> dict[str, Any]:
        """Return JSON values that need no other file. The model has the lexicons' content."""
        return {name: getattr(self, name) for name in _RANGES} | {
            "lexicons": [JIEBA] * (JIEBA in self.lexicons),
            "user_dictionary": self._user_tags or None,
        }

    @classmethod
    def from_saved(cls, saved: SavedModel, segmenter: Segmenter | None = None) -> Self:
        """Rebuild the tagger in `saved`, with its own segmenter unless `segmenter` is given."""
        segmenter = segmenter or load(saved.folder / SEGMENTER_DIRECTORY, trust=saved.trusted)
        settings: dict[str, Any] = saved.settings | {"user_dictionary": None}
        tagger = cls(segmenter, **settings)
        if tags := saved.settings["user_dictionary"]:
            tagger._user_tags = load_tagged_entries(tags, "user dictionary")[1]
            vars(tagger)["user_dictionary"] = freeze_collection(tags)
        tagger.model, tagger._resources = TaggingModel.from_saved(saved), list(saved.resources)
        return tagger

    def __copy__(self) -> Self:
        """Share what this tagger learnt with one whose rules can change independently."""
        clone = object.__new__(type(self))
        vars(clone).update(vars(self), segmenter=copy.copy(self.segmenter))
        return clone

    def __reduce__(self) -> tuple[Any, ...]:
        """Name only public paths, and leave out the tables, which are far larger."""
        state = {name: value for name, value in vars(self).items() if name != "_builder"}
        state["model"] = self.model and self.model.to_arrays()
        if type(self) is PosTagger:
            return restore_model, ({}, "PosTagger"), state
        return object.__new__, (type(self),), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, user_dictionary=freeze_collection(state["user_dictionary"]))
        if arrays := state["model"]:
            saved = SavedModel(Path(), 0, "", {}, [], arrays, trusted=False)
            self.model = TaggingModel.from_saved(saved)
