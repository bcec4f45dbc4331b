"""Any segmenter as a spaCy tokenizer. spaCy imports this module at start-up, so it stays light."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from segmenters.base import Segmenter

_DISTRIBUTION = "segbench"
_STOCK_CHINESE_FILES = (
    "pkuseg_model/features.msgpack",
    "pkuseg_model/weights.npz",
    "pkuseg_processors",
    "cfg",
)


def create_tokenizer(model: str | None = None) -> Callable[[Any], SpacyTokenizer]:
    """Create the factory that spaCy finds as `segbench.Tokenizer.v1`.

    Args:
        model: A model or run directory, or None or `"general"` for the pretrained model.
    """
    return lambda nlp: SpacyTokenizer(nlp.vocab, model, nlp.meta)


class SpacyTokenizer:
    """Implements spaCy's tokenizer interface. A saved pipeline holds a copy of the model.

    Args:
        vocab: The pipeline's vocabulary.
        model: A segmenter, a model or run directory, or None for `general`. It is loaded at first
            use, so a saved pipeline opens after that directory is gone.
        meta: The pipeline's metadata. segbench is added to its requirements, for `spacy package`.
    """

    __module__ = "segmenters.adapters"  # The public path, for pickles.
    _meta: dict[str, Any] | None = None

    def __init__(
        self,
        vocab: Any,
        model: Segmenter | Path | str | None = None,
        meta: dict[str, Any] | None = None,
    ) -> None:
        self.vocab, self._meta = vocab, meta
        self._given = model  # A key in stored pickles.

    @cached_property
    def model(self) -> Segmenter:
        """The segmenter."""
        from segmenters.loading import load_by_name

        return load_by_name(self._given)

    def __call__(self, text: str) -> Any:
        """Return the `Doc` of `text`. A word owns the next space; other whitespace is a token."""
        return self._build_doc(text, self.model.cut(text))

    def pipe(self, texts: Iterable[str], batch_size: int = 1000) -> Iterator[Any]:
        """Yield the `Doc` of each of `texts`, which are segmented `batch_size` at a time."""
        for batch in batched(texts, batch_size, strict=False):
            yield from map(self._build_doc, batch, self.model.segment(batch), strict=True)

    def score(self, examples: Iterable[Any], **options: Any) -> dict[str, Any]:
        """Return spaCy's token metrics, such as `token_f`, on `examples`; ignore `options`."""
        from spacy.scorer import Scorer

        return Scorer.score_tokenization(examples)

    def to_disk(self, path: Path | str, **options: Any) -> None:
        """Save the model at `path`, in place of one of spaCy's tokenizers; ignore `options`."""
        path = Path(path)
        self.model.require_fitted()
        if _is_stock_tokenizer(path):
            _delete_stock_tokenizer(path)
        self.model.save(path)
        self._add_requirement()

    def from_disk(self, path: Path | str, **options: Any) -> Self:
        """Load the model at `path`, unless one of spaCy's tokenizers is there; ignore `options`."""
        from segmenters.loading import load
        from segmenters.storage.model_directory import list_model_files

        if list_model_files(Path(path)) or not _is_stock_tokenizer(Path(path)):
            self.model = load(path)
        self._add_requirement()
        return self

    def to_bytes(self, **options: Any) -> bytes:
        """Serialize the model's files; ignore `options`."""
        import srsly

        from segmenters.storage.model_directory import pack_directory

        with tempfile.TemporaryDirectory() as directory:
            self.to_disk(directory)
            return srsly.msgpack_dumps(pack_directory(Path(directory)))

    def from_bytes(self, data: bytes, **options: Any) -> Self:
        """Load the model from `data`, a result of `to_bytes`; ignore `options`."""
        import srsly

        from segmenters.storage.model_directory import unpack_directory

        with tempfile.TemporaryDirectory() as directory:
            unpack_directory(Path(directory), srsly.msgpack_loads(data))
            return self.from_disk(directory)

    def _build_doc(self, text: str, words: list[str]) -> Any:
        from spacy.tokens import Doc

        tokens, spaces, offset = [], [], 0
        for word in [*words, ""]:
            start = text.index(word, offset) if word else len(text)
            if offset < start:
                tokens.append(text[offset:start])
                spaces.append(False)
            if word:
                tokens.append(word)
                spaces.append(text.startswith(" ", start + len(word)))
                offset = start + len(word) + spaces[-1]
        return Doc(self.vocab, words=tokens, spaces=spaces)

    def _add_requirement(self) -> None:
        """spaCy detects only the distributions that have setuptools' `top_level.txt`."""
        if self._meta is not None:
            requirements = self._meta.get("requirements", [])
            if not any(re.match(rf"{_DISTRIBUTION}(?![\w.-])", line) for line in requirements):
                requirement = f"{_DISTRIBUTION}>={version(_DISTRIBUTION)}"
                self._meta["requirements"] = [*requirements, requirement]


def _is_stock_tokenizer(path: Path) -> bool:
    """Whether spaCy's rule-based tokenizer or its Chinese one wrote `path`."""
    import srsly

    with suppress(ValueError, TypeError):
        if path.is_file():
            return "prefix_search" in srsly.read_msgpack(path)
        return "segmenter" in srsly.read_json(path / "cfg")
    return False


def _delete_stock_tokenizer(path: Path) -> None:
    for file in [path] if path.is_file() else [path / name for name in _STOCK_CHINESE_FILES]:
        file.unlink(missing_ok=True)
    with suppress(OSError):  # It is absent, or has files that are not spaCy's.
        (path / "pkuseg_model").rmdir()
