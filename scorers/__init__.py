"""Scorers: gold and prediction in, counts and scores out. Each is imported on first use."""

import importlib
from typing import Any

_HOMES = {
    "Scorer": "base",
    "Score": "base",
    "Counts": "base",
    "Tally": "base",
    "ScoreError": "errors",
    "WordScorer": "words",
    "EntityScorer": "entities.scorer",
    "Tagging": "entities.inputs",
    "Entities": "entities.inputs",
    "EntityMetrics": "entities.labels",
    "tags_from_labels": "entities.labels",
    "CoreferenceScorer": "coreference.scorer",
    "Mention": "coreference.matching",
    "GapScorer": "gap",
    "TranslationScorer": "translation.scorer",
    "edit_distance": "translation.counting",
    "Rating": "translation.ratings",
    "rank_systems": "translation.ratings",
    "rank_language_pairs": "translation.ratings",
    "correlate": "translation.correlation",
    "correlate_metrics": "translation.correlation",
    "intervals": "significance",
    "paired_test": "significance",
    "compare": "significance",
    "breakdown": "significance",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"scorers has no {name!r}; choose from {', '.join(_HOMES)}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
