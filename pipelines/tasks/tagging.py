"""The pipeline that evaluates a segmenter and a part-of-speech tagger on a tagged corpus."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import segmenters
from pipelines.config.components import Component
from pipelines.corpora.splits import Split, Splits
from pipelines.formats.words.spaced import require_trainable
from pipelines.formats.words.tagged import (
    TagColumn,
    TaggedSentence,
    format_sentence,
    get_pairs,
    read_tagged,
)
from pipelines.messages.errors import InputError
from pipelines.runs import run_directory
from pipelines.runs.evaluation import Evaluation
from pipelines.runs.provenance import compute_fingerprint, hash_files
from pipelines.runs.workspace import Workspace
from pipelines.tasks.segmentation.fitting import FitResult, fit_model
from pipelines.tasks.segmentation.pipeline import SegmentationPipeline
from pipelines.tasks.segmentation.precomputed import Precomputed
from pipelines.tasks.segmentation.system import System
from pipelines.tasks.segmentation.training import LabelledSplits, Trainer, require_train
from segmenters.files.dictionary import read_dictionary, read_tagged_dictionary

if TYPE_CHECKING:
    from segmenters.base import Segmenter
    from segmenters.tagging.tagger import PosTagger


@dataclass(kw_only=True)
class TaggingPipeline(SegmentationPipeline):
    """Trains a segmenter and a tagger, and scores tagged words. The base class has more fields.

    Attributes:
        tagger: The tagger's config.
        tags: The tag column of CoNLL-U files.
    """

    tagger: Component
    tags: TagColumn = "upos"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._tagger = TaggerSystem(self.tagger, self.dictionary_encoding)
        for corpus in (self._scoring, self._training):  # Other standards need only words.
            corpus.tag_column = self.tags
        if self.segmenter.settings.get("align"):
            raise InputError("pipeline=tagging needs the gold's characters; remove segmenter.align")

    def inputs(self) -> list[Path]:
        """Return every file or directory that the result depends on."""
        return super().inputs() + self._tagger.list_input_files()

    def outputs(self) -> list[str]:
        """Return the names of the files that this pipeline adds to a run directory."""
        audit_files = run_directory.AUDIT, run_directory.TRAINING_COUNTS
        names = [name for name in super().outputs() if name not in audit_files]
        return [*names, run_directory.DETAILS]

    def _read_precomputed(self, file: Precomputed) -> list[str]:
        return read_tagged(
            file.path, file.format, file.encoding, gold=False, column=self.tags, joiner=file.joiner
        )

    def _build_trainer(self, standards: Mapping[str, Splits], workspace: Workspace) -> Trainer:
        return TaggerTrainer(self._system, standards, self._raw, workspace, self._tagger)

    def _score_sentences(
        self,
        scorer: Component,
        gold: Split,
        predicted: list[str],
        training: Splits,
        workspace: Workspace,
        *,
        align: bool,
    ) -> Evaluation:
        options = {"list_sentences": True} if scorer.accepts("list_sentences") else {}
        pos_scorer = scorer.build(**options)
        if pos_scorer.task == "words":
            raise InputError("pipeline=tagging cannot use a scorer of untagged words")
        score = pos_scorer.score(list(map(get_pairs, gold)), list(map(get_pairs, predicted)))
        sentences = {run_directory.GOLD: gold, run_directory.PREDICTIONS: predicted}
        texts = {
            name: "\n".join([*map(format_sentence, lines), ""]) for name, lines in sentences.items()
        }
        return Evaluation(pos_scorer, score, (), texts)


class TaggerSystem(System):
    """A tagger's config."""

    def build_tagger(self, segmenter: Segmenter) -> PosTagger:
        """Return an unfitted tagger for the words of `segmenter`."""
        settings = self._resolve_paths(self._load_dictionary, "train")
        return self.component.build(segmenter=segmenter, **settings)

    def _load_dictionary(self, path: Path) -> Any:
        """The tagger reads UTF-8 files itself, which keeps both the frequency and the tag."""
        if self.encoding == "utf-8":
            return path
        frequencies, tags = read_tagged_dictionary(path, self.encoding)
        return frequencies | tags


@dataclass(frozen=True)
class TaggerTrainer(Trainer):
    """Fits a tagger after each segmenter. The two are cached separately.

    Attributes:
        tagger: The tagger's config.
    """

    tagger: TaggerSystem

    def fit_system(
        self, model: Segmenter, splits: Splits, *, is_fold: bool = False
    ) -> tuple[FitResult[Any], LabelledSplits]:
        """Fit the segmenter `model` as the base class does, then a tagger that contains it."""
        train = require_train(splits)
        require_trainable(train, train.source)
        first, labelled = super().fit_system(model, splits, is_fold=is_fold)
        # A dev split that was held out from `train` is worth more as training text.
        dev = splits.dev if splits.dev and len(train) == len(splits.train) else None
        tagged = [("train", train), *([("dev", dev)] if dev else [])]
        cache_key = compute_fingerprint(
            self._compute_cache_key(splits, labelled + tagged),
            self.tagger.component.target,
            self.tagger.component.settings,
            hash_files(self.tagger.list_input_files()),
        )
        second = fit_model(
            self.tagger.build_tagger(first.model),
            self.workspace,
            map(get_pairs, train),
            map(get_pairs, dev or ()),
            load_model=segmenters.load,
            cache_key=None if is_fold else cache_key,
            label=f"tagger with {self.system.name} on {splits.train.name}",
            record_curve=False,  # The run's curve is the segmenter's.
            is_resumable=False,
        )
        is_trained = bool(labelled)
        result = replace(
            second,
            costs=_combine_costs(first.costs, second.costs) if is_trained else second.costs,
            was_parallel=first.was_parallel or second.was_parallel,
        )
        # The tagger's text includes the segmenter's, except for the other standards.
        other_standards = labelled[len(labelled) - len(self.standards) :]
        return result, tagged + other_standards

    def get_segmenter(self, model: PosTagger) -> Segmenter:
        """Return the segmenter of the tagger `model`."""
        return model.segmenter

    def list_dictionaries(self, model: PosTagger) -> dict[str, Any]:
        """Return the dictionaries of the segmenter of `model`, and the tagger's files."""
        files = self.tagger.list_input_files()
        return super().list_dictionaries(model) | {
            f"tagger's {path.name}": read_dictionary(path, self.tagger.encoding) for path in files
        }

    def get_decoder(self, model: PosTagger, gold: Sequence[str]) -> Callable[[str], Any]:
        """Return the function that tags each line of a text with `model`."""
        return lambda text: model.tag_texts(text.split("\n")[:-1])

    def parse_output(self, output: Any) -> list[str]:
        """Convert the `output` of the decoder to tagged sentences."""
        return [TaggedSentence(*zip(*pairs, strict=True)) for pairs in output]


def _combine_costs(*costs: Mapping[str, Any]) -> dict[str, float | None]:
    """The times of consecutive steps add up, and their peak memory does not."""
    combined = {}
    for name, combine in (("train_seconds", sum), ("train_memory_mb", max)):
        values = [step[name] for step in costs]
        combined[name] = None if None in values else combine(values)
    return combined
