"""MUC, B-cubed, CEAF, BLANC and LEA, from the overlaps of gold and predicted clusters.

As in the CoNLL reference scorer, counts pool over documents and a ratio of 0 to 0 is 0.
"""

from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from scorers.base import (
    Counts,
    Floats,
    Scorer,
    Setting,
    Tally,
    Totals,
    compute_digest,
    compute_ratio,
)
from scorers.coreference.assignment import Integers, select_best_pairs
from scorers.coreference.clusters import (
    Clusters,
    Documents,
    Partition,
    compute_overlaps,
    pair_documents,
)
from scorers.coreference.matching import match_mentions
from scorers.errors import Role, ScoreError
from scorers.names import format_count, format_examples

_CONLL = ("muc", "b_cubed", "ceaf_e")
# Each metric's columns: recall's numerator, precision's, and the unit that both divide by.
_FRACTIONS = {
    "muc": ("muc", "muc", "merges"),
    "b_cubed": ("b_cubed_gold", "b_cubed_predicted", "mentions"),
    "ceaf_m": ("ceaf_m", "ceaf_m", "mentions"),
    "ceaf_e": ("ceaf_e", "ceaf_e", "clusters"),
    "lea": ("lea_gold", "lea_predicted", "mentions"),
    "mentions": ("shared_mentions", "shared_mentions", "mentions"),
}


@dataclass(kw_only=True)
class CoreferenceScorer(Scorer[Documents, Documents]):
    """Scores documents of clusters, given as a mapping by name or as a list.

    Attributes:
        singletons: Whether clusters of one mention are scored, in both annotations.
        match: `exact` matches mentions by span. `head` matches them by head word, and requires
            every mention to be a `Mention` with a head.
    """

    singletons: bool = True
    match: Literal["exact", "head"] = "exact"

    task = "coref"
    primary = "conll_f1"
    headline = ("muc/f1", "b_cubed/f1", "ceaf_e/f1", "lea/f1", "conll_f1")

    def __post_init__(self) -> None:
        if self.match not in ("exact", "head"):
            raise ScoreError(f"unknown match {self.match!r}; choose exact or head")

    def settings(self) -> dict[str, Setting]:
        # Omitting the default preserves the signature of stored runs, which matched exactly.
        return {
            "singletons": self.singletons,
            **({"match": "head"} if self.match == "head" else {}),
        }

    def count(self, gold: Documents, predicted: Documents) -> Tally:
        """Count each metric's numerators and denominators, for `predicted` against `gold`."""
        keys, responses, missing = pair_documents(gold, predicted)
        key = Partition.from_documents(keys, "gold", self.singletons)
        response = Partition.from_documents(responses, "predicted", self.singletons)
        if not any(key.cluster_ids):
            raise ScoreError("the gold contains no mentions", role="gold")
        heads = []
        if by_head := self.match == "head":
            heads = _serialize_heads(key, list(keys), "gold")
            _serialize_heads(response, list(keys), "predicted")
        columns = _count_columns(key, response.match_to(key, by_head=by_head))
        columns["missing_documents"] = np.isin(list(keys), missing).astype(np.float64)
        notes = [
            format_count(int(repeats), f"repeated {role} mention")
            + " dropped; the first of each is kept"
            for role, repeats in (
                ("gold", key.repeated.sum()),
                ("predicted", response.repeated.sum()),
            )
            if repeats
        ]
        if missing:
            count = format_count(len(missing), "document")
            notes.append(
                f"the response lacks {count}, which lowers recall: {format_examples(missing)}"
            )
        if any(response.cluster_ids) and not np.any(columns["shared_mentions"]):
            notes.append("no predicted mention is a gold one; do both sides count tokens alike?")
        details = {"documents": list(keys), "missing_documents": missing, "notes": notes}
        # Sorted, because a cluster may be a set, whose order changes from run to run.
        serialized = (
            "".join(sorted(map(repr, cluster_ids.items()))) for cluster_ids in key.cluster_ids
        )
        sizes = {
            np.sum(columns[name]) for name in ("ceaf_m", "gold_mentions", "predicted_mentions")
        }
        pairs = zip(key.cluster_ids, response.cluster_ids, strict=True)
        equals_gold = len(sizes) == 1 and all(a.keys() == b.keys() for a, b in pairs)
        identity = {"gold": compute_digest([*keys, *serialized, *heads])}
        return Tally(Counts.of(columns), identity, details, equals_gold)

    def align_clusters(self, gold: Clusters, predicted: Clusters) -> list[list[list[Any]]]:
        """Return one document's gold and predicted clusters as they are scored.

        Args:
            gold: The gold clusters.
            predicted: The predicted clusters. A matched mention is replaced by its gold mention.
        """
        key, response = (
            Partition.from_documents({"": clusters}, "gold", self.singletons).list_clusters(0)
            for clusters in (gold, predicted)
        )
        by_head = self.match == "head"
        matches = match_mentions([*chain(*key)], [*chain(*response)], by_head=by_head)
        return [key, [[matches.get(m, m) for m in cluster] for cluster in response]]

    def metrics(self, totals: Totals) -> dict[str, Floats]:
        """Compute each metric's precision, recall and F1 from `totals`."""
        parts = {name: _compute_measures(totals, *columns) for name, columns in _FRACTIONS.items()}
        parts["blanc"] = _compute_blanc(totals)
        conll = sum(parts[name]["f1"] for name in _CONLL)
        return {
            "conll_f1": np.asarray(conll / 3),
            "conll_blanc_f1": (conll + parts["blanc"]["f1"]) / 4,
            **{name: totals[name] for name in ("repeated_mentions", "missing_documents")},
            **{
                f"{name}/{measure}": value
                for name in ("muc", "b_cubed", "ceaf_m", "ceaf_e", "blanc", "lea", "mentions")
                for measure, value in parts[name].items()
            },
            **{name: value for name, value in totals.items() if name.startswith("links/")},
        }


def _serialize_heads(partition: Partition, names: list[str], role: Role) -> list[str]:
    """Serialize each document's heads for the digest. Reject a mention without a head."""
    serialized = []
    for item, mentions in enumerate(partition.cluster_ids):
        heads = {mention: getattr(mention, "head", None) for mention in mentions}
        if headless := [mention for mention, head in heads.items() if head is None]:
            message = f"{role} document {names[item]} has no head for the mention {headless[0]}"
            raise ScoreError(f"{message}; matching by head needs them, as in CorefUD", role=role)
        serialized.append("".join(sorted(map(repr, heads.items()))))
    return serialized


def _count_pairs(sizes: ArrayLike) -> Floats:
    return np.multiply(sizes, np.subtract(sizes, 1)) / 2


def _count_columns(gold: Partition, predicted: Partition) -> dict[str, Floats]:
    keys, responses, shared = compute_overlaps(gold, predicted)
    key_sizes, response_sizes = gold.sizes[keys], predicted.sizes[responses]

    def sum_by_document(values: np.ndarray, documents: Integers = gold.documents[keys]) -> Floats:
        return np.bincount(documents, values, len(gold.cluster_ids)).astype(np.float64)

    similarity = 2 * shared / (key_sizes + response_sizes)
    columns: dict[str, Floats] = {
        "muc": sum_by_document(shared - 1),
        "ceaf_m": sum_by_document(
            shared * select_best_pairs(keys, responses, shared.astype(np.float64))
        ),
        "ceaf_e": sum_by_document(similarity * select_best_pairs(keys, responses, similarity)),
        "shared_mentions": sum_by_document(shared),
        "repeated_mentions": predicted.repeated.astype(np.float64),
    }
    # In LEA a singleton has one link, to itself, which only another singleton shares.
    lea_links = _count_pairs(shared) + ((key_sizes == 1) & (response_sizes == 1))
    links_among_shared = []
    for role, partition, clusters in (("gold", gold, keys), ("predicted", predicted, responses)):
        sizes, documents = partition.sizes, partition.documents
        cluster_sizes = sizes[clusters]
        mentions, links = (
            sum_by_document(sizes, documents),
            sum_by_document(_count_pairs(sizes), documents),
        )
        columns |= {
            f"{role}_mentions": mentions,
            f"{role}_clusters": sum_by_document(sizes > 0, documents),
            f"{role}_merges": sum_by_document(np.maximum(sizes - 1, 0), documents),
            f"{role}_links": links,
            f"{role}_non_links": _count_pairs(mentions) - links,
            f"b_cubed_{role}": sum_by_document(shared**2 / cluster_sizes),
            f"lea_{role}": sum_by_document(
                cluster_sizes * lea_links / np.maximum(_count_pairs(cluster_sizes), 1)
            ),
        }
        shared_sizes = np.bincount(clusters, shared, len(sizes))
        links_among_shared.append(sum_by_document(_count_pairs(shared_sizes), documents))
    return {
        **columns,
        **_build_link_matrix(columns, sum_by_document(_count_pairs(shared)), *links_among_shared),
    }


def _build_link_matrix(columns: Totals, both: Floats, gold: Floats, predicted: Floats) -> Totals:
    """Count BLANC's mention pairs by their gold status and their predicted status.

    A pair is absent from an annotation that lacks one of its mentions.
    """
    neither = _count_pairs(columns["shared_mentions"]) - gold - predicted + both
    return {
        "links/coreferent/coreferent": both,
        "links/coreferent/distinct": gold - both,
        "links/coreferent/absent": columns["gold_links"] - gold,
        "links/distinct/coreferent": predicted - both,
        "links/distinct/distinct": neither,
        "links/distinct/absent": columns["gold_non_links"] - neither - (predicted - both),
        "links/absent/coreferent": columns["predicted_links"] - predicted,
        "links/absent/distinct": columns["predicted_non_links"] - neither - (gold - both),
        "links/absent/absent": np.zeros_like(both),
    }


def _divide_or_zero(numerator: Floats, denominator: Floats) -> Floats:
    return np.where(denominator == 0, 0.0, compute_ratio(numerator, denominator))


def _compute_measures(
    totals: Totals, recall_column: str, precision_column: str, unit: str
) -> dict[str, Floats]:
    recall = _divide_or_zero(totals[recall_column], totals[f"gold_{unit}"])
    precision = _divide_or_zero(totals[precision_column], totals[f"predicted_{unit}"])
    f1 = _divide_or_zero(2 * precision * recall, precision + recall)
    return {"precision": precision, "recall": recall, "f1": f1}


def _compute_blanc(totals: Totals) -> dict[str, Floats]:
    """Average over links and non-links, omitting a class that the gold lacks."""
    linked, unlinked = "links/coreferent/coreferent", "links/distinct/distinct"
    links = _compute_measures(totals, linked, linked, "links")
    non_links = _compute_measures(totals, unlinked, unlinked, "non_links")
    first, second = np.sign(totals["gold_links"]), np.sign(totals["gold_non_links"])
    return {
        name: _divide_or_zero(first * links[name] + second * non_links[name], first + second)
        for name in links
    }
