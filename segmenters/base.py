"""The Segmenter type. A subclass decides where words end; every output form derives from that."""

import copy
import dataclasses
import inspect
import threading
import warnings
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np

from segmenters.errors import require
from segmenters.inference.outputs import Outputs
from segmenters.inference.predictor import Predictor
from segmenters.kernels.code_points import (
    WIDTH_NORMALIZATION,
    CodePoints,
    Constraints,
    NormalizationTable,
    WordEnds,
    normalize_text,
)
from segmenters.kernels.decoder import Decoder
from segmenters.parameters import PathParameter, freeze_collection
from segmenters.storage import pickle_migration, pickles
from segmenters.storage.model_directory import Arrays, SavedModel, encode_text, write_model
from segmenters.text.normalization import build_normalization_table, decode_table, encode_table
from segmenters.text.rules import Rules
from segmenters.text.vocabulary import Dictionary, Vocabulary
from segmenters.training.fingerprint import Fingerprint
from segmenters.training.inputs import Training
from segmenters.training.preparation import prepare_texts
from segmenters.training.text import TrainingText

type Sentences = Iterable[str | Sequence[str]]
"""Each sentence is a list of words, or a string with whitespace between its words."""
type Track = Literal["closed", "closed+norm", "open"]

RULE_PARAMETERS = ("user_dictionary", "force_user_dictionary", "keep_whole")
_REFIT_WARNING = (
    "fit starts from scratch, and discards all that this loaded model had learnt; to build on it, "
    "train FastCRF(base=model) or run segbench adapt"
)
_BASE_ATTRIBUTES = {"fingerprint", "normalization_table", "_training_vocabulary"}
_CACHED_ATTRIBUTES = {"_predictor", "_own_vocabulary", "_known_vocabulary"}
_BASE_STATE = "<base>"
"""The key of this class's own data in a pickle. No attribute of a subclass can have that name."""
_write_lock = threading.RLock()
"""Orders assignments and implicit fits. Segmenting takes no lock."""


@dataclass(kw_only=True, eq=False, repr=False)
class Segmenter(Outputs, ABC):
    """Splits text into words. Its dataclass fields are its parameters, and `fit` trains it.

    Whitespace is always a boundary and never a word, and the output keeps the original characters.

    Args:
        normalize: Whether the model's input is normalized and the default rules apply, which keep
            numbers, Latin words and addresses whole, and punctuation apart.
        simplify: Whether normalization also maps traditional characters to simplified ones.
        user_dictionary: Words to keep whole: a collection, a mapping to frequencies, or the path
            of a dictionary file. An entry may give way to a known word that the model chose.
        force_user_dictionary: Whether an entry always overrides the model.
        keep_whole: Regular expressions, each match of which is one word.

    Attributes:
        fitted: Whether the model is ready to segment.
        resources: What the model uses beyond its training split. Any entry makes its track open.
        fingerprint: A MinHash sketch of the labelled training text; None in format 1.
    """

    normalize: bool = True
    simplify: bool = True
    user_dictionary: Dictionary | None = None
    force_user_dictionary: bool = False
    keep_whole: Sequence[str] = ()

    uses_dev: ClassVar[bool] = False
    """Whether `learn` reads the dev split. If not, a pipeline holds none out."""
    learns_standards: ClassVar[bool] = False
    """Whether one model can learn from several corpora with different standards."""
    learns_partial_text: ClassVar[bool] = False
    """Whether `learn` supports unknown boundary labels and sample weights."""
    learns_raw_text: ClassVar[bool] = False
    """Whether `learn` reads `training.raw`."""
    assignable: ClassVar[tuple[str, ...]] = RULE_PARAMETERS
    """The parameters that may be assigned in a fitted model."""
    adjustable: ClassVar[tuple[str, ...]] = RULE_PARAMETERS
    """The parameters that `load` may override."""
    path_parameters: ClassVar[Mapping[str, PathParameter]] = {
        "user_dictionary": PathParameter("dictionary")
    }
    """The parameters that may name files. A subclass lists only those that it adds."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__ and Segmenter.__doc__:  # `help` would not show the inherited parameters.
            inherited = Segmenter.__doc__.partition("Args:")[2].partition("Attributes:")[0]
            cls.__doc__ = f"{cls.__doc__.rstrip()}\n\nInherited parameters:{inherited.rstrip()}\n"
        if "word_ends" in vars(cls) and "get_decoder" not in vars(cls):
            # An inherited decoder would bypass the new method.
            cls.get_decoder = Segmenter.get_decoder  # type: ignore[method-assign]

    def __post_init__(self) -> None:
        self.fitted = self._is_loaded = False
        self.resources: list[str] = []
        self.fingerprint: Fingerprint | None = None
        self._training_vocabulary: Vocabulary | None = None
        self._needs_reset = False
        self._set_rules(self._build_rules())

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self.__dataclass_fields__:
            return super().__setattr__(name, value)
        if self.__dataclass_fields__[name].type is bool:
            require(value in (True, False), f"{name} must be True or False, not {value!r}")
        value = list(value) if isinstance(value, Iterator) else value
        value = freeze_collection(value) if name in RULE_PARAMETERS else value
        if "_predictor" not in vars(self):  # The constructor is assigning.
            return super().__setattr__(name, value)
        with _write_lock:
            require(
                name in self.assignable or not self.fitted,
                f"{name} cannot change in a fitted model; build a new {type(self).__name__}",
            )
            if name in (*RULE_PARAMETERS, "normalize"):
                self._set_rules(self._build_rules(**{name: value}))
            self._needs_reset |= name not in RULE_PARAMETERS
            return super().__setattr__(name, value)

    # What a subclass supplies

    @abstractmethod
    def word_ends(self, code_points: CodePoints, constraints: Constraints) -> WordEnds:
        """Decide which positions of a batch end a word.

        Args:
            code_points: The normalized characters (n,) of some lines, with LF between them.
            constraints: What the rules have decided about the position after each character, (n,).
                They are enforced afterwards, so obeying them only improves the nearby words.

        Returns:
            A boolean array (n,).
        """

    def get_decoder(self) -> Decoder | None:
        """Return the compiled form of `word_ends`, if there is one, for the fused kernel."""
        return None

    def learn(self, training: Training) -> None:
        """Build the model from the normalized text in `training`."""

    def state(self) -> Arrays:
        """Return what `learn` built, as named arrays to save."""
        return {}

    def restore(self, saved: SavedModel) -> None:
        """Rebuild the model from `saved`, which has the arrays of `state`."""

    def write_files(self, directory: Path) -> None:
        """Save in `directory` what does not fit in arrays. `restore` finds it in `saved.folder`."""

    def build_vocabulary(self) -> Vocabulary | None:
        """Return the normalized words that the model knows. By default, its training words."""
        return self._training_vocabulary

    def known_words(self) -> str | None:
        """Return the vocabulary with LF after each word, or None if the model has none."""
        return None if self._own_vocabulary is None else self._own_vocabulary.text

    def dictionaries(self) -> dict[str, Collection[str]]:
        """Return each word list that the model was given, by a name for messages."""
        entries = self._predictor.rules.entries
        return {"user dictionary": entries} if entries else {}

    def get_inherited_fingerprints(self) -> list[Fingerprint | None]:
        """Return the fingerprints of the other models that this one learnt from."""
        return []

    @property
    def needs_training(self) -> bool:
        """Whether `fit` needs text. If not, the parameters alone make a model."""
        return True

    # Parameters

    @classmethod
    def get_path_parameters(cls) -> dict[str, PathParameter]:
        """Return the `path_parameters` of this class and of its bases."""
        declarations = (vars(base).get("path_parameters", {}) for base in reversed(cls.__mro__))
        return {name: value for declared in declarations for name, value in declared.items()}

    def settings(self) -> dict[str, Any]:
        """Return the constructor's arguments, as they were given."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def get_stored_settings(self) -> dict[str, Any]:
        """Return the constructor's arguments as JSON values that need no other file."""
        rules = self._predictor.rules
        return self.settings() | {
            "user_dictionary": rules.entries or None,
            "keep_whole": rules.patterns.sources,
        }

    @property
    def track(self) -> Track:
        """Closed means that only the training split determined the output."""
        if self.resources or self._predictor.rules.entries:
            return "open"
        return "closed+norm" if self.normalize else "closed"

    @cached_property
    def normalization_table(self) -> NormalizationTable:
        """The table that maps the model's input if `normalize` is set."""
        if self.normalize:
            return build_normalization_table(simplify=bool(self.simplify))
        return WIDTH_NORMALIZATION

    def normalize_text(self, text: str) -> str:
        """Return `text` as the model's input, character for character."""
        return normalize_text(text, self.normalization_table) if self.normalize else text

    def get_vocabulary(self) -> Vocabulary | None:
        """Return the `known_words`, with frequencies where the model has them."""
        self.require_fitted()
        return self._known_vocabulary

    @cached_property
    def _own_vocabulary(self) -> Vocabulary | None:
        return self.build_vocabulary()

    @cached_property
    def _known_vocabulary(self) -> Vocabulary | None:
        if type(self).known_words is Segmenter.known_words:
            return self._own_vocabulary
        return None if (text := self.known_words()) is None else Vocabulary.from_text(text)

    def without_hmm(self) -> Self:
        """Return a model whose HMM for unknown words is off: this one, if it has none."""
        return self

    def _build_rules(self, **overrides: Any) -> Rules:
        values = {name: getattr(self, name) for name in ("normalize", *RULE_PARAMETERS)}
        return Rules.from_parameters(**values | overrides)

    def _set_rules(self, rules: Rules) -> None:
        # Without a reference cycle, a large model is freed as soon as it is dropped.
        self._predictor = Predictor(weakref.proxy(self), rules)

    # Training

    def fit(
        self,
        sentences: Sentences | Iterable[TrainingText] = (),
        dev: Sentences = (),
        *,
        standards: Mapping[str, Sentences] | None = None,
        raw: Iterable[str] | None = None,
        report: Callable[[Mapping[str, float]], None] = lambda point: None,
        checkpoint: Path | None = None,
    ) -> Self:
        """Train from scratch. If training fails, the model stays as it was.

        Args:
            sentences: Strings with spaces between words, lists of words, or `TrainingText` records.
            dev: Held-out sentences, for early stopping and calibration.
            standards: Further corpora by the name of their standard, for a neural model.
            raw: Lines of unsegmented text, for domain adaptation by `FastCRF` or `SVM`.
            report: Called with each point of the learning curve, such as `{"epoch": 1}`.
            checkpoint: A directory in which a long training keeps its state, to resume from.

        Returns:
            This model.

        Raises:
            SegmenterError: If the text is not segmented, or this class cannot learn from it.
        """
        if self._is_loaded:
            warnings.warn(_REFIT_WARNING, stacklevel=2)
        # Another object learns, so that threads can use this model meanwhile.
        model = self._create_unfitted() if self._needs_reset or self.fitted else self
        model._needs_reset = True
        training = model._prepare_training(sentences, dev, standards or {}, raw)
        model._train(dataclasses.replace(training, report=report, checkpoint=checkpoint))
        if model is not self:
            with _write_lock:
                for name in vars(self).keys() - vars(model).keys():
                    del vars(self)[name]
                predictor = Predictor(weakref.proxy(self), model._predictor.rules)
                vars(self).update(vars(model) | {"_predictor": predictor})
        return self

    def _create_unfitted(self) -> Self:
        settings = self.settings()
        if inspect.signature(type(self)).parameters.keys() == settings.keys():
            return type(self)(**settings)
        # The arguments of a hand-written constructor survive only in its attributes.
        model = copy.copy(self)
        for name in _CACHED_ATTRIBUTES - {"_predictor"} | {"normalization_table"}:
            vars(model).pop(name, None)
        model.fitted = model._is_loaded = False
        return model

    def require_fitted(self) -> None:
        """Fit a model that needs no text, and reject any other unfitted one."""
        if not self.fitted:
            require(not self.needs_training, f"call fit before using this {type(self).__name__}")
            with _write_lock:
                if not self.fitted:
                    self.fit()

    def _prepare_training(
        self, sentences: Any, dev: Any, standards: Mapping[str, Any], raw: Iterable[str] | None
    ) -> Training:
        name, table = type(self).__name__, self.normalization_table if self.normalize else None
        require(not standards or self.learns_standards, f"{name} learns from one corpus only")
        require(raw is None or self.learns_raw_text, f"{name} cannot learn from raw text")
        texts = prepare_texts(sentences, "the training sentences", table)
        require(
            self.learns_partial_text or all(t.is_complete and t.weight == 1 for t in texts),
            f"{name} cannot learn from weighted or partly labelled text",
        )
        has_text = texts or raw is not None
        require(has_text or not self.needs_training, f"{name} needs training sentences")

        def prepare_joined(value: Any, source: str) -> TrainingText:
            joined = TrainingText.joined(prepare_texts(value, f"the {source} sentences", table))
            return dataclasses.replace(joined, source=source)

        dev_sentences = prepare_joined(dev, "dev").sentences()
        require(
            not dev_sentences or set("".join(dev_sentences)) - set("BMESI "),
            "the second argument of fit is the dev split, not tags; give each sentence's words",
        )
        others = [prepare_joined(value, source) for source, value in standards.items()]
        return Training(texts, dev_sentences, others, raw)

    def _train(self, training: Training) -> None:
        self.learn(training)
        self.resources += [f"the {text.source} corpus" for text in training.standards]
        labelled = [text.code_points for text in (*training.texts, *training.standards)]
        self.fingerprint = Fingerprint.of(labelled, self.get_inherited_fingerprints())
        inherits_vocabulary = all(
            getattr(type(self), name) is getattr(Segmenter, name)
            for name in ("known_words", "build_vocabulary")
        )
        if self.needs_training and inherits_vocabulary:
            self._training_vocabulary = Vocabulary.from_sentences(
                training.sentences, drop_identifiers=self.normalize
            )
        vars(self).pop("_own_vocabulary", None)  # `learn` may have asked for it too early.
        self.fitted = True

    # Storage

    def save(self, directory: Path | str) -> None:
        """Write the model atomically, for `segmenters.load`.

        Args:
            directory: A new or empty directory, or that of an earlier model, which is replaced.
        """
        self.require_fitted()
        arrays, settings = {**self.state(), **self._get_base_arrays()}, self.get_stored_settings()
        path = Path(directory).expanduser()
        write_model(path, type(self), settings, self.resources, arrays, self.write_files)

    @classmethod
    def from_saved(cls, saved: SavedModel, **overrides: Any) -> Self:
        """Rebuild the model in `saved`, with `overrides` in place of some of its parameters."""
        model = cls(**saved.settings | overrides)
        model._restore_base_arrays(saved)
        model.restore(saved)
        model.resources, model.fitted, model._is_loaded = list(saved.resources), True, True
        return model

    def _get_base_arrays(self) -> Arrays:
        arrays: Arrays = {}
        if self.normalize:
            arrays["_simplified"] = encode_table(self.normalization_table)
        if self.fingerprint:
            arrays["_sketch"] = self.fingerprint.hashes
        if (vocabulary := self._training_vocabulary) is not None:
            arrays |= {"_words": encode_text(vocabulary.text), "_counts": vocabulary.frequencies}
        return arrays

    def _restore_base_arrays(self, saved: SavedModel) -> None:
        self.normalization_table = WIDTH_NORMALIZATION
        if "_simplified" in saved.arrays:
            self.normalization_table = decode_table(saved.array("_simplified", np.uint32, None, 2))
        self.fingerprint = self._training_vocabulary = None
        if "_sketch" in saved.arrays:
            self.fingerprint = Fingerprint(saved.array("_sketch", np.uint32, None))
        if "_words" in saved.arrays:
            self._training_vocabulary = Vocabulary.from_saved(saved, "_words", "_counts")

    def __copy__(self) -> Self:
        """Share what this model learnt with one whose rules can change independently."""
        clone = object.__new__(type(self))
        vars(clone).update(vars(self), resources=list(self.resources))
        clone._set_rules(self._predictor.rules)
        return clone

    def __reduce_ex__(self, protocol: Any) -> Any:
        return pickles.reduce_public_model(self) or super().__reduce_ex__(protocol)

    @classmethod
    def _unpickle(cls, files: Mapping[str, bytes]) -> Self:
        """Pickles of format 2 name this method."""
        return pickles.restore_model(files)

    def __getstate__(self) -> dict[str, Any]:
        """A custom class need not implement `state`, so it is pickled with its attributes."""
        excluded = _BASE_ATTRIBUTES | _CACHED_ATTRIBUTES
        state = {name: value for name, value in vars(self).items() if name not in excluded}
        return state | {_BASE_STATE: (self._predictor.rules.entries, self._get_base_arrays())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if _BASE_STATE not in state:
            state = pickle_migration.migrate_state(type(self), state)
            state[_BASE_STATE] = state.pop("_entries"), state.pop("_arrays")
        entries, arrays = state.pop(_BASE_STATE)
        if isinstance(state["user_dictionary"], str | Path):  # The file may be gone.
            state["user_dictionary"] = entries
        vars(self).update(
            state, **{name: freeze_collection(state[name]) for name in RULE_PARAMETERS}
        )
        self._set_rules(self._build_rules())
        self._needs_reset = True
        if self.fitted:
            self._restore_base_arrays(SavedModel(Path(), 0, "", {}, [], arrays, trusted=False))
