"""The parameter `teacher`: a slow, accurate model that labels raw text for distillation."""

import sys
from collections.abc import Callable, Sequence
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np

import segmenters
from segmenters.adaptation.soft_labels import SoftLabels
from segmenters.base import Segmenter
from segmenters.errors import require
from segmenters.linear.word_lists import is_name_or_path
from segmenters.loading import load_by_name
from segmenters.training.text import TrainingText

_TRAINABLE = ("Bert", "BertCPU", "BiLSTM", "CRF", "FastCRF", "SVM", "HMM", "DAG", "Jieba")
TEACHER_NAMES = ("general", "bert_cpu", *_TRAINABLE, *(name.lower() for name in _TRAINABLE))
_BATCH_LINES = 400
_LOG_INTERVAL_SECONDS = 30


def resolve_teacher(
    teacher: Segmenter | Path | str, seed: int, *, trust: bool = False
) -> Segmenter:
    """Return the segmenter that `teacher` refers to.

    Args:
        teacher: A segmenter, a model directory, or a name such as `bert_cpu`.
        seed: The seed of a segmenter that is created by name.
        trust: Whether a saved model may call the external function that it names.
    """
    if isinstance(teacher, Segmenter):
        return teacher
    require(
        is_name_or_path(teacher),
        f"teacher must be a name, a directory or a segmenter, got {teacher!r:.40}",
    )
    class_names = {name.lower(): name for name in _TRAINABLE}
    if isinstance(teacher, str) and (name := class_names.get(teacher.lower().replace("_", ""))):
        model_class = getattr(segmenters, name)
        return model_class(seed=seed) if hasattr(model_class, "seed") else model_class()
    require(
        teacher == "general" or Path(teacher).expanduser().exists(),
        f"the teacher {teacher} is neither a model directory nor a segmenter's name, such as "
        "bert_cpu, bert or bilstm",
    )
    return load_by_name(teacher, trust=trust)


def needs_labels(teacher: Segmenter) -> bool:
    """Test whether `teacher` must first be trained on labelled text."""
    return teacher.needs_training and not teacher.fitted


def label_with_teacher(
    teacher: Segmenter,
    lines: Sequence[str],
    texts: Sequence[TrainingText],
    normalize_text: Callable[[str], str],
    on_progress: Callable[[int], object],
) -> SoftLabels:
    """Label raw text.

    Args:
        teacher: If it needs training, a clone is trained and it stays unfitted.
        lines: The raw text.
        texts: The labelled text. The clone learns from the complete texts, unweighted.
        normalize_text: The student's normalization.
        on_progress: Receives the number of characters in each labelled batch.
    """
    if needs_labels(teacher):
        text = TrainingText.joined([text for text in texts if text.is_complete])
        unweighted = TrainingText(text.code_points, text.boundary_labels)
        teacher = type(teacher)(**teacher.settings()).fit([unweighted])
    parts = []
    for batch in batched(lines, _BATCH_LINES, strict=False):
        parts.append(SoftLabels.from_model(teacher, batch, normalize_text))
        on_progress(sum(map(len, batch)))
    code_points = np.concatenate([part.code_points for part in parts])
    return SoftLabels(code_points, np.concatenate([part.logits for part in parts]))


def create_progress_bar(character_count: int) -> Any:
    """Create a bar for labelling `character_count` characters, which is written to logs too."""
    from tqdm import tqdm

    return tqdm(
        total=character_count,
        disable=not character_count,
        bar_format="The teacher is {percentage:.0f}% done; time left: {remaining}",
        smoothing=0,  # The estimate includes the teacher's training time.
        mininterval=1 if sys.stderr.isatty() else _LOG_INTERVAL_SECONDS,
        delay=1,
        leave=False,
    )
