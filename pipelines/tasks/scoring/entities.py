"""The pipeline that scores a file of predicted entities."""

import copy
import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.config.paths import expand_path
from pipelines.formats.entities.detection import FORMATS
from pipelines.formats.entities.offsets import OFFSET_UNITS, convert_offsets
from pipelines.formats.entities.pairing import pair_sentences
from pipelines.formats.entities.reader import build_annotation, parse_entities
from pipelines.formats.entities.sentence import EntityFile, EntitySentence, ReadOptions
from pipelines.formats.entities.tag_normalization import BARE_TAG_MODES
from pipelines.formats.words.reader import list_files
from pipelines.messages.errors import InputError
from pipelines.tasks.scoring.base import FileScoring, attach_segmenter, get_file_stem
from scorers.base import Score, Scorer
from scorers.entities.scorer import EntityScorer
from scorers.errors import Role, ScoreError
from scorers.spans.alignment import MismatchError
from segmenters.files.lines import read_lines

CHOICES = {
    "format": FORMATS,
    "predicted_format": ("auto", *FORMATS),
    "offset_unit": OFFSET_UNITS,
    "predicted_offset_unit": OFFSET_UNITS,
    "bare_tags": BARE_TAG_MODES,
    "predicted_bare_tags": BARE_TAG_MODES,
}


@dataclass(kw_only=True)
class EntityPipeline(FileScoring):
    """Scores `predicted` against `gold`. A setting that is None is detected.

    Attributes:
        gold: A file, a brat directory, or a directory with a file or subdirectory for each
            language. Without `predicted`, it contains the prediction too.
        format: The format of both files.
        predicted_format: The prediction's format if it differs, or `auto` to detect it.
        offset_unit: The unit of the gold's offsets. The prediction's is this or code points.
        predicted_offset_unit: The unit of the prediction's offsets.
        bare_tags: Whether adjacent tokens with one bare tag are one entity (`io`) or one each
            (`token`), in both files.
        predicted_bare_tags: The same for the prediction, if it differs.
        gold_column: The gold's tag column, from 1 or back from -1, or a list of layers.
        predicted_column: The prediction's tag column or columns.
        gold_key: The JSON key of the gold.
        predicted_key: The JSON key of the prediction.
        labels: Name of each label id, as a list or a comma-separated string.
        model: Directory of a saved segmenter, to score the entities that it splits separately.
    """

    gold: str | None = None
    format: str | None = None
    predicted_format: str | None = None
    offset_unit: str | None = None
    predicted_offset_unit: str | None = None
    bare_tags: str | None = None
    predicted_bare_tags: str | None = None
    gold_column: int | list[int] | None = None
    predicted_column: int | list[int] | None = None
    gold_key: str | None = None
    predicted_key: str | None = None
    labels: str | list[str] | None = None
    model: str | None = None

    task = "ner"
    sample_suffix = ".conll"

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} must be one of {', '.join(choices)}, got {value!r}")

    @property
    def _is_combined(self) -> bool:
        return self.gold is not None and self.predicted is None

    @property
    def dataset(self) -> str:
        """The gold's name. A file that contains both annotations is named after the system."""
        return "entities" if self._is_combined else super().dataset

    def get_gold_settings(self) -> list[str]:
        """Return the `gold` setting as a list."""
        return [] if self.gold is None else [self.gold]

    def get_predicted_path(self) -> Path:
        """Return the file or directory that contains the prediction."""
        return self.get_gold_paths()[0] if self._is_combined else super().get_predicted_path()

    def inputs(self) -> list[Path]:
        """Return every path that the score depends on, brat's text files included."""
        files = super().inputs()
        texts = [file.with_suffix(".txt") for file in files if file.suffix == ".ann"]
        model = [] if self.model is None else [expand_path(self.model)]
        return [*files, *filter(Path.exists, texts), *model]

    def score(self, scorer: Scorer) -> tuple[Score, list[str]]:
        """Read both annotations and apply `scorer`.

        Returns:
            The score, and the lines of the prediction.

        Raises:
            InputError: If a file is invalid or ambiguous, or the two have different texts.
        """
        gold: list[EntitySentence] = []
        predicted: list[EntitySentence] = []
        predicted_lines: list[str] = []
        notes: list[str] = []
        for language, gold_path, predicted_path in self._pair_files():
            lines = read_lines(gold_path, self.encoding)
            gold_file = parse_entities(lines, gold_path, self._build_options("gold", scorer))
            lines = lines if self._is_combined else read_lines(predicted_path, self.encoding)
            options = self._build_options("predicted", scorer, gold_file)
            predicted_file = parse_entities(lines, predicted_path, options)
            gold_rows, predicted_rows, pairing_notes = pair_sentences(
                gold_file.sentences, predicted_file.sentences, gold_path
            )
            notes += [*gold_file.notes, *predicted_file.notes, *pairing_notes]
            notes += convert_offsets(gold_rows, self._list_offset_units("gold"), "gold")
            notes += convert_offsets(
                predicted_rows, self._list_offset_units("predicted"), "predicted"
            )
            for sentence in gold_rows:
                sentence.language = sentence.language or language
            for sentence in predicted_rows:
                sentence.language = None
            gold += gold_rows
            predicted += predicted_rows
            predicted_lines += [*([""] if predicted_lines else []), *lines]
            if len(gold) != len(predicted):
                break  # The scorer reports the first sentence at which these two files differ.
        scorer = attach_segmenter(scorer, self.model)
        if isinstance(scorer, EntityScorer):
            scorer = copy.copy(scorer)
            scorer.list_sentences = True
        try:
            score = scorer.score(build_annotation(gold), build_annotation(predicted))
        except ScoreError as error:
            raise _locate_error(error, gold, predicted) from None
        notes = list(dict.fromkeys([*notes, *score.details.get("notes", ())]))
        score = dataclasses.replace(score, details={**score.details, "notes": notes})
        return score, predicted_lines

    def _list_offset_units(self, role: Role) -> list[str]:
        if role == "predicted" and self.predicted_offset_unit:
            return [self.predicted_offset_unit]
        # A tool's export is often compared with the code point offsets of a Python program.
        units = [self.offset_unit, "codepoint" if role == "predicted" else None]
        return [unit for unit in dict.fromkeys(units) if unit] if self.offset_unit else []

    def _build_options(
        self, role: Role, scorer: Scorer, gold: EntityFile | None = None
    ) -> ReadOptions:
        columns = {"gold": _as_list(self.gold_column), "predicted": _as_list(self.predicted_column)}
        keys = {"gold": self.gold_key, "predicted": self.predicted_key}
        labels = self.labels.split(",") if isinstance(self.labels, str) else self.labels or []
        file_format, bare_tags = self.format, self.bare_tags
        if role == "predicted":
            file_format = self.predicted_format or file_format
            bare_tags = self.predicted_bare_tags or bare_tags
        options = ReadOptions(
            role=role,
            format=None if file_format == "auto" else file_format,
            bare_tags=bare_tags or ("io" if scorer.settings().get("scheme") == "IO" else None),
            encoding=self.encoding,
            is_combined=self._is_combined,
            columns=columns.pop(role),
            key=keys.pop(role),
            labels=list(map(str.strip, labels)),
            gold=gold,
        )
        if not self._is_combined:
            return options
        (other_columns,), (other_key,) = columns.values(), keys.values()
        other_keys = gold.keys if gold else [other_key.lower()] if other_key else []
        return dataclasses.replace(
            options, excluded_columns=other_columns, excluded_keys=other_keys
        )

    def _pair_files(self) -> Iterator[tuple[str | None, Path, Path]]:
        """Yield the language, gold file and predicted file of each pair."""
        gold, predicted = self.get_gold_paths()[0], self.get_predicted_path()
        if not gold.is_dir():
            yield None, gold, predicted
            return
        gold_files, predicted_files = _index_files(gold), _index_files(predicted)
        for name in sorted(gold_files.keys() ^ predicted_files.keys()):
            is_gold = name in gold_files
            file, directory = (
                (gold_files[name], predicted) if is_gold else (predicted_files[name], gold)
            )
            raise InputError(f"{file} has no file of its name in {directory}")
        for name, file in gold_files.items():
            yield None if ".ann" in file.suffixes else name[0], file, predicted_files[name]


def _as_list(column: int | list[int] | None) -> list[int]:
    return [column] if isinstance(column, int) else column or []


def _index_files(directory: Path) -> dict[tuple[str, ...], Path]:
    """Map each relative path without its suffix to its file."""
    if directory.is_file():
        raise InputError(f"the gold is a directory, so {directory} must be one too")
    files: dict[tuple[str, ...], Path] = {}
    paths = list_files(directory)
    for file in [path for path in paths if ".ann" in path.suffixes] or paths:
        name = (*file.relative_to(directory).parent.parts, get_file_stem(file))
        if files.setdefault(name, file) != file:
            raise InputError(f"{files[name]} and {file} differ only in suffix; keep one")
    return files


def _locate_error(
    error: ScoreError, gold: Sequence[EntitySentence], predicted: Sequence[EntitySentence]
) -> InputError:
    def format_location(sentences: Sequence[EntitySentence]) -> str:
        if error.item is None:
            return str(sentences[0].path)
        if error.item >= len(sentences):
            return f"{sentences[-1].path}, the end"
        sentence = sentences[error.item]
        return f"{sentence.path}, line {sentence.get_line_number(error.token)}"

    location = format_location(gold if error.role == "gold" else predicted)
    against = f", against {format_location(gold)}" if isinstance(error, MismatchError) else ""
    return InputError(f"{location}{against}: {error}")
