"""Corpus statistics that affect the interpretation of a score."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from pipelines.analysis.string_search import HashedWords, find_inconsistencies, find_substrings
from segmenters.files.characters import HAN
from segmenters.kernels.code_points import to_code_points

_MAX_EXAMPLES = 10
_ASCII = np.r_[0x30:0x3A, 0x41:0x5B, 0x61:0x7B]
_FULL_WIDTH = _ASCII + 0xFEE0
_MIN_CHARACTERS = 20
_DOMINANT_FRACTION = 2 / 3
_HIGH_OOV_RATE = 0.25

type TrainAndScored = tuple[list[str], list[str]]


def audit_corpus(
    train: list[str],
    scored: list[str],
    vocabulary: Collection[str],
    folds: Sequence[TrainAndScored] = (),
) -> dict[str, Any]:
    """Measure sizes, OOV words, overlap, annotation inconsistency and script mismatches.

    Args:
        train: Training sentences. If empty, `vocabulary` represents the training text.
        scored: Scored sentences.
        vocabulary: The in-vocabulary words.
        folds: The training and scored sentences of each cross-validation fold. If given, overlap
            is measured within each fold.

    Returns:
        The content of `audit.json`. Its `rival_words`, which the error analysis needs, are the
        vocabulary words that occur in the scored text as substrings but never as words.
    """
    known = vocabulary if isinstance(vocabulary, set | frozenset) else frozenset(vocabulary)
    gold = Counter(" ".join(scored).split())
    oov = Counter({word: count for word, count in gold.items() if word not in known})
    statistics: dict[str, Any] = {
        "train": _count_units(train) if train else None,
        "scored": _count_units(scored),
        "vocabulary": len(known),
        "oov": {
            "rate": oov.total() / gold.total() if known and gold else None,
            "words": oov.total() if known else None,
            "examples": dict(oov.most_common(_MAX_EXAMPLES if known else 0)),
        },
        "overlap": _measure_overlap(folds or [(train, scored)]) if train else None,
        "inconsistent": find_inconsistencies(HashedWords.from_sentences(train), _MAX_EXAMPLES)
        if train
        else None,
        "writing": {
            "train": _count_character_styles(train or known),
            "scored": _count_character_styles(scored),
        },
    }
    absent_words = [word for word in known if word not in gold]
    return statistics | {
        "warnings": _build_warnings(statistics),
        "rival_words": find_substrings(absent_words, "".join(scored).replace(" ", "")),
    }


def _count_units(sentences: list[str]) -> dict[str, int]:
    spaces = sum(sentence.count(" ") for sentence in sentences)
    return {
        "sentences": len(sentences),
        "words": spaces + len(sentences),
        "characters": sum(map(len, sentences)) - spaces,
    }


def _measure_overlap(pairs: Sequence[TrainAndScored]) -> dict[str, Any]:
    """Measure the fraction of the scored text in the training text, and list shared sentences."""
    from segmenters.training.fingerprint import compute_overlap

    duplicates: list[str] = []
    fractions, sizes, conflict_count = [], [], 0
    for train, scored in pairs:
        texts, segmented = {sentence.replace(" ", "") for sentence in train}, set(train)
        matches = [sentence for sentence in scored if sentence.replace(" ", "") in texts]
        duplicates += matches
        conflict_count += sum(sentence not in segmented for sentence in matches)
        fractions.append(compute_overlap(scored, train))
        sizes.append(sum(map(len, scored)))
    return {
        "share": float(np.average(fractions, weights=sizes)),
        "sentences": len(duplicates),
        "segmented_differently": conflict_count,
        "examples": sorted(dict.fromkeys(duplicates), key=len, reverse=True)[:_MAX_EXAMPLES],
    }


def _count_character_styles(texts: Collection[str]) -> dict[str, int]:
    """Count digits and letters by width, and Han characters by script."""
    counts = np.bincount(to_code_points("".join(texts)), minlength=0x10000)
    han = to_code_points(
        "".join(re.findall(HAN, "".join(map(chr, np.flatnonzero(counts).tolist()))))
    )
    # The two national character sets overlap in just the characters that both scripts share.
    in_gb, in_big5 = (
        np.array([bool(chr(code).encode(codec, "ignore")) for code in han.tolist()], bool)
        for codec in ("gb2312", "big5")
    )
    return {
        "half-width": int(counts[_ASCII].sum()),
        "full-width": int(counts[_FULL_WIDTH].sum()),
        "simplified": int(counts[han[in_gb & ~in_big5]].sum()),
        "traditional": int(counts[han[in_big5 & ~in_gb]].sum()),
    }


def _find_dominant_style(counts: Mapping[str, int], styles: tuple[str, str]) -> str | None:
    total, style = sum(counts[style] for style in styles), max(styles, key=counts.__getitem__)
    is_dominant = total >= _MIN_CHARACTERS and counts[style] >= _DOMINANT_FRACTION * total
    return style if is_dominant else None


def _build_warnings(statistics: Mapping[str, Any]) -> list[str]:
    warnings = []
    for styles, subject in (
        (("half-width", "full-width"), "digits and letters"),
        (("simplified", "traditional"), "characters"),
    ):
        train, scored = (
            _find_dominant_style(counts, styles) for counts in statistics["writing"].values()
        )
        if train and scored and train != scored:
            warnings.append(
                f"Training has mostly {train} {subject}, the scored text {scored} ones. Such words "
                "count as OOV, and segmenters that do not normalize them lose accuracy."
            )
    rate = statistics["oov"]["rate"]
    if rate and rate > _HIGH_OOV_RATE:
        warnings.append(
            f"{rate:.0%} of the scored words are OOV: training is small, or unlike the scored text."
        )
    return warnings
