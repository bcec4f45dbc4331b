"""The KeywordExtractor type: its parameters, what `fit` learns, and its storage."""

import dataclasses
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

import segmenters
from segmenters.base import Segmenter
from segmenters.errors import SegmenterError, require, require_choice
from segmenters.kernels.code_points import Spans, to_code_points
from segmenters.kernels.hash_table import HashTable
from segmenters.keywords.idf import (
    IdfTable,
    list_document_words,
    load_default_idf,
    read_idf,
    validate_idf,
)
from segmenters.keywords.ranker import Keywords, Ranker
from segmenters.keywords.stop_words import read_stop_words
from segmenters.keywords.word_classes import Lexicon, build_stop_table, load_class_table
from segmenters.keywords.word_table import build_folding_table, build_word_table, join_words
from segmenters.loading import load_by_name
from segmenters.storage.model_directory import Arrays, encode_text, read_model, write_model
from segmenters.text.validation import to_list, to_strings

if TYPE_CHECKING:
    from segmenters.tagging.tagger import PosTagger

type Method = Literal["phrases", "tfidf", "textrank"]
METHODS: tuple[Method, ...] = ("phrases", "tfidf", "textrank")
_BATCH_CHARACTERS = 1 << 15
_NO_FILTER = np.empty(0, np.bool_)
_MODELS = ("tagger", "segmenter")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class KeywordExtractor:
    """Finds the keywords of a text. Its parameters are immutable, and `fit` is optional.

    Args:
        method: `"phrases"` ranks runs of up to four words; `"tfidf"` and `"textrank"` single words.
        stop_words: Words that no keyword contains, in any letter case: a collection, or the path
            of a file with one on each line. They replace the default list.
        allowed_tags: If given, each word of a keyword has one of these part-of-speech tags.
        tagger: The source of those tags and of the words: a `PosTagger` or its directory. None
            selects `load_default_tagger()`.
        segmenter: The source of the words without `allowed_tags`: a segmenter or its directory.
            None selects the segmenter of `tagger`, or `general()`.
        idf: Each word's inverse document frequency: a mapping, or the path of a file with
            `word idf` on each line. None selects jieba's table. `fit` replaces it.
        normalize: Whether spellings that differ in width, letter case or script are one keyword.
        window: TextRank links two words that are fewer than this many words apart.

    Attributes:
        document_count: The number of documents that `fit` saw, or 0.
        document_frequencies: The number of those documents that contain each normalized word.
    """

    method: Method = "phrases"
    stop_words: Collection[str] | Path | str | None = None
    allowed_tags: Collection[str] | None = None
    tagger: PosTagger | Path | str | None = None
    segmenter: Segmenter | Path | str | None = None
    idf: Mapping[str, float] | Path | str | None = None
    normalize: bool = True
    window: int = 5

    document_count: int = dataclasses.field(default=0, init=False)
    document_frequencies: Mapping[str, int] = dataclasses.field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        require_choice("method", self.method, METHODS)
        is_valid = isinstance(self.window, Integral) and self.window >= 2
        require(is_valid, f"window must be an integer of at least 2, got {self.window!r}")
        require(
            self.segmenter is None or (self.tagger is None and self.allowed_tags is None),
            "with tagger or allowed_tags the tagger finds the words; give it the segmenter",
        )
        # Files are read now, so that a saved or pickled extractor does not depend on them.
        values = vars(self)
        if isinstance(self.stop_words, Path | str):
            values["stop_words"] = read_stop_words(self.stop_words)
        for name in ("stop_words", "allowed_tags"):
            if values[name] is not None:
                values[name] = frozenset(map(str.strip, to_strings(values[name], name))) - {""}
        require(self.allowed_tags != frozenset(), "allowed_tags is empty; None allows every tag")
        if self.idf is not None:
            is_path = isinstance(self.idf, Path | str)
            values["idf"] = (read_idf if is_path else validate_idf)(values["idf"])
        if isinstance(self.tagger, Path | str):
            values["tagger"] = segmenters.load(self.tagger)
        if isinstance(self.segmenter, Path | str) and self.segmenter != "general":
            values["segmenter"] = load_by_name(self.segmenter)
        is_valid = self.tagger is None or isinstance(self.tagger, segmenters.PosTagger)
        require(is_valid, f"tagger must be a PosTagger, got a {type(self.tagger).__name__}")
        is_valid = isinstance(self.segmenter, Segmenter | str | None)
        require(is_valid, f"segmenter must be a Segmenter, got a {type(self.segmenter).__name__}")

    def extract_keywords(self, text: str, top_k: int | None = 5) -> Keywords:
        """Find the keywords of one text.

        Args:
            text: Any string.
            top_k: The maximum number of keywords; None sets no limit.

        Returns:
            `(phrase, score)` pairs, best first, each spelled as at its first occurrence in `text`.
        """
        limit, (spans, is_allowed) = _to_limit(top_k), self._find_words(text)
        return self._ranker.rank_spans(text, to_code_points(text), spans, is_allowed, limit)

    def extract_keywords_batch(self, texts: Iterable[str], top_k: int | None = 5) -> list[Keywords]:
        """Find the keywords of many texts, which go to the segmenter together.

        Args:
            texts: A collection of strings, such as a list or one column of a data frame.
            top_k: As for `extract_keywords`.

        Returns:
            The result of `extract_keywords` for each text.
        """
        limit, keywords = _to_limit(top_k), []
        for text, stops in _join_batches(to_strings(texts, "the texts")):
            (spans, is_allowed), code_points = self._find_words(text), to_code_points(text)
            bounds = np.searchsorted(spans[:, 0], stops).tolist()
            keywords += [
                self._ranker.rank_spans(text, code_points, spans[i:j], is_allowed[i:j], limit)
                for i, j in pairwise([0, *bounds])
            ]
        return keywords

    def rank_words(
        self,
        words: Sequence[str],
        is_candidate: Sequence[bool] | None = None,
        top_k: int | None = None,
    ) -> Keywords:
        """Rank the words of a text that is already segmented, by TF-IDF or TextRank, as jieba does.

        No model is loaded, and only `stop_words` and words of one character are skipped.

        Args:
            words: The text's tokens. Whitespace and punctuation count towards `window`.
            is_candidate: Whether each token may be a keyword; None allows all.
            top_k: As for `extract_keywords`.

        Returns:
            `(word, score)` pairs, best first.
        """
        require(self.method != "phrases", "rank_words needs the method tfidf or textrank")
        try:
            tokens = list(map(str.strip, words if type(words) is list else to_list(words, "words")))
        except TypeError:
            to_strings(words, "words")  # Names the item.
            raise
        text, spans = join_words(tokens)
        is_allowed = np.array([True] * len(tokens) if is_candidate is None else is_candidate, bool)
        if is_allowed.shape != (len(tokens),):
            shapes = f"{(len(tokens),)}, got {is_allowed.shape}"
            raise SegmenterError(f"is_candidate must have shape {shapes}")
        ranker = self._word_ranker
        return ranker.rank_spans(text, to_code_points(text), spans, is_allowed, _to_limit(top_k))

    def fit(self, documents: Iterable[str]) -> Self:
        """Learn document frequencies from scratch. They replace `idf`, which TextRank ignores.

        Args:
            documents: Unsegmented texts. Their URLs, e-mail addresses and IDs are not stored.

        Returns:
            This extractor.

        Raises:
            SegmenterError: If `documents` is not a collection of strings, or all are blank.
        """
        texts = [text for text in to_strings(documents, "the documents") if text.strip()]
        require(texts, "fit needs at least one document that is not blank")
        folding, frequencies = build_folding_table(self.normalize), Counter[str]()
        for text, stops in _join_batches(texts):
            frequencies.update(
                list_document_words(text, self._segmenter.spans(text), stops, folding)
            )
        self._set_frequencies(len(texts), dict(sorted(frequencies.items())))
        return self

    def save(self, directory: Path | str) -> None:
        """Write the parameters and what `fit` learnt atomically, for `KeywordExtractor.load`.

        Args:
            directory: A new or empty directory, or that of an earlier model, which is replaced.
        """
        settings = {f.name: getattr(self, f.name) for f in dataclasses.fields(self) if f.init}
        models = {name: settings[name] for name in _MODELS if hasattr(settings[name], "save")}
        settings |= {name: name for name in models}
        settings |= {name: sorted(v) for name, v in settings.items() if isinstance(v, frozenset)}
        arrays: Arrays = {
            "words": encode_text("\n".join(self.document_frequencies)),
            "counts": np.array(
                [self.document_count, *self.document_frequencies.values()], np.int64
            ),
        }

        def write_files(staging: Path) -> None:
            for name, model in models.items():
                model.save(staging / name)

        write_model(Path(directory).expanduser(), type(self), settings, [], arrays, write_files)

    @classmethod
    def load(cls, directory: Path | str, *, trust: bool = False) -> Self:
        """Load an extractor that `save` wrote.

        Args:
            directory: The directory that was passed to `save`.
            trust: Whether to allow a segmenter that calls an external function.

        Raises:
            SegmenterError: If `directory` has no extractor, or a corrupt one.
        """
        try:
            saved = read_model(Path(directory).expanduser(), trust=trust)
            require("method" in saved.settings, f"it holds a {saved.class_name}")
            names = [name for name in _MODELS if saved.settings[name] == name]
            models = {name: segmenters.load(saved.folder / name, trust=trust) for name in names}
            extractor = cls(**saved.settings | models)
            document_count, *counts = saved.array("counts", np.int64, None).tolist()
            frequencies = dict(zip(saved.text("words").split(), counts, strict=True))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise SegmenterError(f"{directory} is not a saved {cls.__name__}: {error}") from error
        extractor._set_frequencies(document_count, frequencies)
        return extractor

    def __reduce__(self) -> tuple[Any, ...]:
        """Name only public paths, and leave out the tables."""
        state = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        if type(self) is KeywordExtractor:
            return segmenters.restore_model, ({}, "KeywordExtractor"), state
        return object.__new__, (type(self),), state

    def _set_frequencies(self, document_count: int, frequencies: dict[str, int]) -> None:
        vars(self).update(document_count=document_count, document_frequencies=frequencies)
        for name in ("_ranker", "_word_ranker"):
            vars(self).pop(name, None)

    def _find_words(self, text: str) -> tuple[Spans, NDArray[np.bool_]]:
        if self.allowed_tags is None:
            return self._segmenter.spans(text), _NO_FILTER
        spans, tag_ids = self._tagger.tag_spans(text)
        return spans, self._is_tag_allowed[tag_ids]

    @cached_property
    def _tagger(self) -> Any:
        return self.tagger or segmenters.load_default_tagger()

    @cached_property
    def _segmenter(self) -> Segmenter:
        if self.tagger is None and self.allowed_tags is None:
            return load_by_name(self.segmenter)
        return self._tagger.segmenter

    @cached_property
    def _is_tag_allowed(self) -> NDArray[np.bool_]:
        tags = self._tagger.tags
        for tag in sorted(self.allowed_tags or ()):
            require_choice("a tag in allowed_tags", tag, tags)
        return np.isin(tags, list(self.allowed_tags or ()))

    @cached_property
    def _ranker(self) -> Ranker:
        return self._build_ranker(load_class_table(self.allowed_tags is not None))

    @cached_property
    def _word_ranker(self) -> Ranker:
        return self._build_ranker(build_word_table([], [], normalize=True))

    def _build_ranker(self, class_table: HashTable) -> Ranker:
        normalize = bool(self.normalize)
        if self.method == "textrank":
            idf = IdfTable.from_values({"": 0}, normalize)
        elif self.document_count:
            frequencies = self.document_frequencies
            idf = IdfTable.from_frequencies(frequencies, self.document_count, normalize)
        elif isinstance(self.idf, dict):
            idf = IdfTable.from_values(self.idf, normalize)
        else:
            idf = load_default_idf(normalize)
        foldings = build_folding_table(normalize), build_folding_table(True)
        stop_table = build_stop_table(vars(self)["stop_words"])
        lexicon = Lexicon(*foldings, stop_table, bool(self.stop_words), class_table, *idf)
        return Ranker(self.method, int(self.window), lexicon)


def _to_limit(top_k: object) -> int:
    if type(top_k) is int and 0 <= top_k <= sys.maxsize:  # `Integral` is slow to check.
        return top_k
    if top_k is None:
        return sys.maxsize
    if not isinstance(top_k, Integral) or isinstance(top_k, bool) or top_k < 0:
        raise SegmenterError(f"top_k must be None or an integer of at least 0, got {top_k!r}")
    return min(int(top_k), sys.maxsize)


def _join_batches(texts: list[str]) -> Iterator[tuple[str, NDArray[np.int64]]]:
    """Join `texts` with LF into batches, and give the offset at which each text of a batch ends."""
    start = size = 0
    for stop, text in enumerate(texts, 1):
        size += len(text) + 1
        if size >= _BATCH_CHARACTERS or stop == len(texts):
            batch = texts[start:stop]
            yield "\n".join(batch), np.cumsum([len(item) + 1 for item in batch]) - 1
            start, size = stop, 0
