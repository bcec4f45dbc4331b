"""Builds the system under test from the `segmenter.*` settings and the files that they name."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipelines.config.components import Component, get_path_parameters
from pipelines.config.paths import expand_path
from pipelines.corpora.splits import Split, Splits
from pipelines.messages.errors import InputError
from segmenters.files.dictionary import read_dictionary
from segmenters.parameters import PathParameter

_OFFICIAL_WORDS = ("auto", "official")
"""Values that a run accepts for a dictionary parameter, if that parameter accepts `train`."""


@dataclass(frozen=True)
class System:
    """A segmenter's config. The segmenter's class declares which of its parameters are paths.

    Attributes:
        component: The validated `segmenter` node.
        encoding: The encoding of dictionary files.
    """

    component: Component
    encoding: str

    def __post_init__(self) -> None:
        if isinstance(self.component.target, type):  # The constructor validates the settings.
            self.component.build(**self._resolve_paths(lambda path: (), "train"))

    @property
    def name(self) -> str:
        """The system's name in reports."""
        settings = self.component.settings
        if self.component.name == "precomputed":
            return Path(settings["path"]).stem
        return settings["function"] if self.component.name == "callable" else self.component.name

    def get_source_models(self) -> dict[str, str]:
        """Return the short names of other segmenters that it learns from, by parameter."""
        return {
            name: Path(str(value)).name or str(value)
            for name, parameter, value in self._iterate_path_settings()
            if parameter.content == "model"
        }

    def list_input_files(self) -> list[Path]:
        """Return the files and directories that the settings name."""
        # `path` is the argument of `segmenters.load` and of `Precomputed`.
        names = list(filter(None, [self.component.settings.get("path")]))
        for _, parameter, value in self._iterate_path_settings():
            items = value if isinstance(value, list) else [value]
            names += [item for item in items if _is_path(parameter, item)]
        return [expand_path(str(name)) for name in names]

    def get_official_words(self, splits: Splits) -> Split | None:
        """Return the official word list of `splits` if it is the system's dictionary.

        Raises:
            InputError: If the settings require that list and `splits` has none.
        """
        for name, parameter, value in self._iterate_path_settings():
            if _selects_official_words(parameter, value):
                if value == "official" and not splits.official_words:
                    raise InputError(
                        "the corpus has no official word list for this run; that requires a SIGHAN "
                        f"corpus, split=test and train_fraction=1. Use segmenter.{name}=train"
                    )
                return splits.official_words or None
        return None

    def build(self, splits: Splits) -> Any:
        """Return a segmenter, or a `Precomputed`; `splits` supplies the official word list."""
        corpus_dictionary: Any = "train"
        if words := self.get_official_words(splits):
            from segmenters.text.vocabulary import CorpusWords

            corpus_dictionary = CorpusWords(word for word in words if len(word.split()) == 1)
        system = self.component.build(
            **self._resolve_paths(
                lambda path: read_dictionary(path, self.encoding), corpus_dictionary
            )
        )
        return system.segmenter if hasattr(system, "tag_texts") else system  # A saved tagger.

    def _iterate_path_settings(self) -> Iterator[tuple[str, PathParameter, Any]]:
        for name, parameter in get_path_parameters(self.component.target).items():
            if value := self.component.settings.get(name):
                yield name, parameter, value

    def _resolve_paths(self, read: Callable[[Path], Any], corpus_dictionary: Any) -> dict[str, Any]:
        """Replace dictionary files by their words, and expand `~` in other paths."""

        def resolve_value(parameter: PathParameter, value: Any) -> Any:
            if isinstance(value, list):
                return [resolve_value(parameter, item) for item in value]
            if _selects_official_words(parameter, value):
                return corpus_dictionary
            if not _is_path(parameter, value):
                return value
            if parameter.content == "dictionary":
                return read(expand_path(value))
            return str(expand_path(value)) if str(value).startswith("~") else value

        return {
            name: resolve_value(parameter, value)
            for name, parameter, value in self._iterate_path_settings()
        }


def _selects_official_words(parameter: PathParameter, value: Any) -> bool:
    return "train" in parameter.reserved and value in _OFFICIAL_WORDS


def _is_path(parameter: PathParameter, value: Any) -> bool:
    return bool(value) and not (
        value in parameter.reserved or _selects_official_words(parameter, value)
    )
