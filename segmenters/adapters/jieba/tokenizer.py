"""The model and the dictionary of a replacement for `jieba.Tokenizer`, and their changes."""

import math
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from segmenters.adapters.jieba.dictionary import JiebaDictionary
from segmenters.adapters.jieba.dictionary_file import Entries, Source, read_entries
from segmenters.adapters.jieba.outputs import Text, TokenizerOutputs, decode_text
from segmenters.adapters.jieba.predictor import JiebaPredictor
from segmenters.base import Segmenter
from segmenters.errors import SegmenterError, require
from segmenters.files.characters import strip_invisible
from segmenters.files.jieba_package import import_jieba
from segmenters.files.limits import MAX_FREQUENCY
from segmenters.lexical.fastjieba import FastJieba
from segmenters.loading import load_by_name
from segmenters.text.validation import to_list
from segmenters.text.vocabulary import load_entries

type ModelSource = Segmenter | Path | str | None


class Tokenizer(TokenizerOutputs):
    """A replacement for `jieba.Tokenizer`, with a dictionary of its own.

    Args:
        dictionary: A path for `set_dictionary`.
        model: As for `set_model`. The default model is loaded at first use.

    Attributes:
        dictionary: The path of the main dictionary, or None.
        user_word_tag_tab: The tag of each word that was added with one.
        tmp_dir: Ignored, like `cache_file`: there is no cache file.
    """

    __module__ = "segmenters.adapters.jieba"  # The public path, for pickles.

    def __init__(self, dictionary: Path | str | None = None, *, model: ModelSource = None) -> None:
        require(dictionary is None or model is None, "give dictionary or model, not both")
        self.dictionary: str | None = None
        self.user_word_tag_tab: dict[str, str] = {}
        self.tmp_dir = self.cache_file = None
        self._frequencies = JiebaDictionary()
        self._model: Segmenter | None = None
        self._is_default_model = True
        self._predictors: dict[bool, JiebaPredictor] = {}
        self._lock = threading.RLock()
        if dictionary is not None:
            self.set_dictionary(dictionary)
        if model is not None:
            self.set_model(model)

    @property
    def model(self) -> Segmenter:
        """The segmenter."""
        with self._lock:
            if self._model is None:
                main = self._frequencies.main
                self._model = load_by_name(None) if main is None else _DictionaryModel(main).fit()
            return self._model

    @property
    def FREQ(self) -> Mapping[str, int]:
        """The frequency of each word of the dictionary, read-only."""
        return self._frequencies

    @property
    def total(self) -> int:
        """The sum of the frequencies."""
        return self._frequencies.total

    def initialize(self, dictionary: Path | str | None = None) -> None:
        """Load now what the first cut would.

        Args:
            dictionary: A path for `set_dictionary`.
        """
        if dictionary and str(Path(dictionary).absolute()) != self.dictionary:
            self.set_dictionary(dictionary)
        self.lcut("")

    check_initialized = initialize

    @property
    def initialized(self) -> bool:
        """Whether the next cut has nothing to load."""
        return bool(self._predictors)

    def add_word(self, word: Text, freq: int | str | None = None, tag: str | None = None) -> None:
        """Add a word to the dictionary.

        Args:
            word: The word.
            freq: Its frequency on jieba's scale. 0 deletes it, and None is that of `suggest_freq`.
            tag: The flag that `posseg` gives it.
        """
        self._add_entries({decode_text(word): (_parse_frequency(freq), tag)})

    def del_word(self, word: Text) -> None:
        """Split `word` wherever it would be a token, unless it is a Latin word or a number."""
        self.add_word(word, 0)

    def load_userdict(self, f: Source) -> None:
        """Call `add_word` for each line of `word [frequency] [tag]`.

        Args:
            f: The path of a file in UTF-8, an open file, or lines.

        Raises:
            InputError: If the file is missing or unreadable, or has a malformed line.
        """
        self._add_entries(read_entries(f))

    def suggest_freq(self, segment: Text | Iterable[Text], tune: bool = False) -> int:
        """Compute the frequency at which a word stays whole, or is split.

        Args:
            segment: A word to keep whole, or the segments to split their concatenation into.
            tune: Whether to apply that to the dictionary.

        Returns:
            The frequency, on jieba's scale.
        """
        with self._lock:
            frequencies = self._frequencies
            if isinstance(segment, str | bytes | bytearray):
                word = decode_text(segment)
                frequency = max(
                    frequencies.compute_minimum_frequency(word),
                    frequencies.compute_joint_frequency([word]) + 1 if word in frequencies else 1,
                )
                if tune:
                    self.add_word(word, frequency)
                return frequency
            segments = tuple(filter(None, map(decode_text, to_list(segment, "segment"))))
            word = "".join(segments)
            frequency = min(frequencies.compute_joint_frequency(segments), frequencies.get(word, 0))
            if tune and len(segments) > 1 and frequencies.set_frequency(word, frequency, segments):
                self._predictors = {}
            return frequency

    def set_dictionary(self, dictionary_path: Path | str) -> None:
        """Switch to jieba's own algorithm over another main dictionary, and drop the added words.

        Args:
            dictionary_path: A file with lines of `word frequency [tag]`.

        Raises:
            InputError: If the file is missing, unreadable or empty, or has a malformed line.
        """
        entries = read_entries(Path(dictionary_path))
        main = {word: frequency or 1 for word, (frequency, _) in entries.items() if frequency != 0}
        require(main, f"{dictionary_path} has no words")
        with self._lock:
            self.dictionary = str(Path(dictionary_path).expanduser().absolute())
            self._frequencies = JiebaDictionary(main)
            self._model, self._is_default_model, self._predictors = None, False, {}

    def get_dict_file(self) -> IO[bytes]:
        """Open the main dictionary."""
        return import_jieba().Tokenizer(self.dictionary).get_dict_file()

    def set_model(self, model: ModelSource) -> None:
        """Switch to another segmenter, and keep the added words. jieba has no such method.

        Args:
            model: A segmenter, a model or run directory, or None for `general`.
        """
        segmenter = load_by_name(model)
        segmenter.require_fitted()
        with self._lock:
            self._is_default_model = model in (None, "general")
            self._model, self._predictors = segmenter, {}

    def _add_entries(self, entries: Entries) -> None:
        entries = {strip_invisible(word).strip(): entry for word, entry in entries.items()}
        with self._lock:
            for word in load_entries(list(filter(None, entries)), "user dictionary"):
                frequency, tag = entries[word]
                if tag:
                    self.user_word_tag_tab[word] = tag
                if self._frequencies.set_frequency(word, frequency):
                    self._predictors = {}

    def _get_predictor(self, uses_hmm: bool) -> JiebaPredictor:
        """Built at the first cut after a change, so that many changes cost no more than one."""
        if (predictor := self._predictors.get(uses_hmm)) is None:
            with self._lock:
                model = self.model if uses_hmm else self.model.without_hmm()
                predictor = JiebaPredictor(model, self._frequencies.copy(), self._is_default_model)
                self._predictors[uses_hmm] = predictor
        return predictor

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            frequencies = self._frequencies.copy()
            return {
                "model": None if isinstance(self.model, _DictionaryModel) else self.model,
                "is_default_model": self._is_default_model,
                "dictionary": self.dictionary,
                "frequencies": (
                    frequencies.main,
                    frequencies.entries,
                    frequencies.splits,
                    frequencies.added_total,
                ),
                "tags": dict(self.user_word_tag_tab),
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Tokenizer.__init__(self)
        self._model, self._is_default_model = state["model"], state.get("is_default_model", False)
        self.dictionary, self.user_word_tag_tab = state.get("dictionary"), state.get("tags", {})
        self._frequencies = JiebaDictionary(*state.get("frequencies", ()))
        for word, is_word in state.get("_is_word", {}).items():  # Format 2.
            self._frequencies.set_frequency(word, None if is_word else 0)


class JiebaTokenizer(Tokenizer):
    """A `Tokenizer` whose first argument is the model.

    Args:
        model: A segmenter, a model or run directory, or None for `general`.
    """

    __module__ = "segmenters.adapters"

    def __init__(self, model: ModelSource = None) -> None:
        super().__init__(model=model)


@dataclass(eq=False, repr=False)
class _DictionaryModel(FastJieba):
    """jieba's algorithm over the words of `set_dictionary`."""

    frequencies: Mapping[str, int]
    normalize: bool = field(default=False, kw_only=True)

    def read_dictionary(self) -> tuple[Mapping[str, int], int]:
        return self.frequencies, sum(self.frequencies.values())


def _parse_frequency(value: Any) -> int | None:
    if value is None:
        return None
    try:
        if 0 <= float(value) <= MAX_FREQUENCY:
            return math.ceil(float(value))
    except TypeError, ValueError, OverflowError:
        pass
    raise SegmenterError(f"freq must be a number from 0 to {MAX_FREQUENCY:,}, got {value!r:.40}")
