"""Segments the scored text, and measures speed, memory and model size."""

from collections.abc import Sequence
from typing import Any

import segmenters
from pipelines.formats.words.spaced import remove_segmentation
from pipelines.runs.meters import MemoryGauge, get_directory_megabytes, measure_best_time
from pipelines.runs.run_directory import MODEL
from pipelines.tasks.segmentation.training import Trainer

_WARM_UP_CHARACTERS = 200
_tool_load_megabytes: dict[str, float] = {}
"""The most memory that loading each external tool has taken in this process."""


def predict_sentences(trainer: Trainer, model: Any, gold: Sequence[str]) -> list[str]:
    """Apply `model`, which `trainer` has fitted, to the text of the `gold` sentences."""
    return trainer.parse_output(trainer.get_decoder(model, gold)(_build_input(gold)))


def measure_inference(
    trainer: Trainer, model: Any, gold: Sequence[str]
) -> tuple[list[str], dict[str, float | None]]:
    """Save a model, and segment the scored text with a newly loaded copy of it.

    Peak memory therefore covers the same steps for trained, cached, pretrained and external
    models: loading and segmenting, without training or kernel compilation.

    Args:
        trainer: Applies the model, and has the workspace in which it is saved.
        model: A fitted model, or an `External` whose tool is not loaded yet.
        gold: The scored sentences.

    Returns:
        The predicted sentences, and the costs `chars_per_second`, `peak_memory_mb` and `model_mb`.
    """
    text = _build_input(gold)
    sample = text[:_WARM_UP_CHARACTERS] + "\n"
    segmenter, model_directory = trainer.get_segmenter(model), trainer.workspace.directory / MODEL
    is_external = isinstance(segmenter, segmenters.External)
    if not is_external:
        trainer.get_decoder(model, gold)(sample)
    if model.fitted:
        model.save(model_directory)
    # Fitting a tagger has already loaded its external tool, outside this measurement.
    gauge, is_measured = MemoryGauge(), model is segmenter or not is_external
    if not model.fitted:
        model.fit().save(model_directory)
    elif type(segmenter).__module__.startswith("segmenters."):
        model = segmenters.load(model_directory, trust=True)
    else:
        # A user's class may not save all its state, so its copy is measured but not scored.
        try:
            _measured_copy = segmenters.load(model_directory, trust=True)
        except segmenters.SegmenterError:
            is_measured = False
    decode = trainer.get_decoder(model, gold)
    decode(sample)
    preloaded_megabytes = _track_tool_memory(segmenter, gauge) if is_external else 0.0
    output, seconds = measure_best_time(lambda: decode(text))
    peak = gauge.read_peak_megabytes() if is_measured else None
    return trainer.parse_output(output), {
        "chars_per_second": (len(text) - len(gold)) / seconds,
        "peak_memory_mb": None if peak is None else peak + preloaded_megabytes,
        "model_mb": None if is_external else get_directory_megabytes(model_directory),
    }


def _track_tool_memory(model: Any, gauge: MemoryGauge) -> float:
    """Return the memory of a tool's module-level state that an earlier job has already loaded."""
    key = repr((model.function, model.arguments))
    megabytes = gauge.read_peak_megabytes() or 0.0
    _tool_load_megabytes[key] = max(_tool_load_megabytes.get(key, 0.0), megabytes)
    return _tool_load_megabytes[key] - megabytes


def _build_input(gold: Sequence[str]) -> str:
    return "\n".join([*remove_segmentation(gold), ""])
