"""The pretrained segmenter. It is trained at first use, since its corpus is not ours to ship."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import segmenters
from segmenters.pretrained.cache import get_cache_directory, get_or_train
from segmenters.pretrained.table_cache import use_cached_tables

if TYPE_CHECKING:
    from segmenters.base import Segmenter

RECIPE = 2
"""Increase it when a change gives other words, and say so in the changelog."""
_DICTIONARY_NOTICE = (
    "The dictionaries are jieba's (MIT), cutword's (Apache-2.0) and CC-CEDICT (CC BY-SA 4.0)."
)


def get_general_directory() -> Path:
    """Return the cache directory of the pretrained segmenter."""
    return get_cache_directory() / f"general-{RECIPE}"


def general(**overrides: Any) -> Segmenter:
    """Load a fitted segmenter for everyday text, after training it if it is not in the cache.

    Args:
        **overrides: As for `load`: `user_dictionary`, `force_user_dictionary` or `keep_whole`.
    """

    def load_model(directory: Path) -> Segmenter:
        model = segmenters.load(directory, **overrides)
        use_cached_tables(model, directory)
        return model

    return get_or_train(get_general_directory().name, _train_model, load_model)


def _train_model() -> Segmenter:
    from segmenters.pretrained.people_daily import LICENSE_NOTICE
    from segmenters.pretrained.sources import Sources
    from segmenters.pretrained.training import train_general

    sources = Sources.from_packages()
    print(
        "Training the pretrained model, once, from People's Daily, segbench's own sentences and "
        f"terms, and three dictionaries, into {get_general_directory()}.",
        LICENSE_NOTICE,
        _DICTIONARY_NOTICE,
        sep="\n",
        file=sys.stderr,
    )
    return train_general(sources)
