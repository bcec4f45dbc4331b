"""BLEU, chrF, TER, WER and CER."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, filterfalse
from typing import Any, ClassVar, Literal, get_args

import numpy as np

from scorers.base import (
    Counts,
    Floats,
    Score,
    Scorer,
    Segment,
    Setting,
    Tally,
    Totals,
    compute_digest,
    compute_ratio,
)
from scorers.errors import ScoreError
from scorers.names import format_count
from scorers.translation import counting
from scorers.translation.tokenizing import select_tokenizer, tokenize_texts

Tokenizer = Literal["auto", "13a", "zh", "char", "intl", "none"]
Smoothing = Literal["exp", "none"]
type References = Sequence[str | Sequence[str]]
"""For each hypothesis, its reference or its several references."""

MAX_SEGMENT_CHARACTERS = 100_000
MAX_ORDER = 20
MISSING_TRANSLATION = "NO TRANSLATION AVAILABLE"
"""The placeholder that WMT's tools write for a segment without a translation."""

_BATCH_SIZE = 5_000  # Segments whose tokens are in memory at once.


@dataclass(kw_only=True)
class TranslationScorer(Scorer[References, Sequence[str]]):
    """Computes corpus-level translation metrics, from the same counts as sacrebleu.

    Attributes:
        tokenize: A sacrebleu tokenizer. `auto` selects `zh` for Chinese references, `char` for
            other unspaced scripts, and otherwise `13a`.
        smoothing: BLEU's smoothing method for n-gram orders without a match.
        lowercase: Whether BLEU, WER and CER are case-insensitive. As in sacrebleu, chrF is always
            case-sensitive and TER never is.
        max_order: BLEU's maximum n-gram order.
        chrf: Whether to compute chrF.
        ter: Whether to compute TER.
        error_rates: Whether to compute WER and CER.
        segment: A segmenter's `segment` method, which tokenizes for BLEU, TER and WER.
    """

    tokenize: Tokenizer = "auto"
    smoothing: Smoothing = "exp"
    lowercase: bool = False
    max_order: int = 4
    chrf: bool = True
    ter: bool = True
    error_rates: bool = True
    segment: Segment | None = None

    task = "mt"
    primary = "bleu"
    headline = ("bleu", "chrf", "ter", "wer", "cer")
    lower_is_better = ("ter", "wer", "cer")
    scales: ClassVar[Mapping[str, float]] = {"bleu": 100, "chrf": 100, "ter": 100}

    def __post_init__(self) -> None:
        for name, literal in (("tokenize", Tokenizer), ("smoothing", Smoothing)):
            if getattr(self, name) not in get_args(literal):
                choices = ", ".join(get_args(literal))
                raise ScoreError(f"unknown {name} {getattr(self, name)!r}; choose from {choices}")
        if type(self.max_order) is not int or not 1 <= self.max_order <= MAX_ORDER:
            raise ScoreError(
                f"max_order must be an integer from 1 to {MAX_ORDER}, got {self.max_order!r}"
            )
        if self.segment is not None and self.tokenize != "auto":
            raise ScoreError(f"segment cannot be combined with tokenize={self.tokenize!r}")

    def settings(self) -> dict[str, Setting]:
        settings = {name: value for name, value in vars(self).items() if name != "segment"}
        if self.max_order == TranslationScorer.max_order:  # Plain BLEU means BLEU-4.
            del settings["max_order"]
        return settings

    def score(self, gold: References, predicted: Sequence[str]) -> Score:
        """Score the hypotheses `predicted` against the references `gold`.

        Segments whose only reference is `MISSING_TRANSLATION` are not scored. The metric
        `missing_references` counts them, and `details["skipped_segments"]` numbers them from 1.
        """
        score = super().score(gold, predicted)
        if skipped := score.details.get("skipped_segments"):
            return replace(score, metrics=score.metrics | {"missing_references": len(skipped)})
        return score

    def count(self, gold: References, predicted: Sequence[str]) -> Tally:
        """Count the n-grams and edits of each hypothesis in `predicted` against `gold`."""
        rows, details = _remove_placeholders(_build_rows(gold, predicted))
        tokenize: str = "segmenter" if self.segment else self.tokenize
        if tokenize == "auto":
            tokenize = select_tokenizer([text for row in rows for text in row[1:]])
        batches, references = [], []
        for start in range(0, len(rows), _BATCH_SIZE):
            batch = rows[start : start + _BATCH_SIZE]
            tokens = self._tokenize_rows(batch, tokenize)
            batches.append(self._count_columns(batch, tokens, tokenize))
            # The tokenized references identify the segmenter in the signature.
            tokenized = [list(map(" ".join, row)) for row in tokens] if self.segment else batch
            references += ["\n".join(row[1:]) for row in tokenized]
        columns = {name: np.concatenate([part[name] for part in batches]) for name in batches[0]}
        identity: dict[str, Setting] = {
            "references": max(map(len, rows)) - 1,
            "tokenize": tokenize,
            "gold": compute_digest(references),
        }
        if empty := [n for n in self._orders if not columns[f"{n}-gram/total"].any()]:
            details["notes"].append(
                f"BLEU is 0, as no hypothesis has {format_count(empty[0], 'token')} or more"
            )
        is_copy = all(row[0] in row[1:] for row in rows)
        return Tally(Counts.of(columns), identity, details, equals_gold=is_copy)

    def metrics(self, totals: Totals) -> dict[str, Floats]:
        """Compute BLEU and the enabled metrics from `totals`."""
        length, reference_length = totals["hypothesis_length"], totals["reference_length"]
        shortfall = np.where(
            length > 0, np.exp(np.minimum(1 - compute_ratio(reference_length, length), 0)), 0.0
        )
        penalty = np.where(length < reference_length, shortfall, 1.0)
        metrics = {"bleu": 100 * penalty * self._compute_mean_precision(totals)}
        if self.chrf:
            metrics["chrf"] = counting.compute_chrf(totals)
        for name in self.lower_is_better:
            if f"{name}_edits" in totals:
                rate = compute_ratio(totals[f"{name}_edits"], totals[f"{name}_length"])
                metrics[name] = self.scales.get(name, 1) * rate
        metrics |= {name: totals[name] for name in ("wer_edits", "cer_edits") if name in totals}
        metrics["brevity_penalty"] = penalty
        for order in self._orders:
            matches, total = (
                totals[f"{order}-gram/{statistic}"] for statistic in ("matches", "total")
            )
            metrics[f"{order}-gram/precision"] = 100 * compute_ratio(matches, total)
        metrics |= {"hypothesis_length": length, "reference_length": reference_length}
        return metrics | {name: total for name, total in totals.items() if "-gram/" in name}

    @property
    def _orders(self) -> range:
        return range(1, self.max_order + 1)

    def _tokenize_rows(self, rows: list[list[str]], tokenize: str) -> counting.Rows:
        texts = list(chain.from_iterable(_lowercase_rows(rows) if self.lowercase else rows))
        if self.segment is None:
            return counting.regroup_texts(tokenize_texts(texts, tokenize), rows)
        return counting.regroup_texts(
            (" ".join(words).split() for words in self.segment(texts)), rows
        )

    def _count_columns(
        self, rows: list[list[str]], tokens: counting.Rows, tokenize: str
    ) -> dict[str, Floats]:
        columns = counting.count_bleu(tokens, self.max_order)
        if self.ter or self.error_rates:
            cased = _lowercase_rows(rows) if self.lowercase else rows
            is_unspaced = tokenize in ("zh", "char", "segmenter")
            words = [list(map(" ".join, row)) for row in tokens] if is_unspaced else cased
        if self.ter:
            columns |= counting.count_ter(_split_rows(_lowercase_rows(words)))
        if self.chrf:
            columns |= counting.count_chrf(rows)
        if self.error_rates:
            columns |= counting.count_edits("wer", _split_rows(words))
            columns |= counting.count_edits("cer", cased)
        return columns

    def _compute_mean_precision(self, totals: Totals) -> Floats:
        matches, total = (
            np.array([totals[f"{order}-gram/{statistic}"] for order in self._orders])
            for statistic in ("matches", "total")
        )
        if self.smoothing == "exp":  # The k-th order without a match gets 1 / 2**k of one.
            smoothed = 0.5 ** np.cumsum(matches == 0, axis=0) * (matches[0] > 0)
            matches = np.where(matches == 0, smoothed, matches)
        return np.nan_to_num(compute_ratio(matches, total)).prod(axis=0) ** (1 / self.max_order)


def _lowercase_rows(rows: list[list[str]]) -> list[list[str]]:
    return [list(map(str.lower, row)) for row in rows]


def _split_rows(rows: list[list[str]]) -> counting.Rows:
    return [list(map(str.split, row)) for row in rows]


def _build_rows(references: References, hypotheses: Sequence[str]) -> list[list[str]]:
    """List each hypothesis, then its references. Blank references are dropped if others exist."""
    if isinstance(references, str) or isinstance(hypotheses, str):
        raise ScoreError("pass lists of segments, not one string")
    references, hypotheses = _to_list(references), _to_list(hypotheses)
    if len(references) != len(hypotheses):
        raise ScoreError(
            f"{format_count(len(hypotheses), 'hypothesis', 'hypotheses')} but "
            f"{format_count(len(references), 'reference')}; give one entry for each hypothesis"
        )
    rows = []
    for item, (hypothesis, entry) in enumerate(zip(hypotheses, references, strict=True)):
        try:
            entries = [entry] if isinstance(entry, str) else _to_list(entry)
            texts = [str.strip(text) for text in entries if text is not None]
            row = [str.strip(hypothesis), *(list(filter(None, texts)) or [texts[0]])]
        except TypeError, IndexError:
            message = "needs a string as its hypothesis, and one or more as its references"
            raise ScoreError(f"segment {item + 1} {message}", item=item) from None
        if max(map(len, row)) > MAX_SEGMENT_CHARACTERS:
            message = f"is longer than the limit of {MAX_SEGMENT_CHARACTERS:,} characters"
            raise ScoreError(f"segment {item + 1} {message}", item=item)
        rows.append(row)
    return rows


def _remove_placeholders(rows: list[list[str]]) -> tuple[list[list[str]], dict[str, Any]]:
    """Return the rows that have a reference, without `MISSING_TRANSLATION`, and their details."""
    scored, skipped, reference_count, hypothesis_count = [], [], 0, 0
    for number, (hypothesis, *texts) in enumerate(rows, 1):
        if not (references := list(filterfalse(is_placeholder, texts))):
            skipped.append(number)
            continue
        reference_count += len(texts) - len(references)
        hypothesis_count += (is_missing := is_placeholder(hypothesis))
        scored.append(["" if is_missing else hypothesis, *references])
    blank_count = sum(bool(row[0]) and not row[1] for row in scored)
    if not any(row[1] for row in scored):
        raise ScoreError("the references contain no text", role="gold")
    notes = [
        template.format(format_count(count, "segment"), MISSING_TRANSLATION)
        for count, template in (
            (len(skipped), "left out {} with a missing reference ({})"),
            (reference_count, "in {}, ignored a missing reference ({}) and used the others"),
            (hypothesis_count, "scored {} with a missing hypothesis ({}) as empty"),
            (blank_count, "scored {} against an empty reference; to skip one, write {}"),
        )
        if count
    ]
    return scored, {"notes": notes} | ({"skipped_segments": skipped} if skipped else {})


def is_placeholder(text: str) -> bool:
    """Return whether `text` is `MISSING_TRANSLATION`, ignoring letter case and whitespace."""
    return " ".join(text.split(None, 3)).strip().upper() == MISSING_TRANSLATION


def _to_list(texts: Iterable[Any]) -> list[Any]:
    if hasattr(texts, "columns") or isinstance(texts, Mapping):
        raise ScoreError("pass lists of texts; a mapping or a table would be scored by its keys")
    return list(texts)
