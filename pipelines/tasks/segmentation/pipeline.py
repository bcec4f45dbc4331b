"""The pipeline that evaluates one segmenter on one corpus."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pipelines.config.components import Component
from pipelines.corpora.base import Corpus
from pipelines.corpora.splits import Split, Splits
from pipelines.messages.errors import InputError
from pipelines.runs import run_directory
from pipelines.runs.evaluation import Dataset, Evaluation
from pipelines.runs.provenance import hash_files
from pipelines.runs.run_directory import AUDIT, TRAINING_COUNTS
from pipelines.runs.workspace import Workspace
from pipelines.tasks.segmentation.corpus_cache import (
    build_audit_documents,
    load_corpus,
    load_training_corpus,
)
from pipelines.tasks.segmentation.precomputed import Precomputed
from pipelines.tasks.segmentation.prediction import Prediction, train_and_predict
from pipelines.tasks.segmentation.system import System
from pipelines.tasks.segmentation.training import Trainer
from scorers.errors import ScoreError
from scorers.words import SegmentedText
from segmenters.storage.model_directory import ARRAYS, MANIFEST

_ALTERED_OUTPUT = "output.txt"


@dataclass(kw_only=True)
class SegmentationPipeline:
    """Trains a segmenter and scores its words.

    Attributes:
        segmenter: The config of the system to score.
        corpus: The config of the scored corpus.
        train_corpus: The config of the training corpus; by default, `corpus`.
        standards: The configs of additional training corpora with other annotation standards.
        dictionary_encoding: The encoding of the dictionary files that `segmenter` names.
    """

    segmenter: Component
    corpus: Component
    train_corpus: Component | None = None
    standards: Mapping[str, Component] = field(default_factory=dict)
    dictionary_encoding: str = "utf-8"

    def __post_init__(self) -> None:
        self._system = System(self.segmenter, self.dictionary_encoding)
        self._scoring: Corpus = self.corpus.build()
        # If the same corpus is also named for training, its scored split must be held out.
        split = self._scoring.split
        self._training: Corpus = (self.train_corpus or self.corpus).build(split=split)
        self._standards = {
            name: config.build(split=split) for name, config in self.standards.items()
        }
        others = [*self._standards.values(), *([self._training] if self.train_corpus else [])]
        if any(corpus.folds or corpus.raw for corpus in others):
            raise InputError(
                "folds and raw belong to the scored corpus: set corpus.folds or corpus.raw"
            )
        self._corpora: list[Corpus] = [self._scoring, *others]
        self._raw = self._scoring.get_raw_text()
        if self._raw and not getattr(self.segmenter.target, "learns_raw_text", False):
            raise InputError(
                f"segmenter={self.segmenter.name} cannot learn from corpus.raw; fastcrf can"
            )

    @property
    def system(self) -> str:
        return self._system.name

    @property
    def dataset(self) -> str:
        return self._scoring.name

    def inputs(self) -> list[Path]:
        """Return every file or directory that the result depends on."""
        files = [path for corpus in self._corpora for path in corpus.list_input_files()]
        files += self._raw.list_files() if self._raw else []
        return files + self._system.list_input_files()

    def outputs(self) -> list[str]:
        """Return the names of the files that this pipeline adds to a run directory."""
        names = [AUDIT, TRAINING_COUNTS]
        if self.segmenter.target is not Precomputed:
            names += [
                run_directory.CURVE,
                *(f"{run_directory.MODEL}/{name}" for name in (MANIFEST, ARRAYS)),
            ]
        return names + [_ALTERED_OUTPUT] * bool(self.segmenter.settings.get("align"))

    def compute_digests(self) -> set[str]:
        """Return the hashes of all data that a run may record, without training anything."""
        scoring, training, standards = self._load_corpora()
        digests = {hash_files(self._raw.list_files())} if self._raw else set()
        # Runs of 0.2.0 held text out from every corpus, as `load_corpus` does by default.
        for splits in (scoring, training, *standards.values(), *map(load_corpus, self._corpora)):
            texts = splits.train, splits.dev, splits.whole_train, splits.scored
            digests.update(split.digest for split in (*texts, splits.official_words))
        return digests

    def evaluate(self, scorer: Component, workspace: Workspace) -> Evaluation:
        """Fit, segment and score.

        Args:
            scorer: The scorer's config.
            workspace: The job's workspace, in which the model is saved.
        """
        scoring, training, standards = self._load_corpora()
        gold, system = scoring.scored, self._system.build(training)
        if isinstance(system, Precomputed):
            prediction = Prediction(self._read_precomputed(system), resources=["unknown"])
        else:
            trainer, scores_dev = (
                self._build_trainer(standards, workspace),
                self._scoring.split == "dev",
            )
            prediction = train_and_predict(trainer, system, training, gold, scores_dev=scores_dev)
        try:
            result = self._score_sentences(
                scorer,
                gold,
                prediction.sentences,
                training,
                workspace,
                align=getattr(system, "align", False),
            )
        except ScoreError as error:
            raise InputError(f"{getattr(system, 'path', self.system)}: {error}") from error
        splits = [*prediction.training_splits, (self._scoring.split, gold)]
        datasets = [Dataset(role, split.name, split.source, split.digest) for role, split in splits]
        notes = [*prediction.notes, *(note for _, split in splits for note in split.notes)]
        return replace(
            result,
            datasets=(*prediction.raw_datasets, *datasets),
            costs=prediction.costs,
            metadata=self._build_metadata(prediction, training, scoring),
            notes=tuple(dict.fromkeys([*notes, *result.score.details.get("notes", ())])),
            leaks=tuple(prediction.leaks),
        )

    def _read_precomputed(self, file: Precomputed) -> list[str]:
        return file.read_sentences()

    def _build_trainer(self, standards: Mapping[str, Splits], workspace: Workspace) -> Trainer:
        joiner = getattr(self._scoring, "joiner", None)
        return Trainer(self._system, standards, self._raw, workspace, joiner=joiner)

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
        """Return the score and the run's files. `evaluate` adds the provenance."""
        documents = build_audit_documents(training, gold, use_cache=workspace.cache)
        has_vocabulary = scorer.accepts("vocabulary") and documents[AUDIT]["vocabulary"]
        scorer_options = {"vocabulary": documents[TRAINING_COUNTS]} if has_vocabulary else {}
        sentences = {run_directory.GOLD: gold, run_directory.PREDICTIONS: predicted}
        if align:
            scorer_options["align"] = True
            # Reports compare boundaries, which requires the same text in both files.
            projected = SegmentedText.from_sentences(predicted).project_onto(
                SegmentedText.from_sentences(gold)
            )
            sentences |= {run_directory.PREDICTIONS: projected, _ALTERED_OUTPUT: predicted}
        word_scorer = scorer.build(**scorer_options)
        texts = {name: "\n".join([*lines, ""]) for name, lines in sentences.items()}
        return Evaluation(word_scorer, word_scorer.score(gold, predicted), (), texts, documents)

    def _load_corpora(self) -> tuple[Splits, Splits, dict[str, Splits]]:
        """Return the scored corpus, the training corpus and the additional standards."""
        scoring = load_corpus(self._scoring)
        training = load_training_corpus(self._training, scoring) if self.train_corpus else scoring
        standards = {
            name: load_training_corpus(corpus, scoring) for name, corpus in self._standards.items()
        }
        return scoring, training, standards

    def _build_metadata(
        self, prediction: Prediction, training: Splits, scoring: Splits
    ) -> dict[str, Any]:
        """For a pretrained system, the training text only defines the OOV words."""
        resources = list(prediction.resources)
        if prediction.training_splits and not _have_same_training_data(training, scoring):
            resources.append(f"the {self._training.training_name} corpus")
        split = "train" if self._scoring.folds else self._scoring.split
        names = [corpus.training_name for corpus in (self._training, *self._standards.values())]
        optional = {
            "folds": self._scoring.folds,
            "provider": getattr(self._scoring, "provider", None) if split == "test" else None,
        }
        return {
            **prediction.metadata,
            **self._system.get_source_models(),
            **{name: value for name, value in optional.items() if value},
            "track": "open" if resources else prediction.metadata["track"],
            "resources": list(dict.fromkeys(resources)),
            "split": split,
            "train_dataset": " + ".join(names),
            "train_sentences": len(training.whole_train),
            "train_words": sum(sentence.count(" ") + 1 for sentence in training.whole_train),
        }


def _have_same_training_data(first: Splits, second: Splits) -> bool:
    return first is second or first.training_digests == second.training_digests
