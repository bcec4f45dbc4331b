"""The accuracy of the linear models with a dictionary, of the default model, and of confidence."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import segmenters
from benchmarks.measure import Figures, get_data_directory
from benchmarks.models import load_pku
from pipelines.corpora.files import Files
from pipelines.corpora.universal_dependencies import UniversalDependencies
from scorers.words import WordScorer
from segmenters.kernels.code_points import UNCONSTRAINED

_BANDS = ((0.5, 0.7), (0.7, 0.85), (0.85, 0.95), (0.95, 0.995), (0.995, 1.0))


def build_tables(quick: bool) -> list[Figures]:
    """With `quick`, without svm."""
    model_classes = {"fastcrf": segmenters.FastCRF} | ({} if quick else {"svm": segmenters.SVM})
    models = {
        name: model_class().fit(load_pku().train, load_pku().dev)
        for name, model_class in model_classes.items()
    }
    return [
        _measure_lexicon_gain(),
        _measure_calibration(models),
    ]


def _measure_lexicon_gain() -> Figures:
    corpora = {
        "pku": load_pku(),
        "gsdsimp": _load_gsdsimp(),
        "a tenth of MSR": _load_files(
            train="msr-sample/train.txt", test="icwb2-data/gold/msr_test_gold.utf8"
        ),
        "forum": _load_files(
            **{role: f"domains/forum/{role}.txt" for role in ("train", "dev", "test")}
        ),
    }
    rows = []
    for name, splits in corpora.items():
        plain, with_lexicon = (
            _compute_f1(
                segmenters.FastCRF(lexicons=lexicons).fit(splits.train, splits.dev), splits.scored
            )
            for lexicons in ([], ["jieba"])
        )
        rows.append([name, f"{plain:.4f}", f"{with_lexicon:.4f}", f"{with_lexicon - plain:+.4f}"])
    return Figures(
        "What jieba's dictionary adds",
        "The test F1 of `fastcrf`, trained on each corpus with its default settings. jieba's "
        "dictionary was drawn partly from People's Daily, which is also the text of PKU, so PKU "
        "flatters it. The PKU training file is a reconstruction of the official one.",
        ["Corpus", "`fastcrf`", "With `lexicons=[jieba]`", "Gain"],
        rows,
    )


def _measure_calibration(models: dict[str, Any]) -> Figures:
    rows = []
    for split, gold in (("dev", load_pku().dev), ("test", load_pku().scored)):
        text = segmenters.TrainingText.of(gold)
        raw, is_unconstrained = (
            "".join(f"{line}\n" for line in gold).replace(" ", ""),
            text.constraints == UNCONSTRAINED,
        )
        for name, model in models.items():
            predicted = model.boundary_probabilities(raw)[is_unconstrained]
            confidence, is_correct = (
                np.maximum(predicted, 1 - predicted),
                (predicted > 0.5) == text.ends[is_unconstrained],
            )
            bands = [(confidence > low) & (confidence <= high) for low, high in _BANDS]
            rows.append([name, split, *(f"{is_correct[band].mean():.3f}" for band in bands)])
    return Figures(
        "Confidence",
        "The accuracy of the boundary decisions on PKU, by the model's confidence in them. "
        "The temperature is fitted on the dev split.",
        ["System", "Split", *(f"{low} to {high}" for low, high in _BANDS)],
        rows,
    )


def _load_gsdsimp() -> Any:
    no_download: Any = dict.fromkeys(("url", "train_sha256", "dev_sha256", "test_sha256"), "")
    return UniversalDependencies(name="gsdsimp", treebank="zh_gsdsimp", **no_download).load()


def _load_files(**paths: str) -> Any:
    absolute: dict[str, Any] = {
        role: str(get_data_directory() / path) for role, path in paths.items()
    }
    return Files(**absolute).load()


def _compute_f1(model: Any, gold: Sequence[str]) -> float:
    predicted = model.segment(sentence.replace(" ", "") for sentence in gold)
    return WordScorer().score(gold, predicted).metrics["f1"] or 0.0
