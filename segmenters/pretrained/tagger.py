"""The default tagger: `general` with People's Daily's tags, trained at first use."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import segmenters
from segmenters.pretrained import people_daily, resources
from segmenters.pretrained.cache import get_cache_directory, get_or_train
from segmenters.pretrained.recipe import general, get_general_directory
from segmenters.pretrained.table_cache import use_cached_tables

if TYPE_CHECKING:
    from segmenters.tagging.tagger import PosTagger

_MODERN_COPY_COUNT = 2
RECIPE_VERSION = 1
"""Increase it when a change gives other tags, and say so in the changelog."""


def get_tagger_directory() -> Path:
    """Return the default tagger's cache directory. It holds a copy of `general`."""
    return get_cache_directory() / f"tagger-{RECIPE_VERSION}-{get_general_directory().name}"


def load_default_tagger(**overrides: Any) -> PosTagger:
    """Load a fitted tagger for everyday text, with the tag set of People's Daily.

    Args:
        **overrides: As for `load`: `user_dictionary`, `force_user_dictionary`, `keep_whole`, or
            a fitted `segmenter` to use in place of `general`.
    """
    load = partial(_load_tagger, **overrides)
    return get_or_train(get_tagger_directory().name, _train_tagger, load)


def _load_tagger(directory: Path, **overrides: Any) -> PosTagger:
    from segmenters.tagging.tagger import SEGMENTER_DIRECTORY

    tagger = segmenters.load(directory, **overrides)
    use_cached_tables(tagger, directory)
    if overrides.get("segmenter") is None:
        use_cached_tables(tagger.segmenter, directory / SEGMENTER_DIRECTORY)
    return tagger


def _train_tagger() -> PosTagger:
    corpus = people_daily.find_corpus_file("the default tagger").read_text(encoding="utf-8")
    segmenter = general()
    print(
        "Training the default tagger, once, from People's Daily, segbench's own sentences and "
        f"terms, and jieba's dictionary, into {get_tagger_directory()}.",
        file=sys.stderr,
    )
    modern = resources.read_sentences("train") * _MODERN_COPY_COUNT
    lexicons: list[Any] = ["jieba", resources.read_terms()]
    tagger = segmenters.PosTagger(segmenter, lexicons=lexicons, epochs=4, prune=0.3)
    return tagger.fit([*people_daily.join_names(corpus).split("\n"), *modern])
