"""Gold and predicted clusters of all documents, reduced to their sizes and overlaps."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any

import numpy as np

from scorers.coreference.assignment import Integers
from scorers.coreference.matching import is_zero, match_mentions
from scorers.errors import Role, ScoreError
from scorers.names import format_examples

MAX_MENTIONS = 250_000
"""The limit for one document."""
type Clusters = Collection[Collection[Any]]
"""One document's entities. A mention is any hashable value, or a list such as [start, end]."""
type Documents = Mapping[str, Clusters] | Sequence[Clusters]


@dataclass(frozen=True)
class Partition:
    """The clusters of one annotation. Cluster ids are consecutive across documents.

    Attributes:
        cluster_ids: For each document, the cluster id of each mention.
        sizes: The size of each cluster; 0 for an excluded singleton.
        documents: The document index of each cluster.
        repeated: The number of duplicate mentions in each document.
    """

    cluster_ids: list[dict[Hashable, int]]
    sizes: Integers
    documents: Integers
    repeated: Integers

    @classmethod
    def from_documents(
        cls, documents: Mapping[str, Clusters], role: Role, singletons: bool
    ) -> Partition:
        """Index clusters. A duplicate mention stays in its first cluster.

        Args:
            documents: The clusters of each document, by name.
            role: The annotation's role, for error messages.
            singletons: Whether clusters of one mention are scored.

        Raises:
            ScoreError: If a document is malformed, or has more than `MAX_MENTIONS` mentions.
        """
        cluster_ids, repeated, first_id = [], [], 0
        for item, (name, clusters) in enumerate(documents.items()):
            try:
                mention_count, id_by_mention = _assign_cluster_ids(clusters, first_id)
            except TypeError, RecursionError:
                message = "must be a list of clusters, each a list of mentions"
                raise ScoreError(
                    f"{role} document {name} {message}", role=role, item=item
                ) from None
            if mention_count > MAX_MENTIONS:
                message = f"has more than the limit of {MAX_MENTIONS:,} mentions"
                raise ScoreError(f"{role} document {name} {message}", role=role, item=item)
            cluster_ids.append(id_by_mention)
            repeated.append(mention_count - len(id_by_mention))
            first_id += len(clusters)
        sizes = np.bincount(_flatten_ids(cluster_ids), minlength=first_id)
        if not singletons:
            sizes[sizes == 1] = 0
        document_indices = np.repeat(np.arange(len(documents)), list(map(len, documents.values())))
        return cls(cluster_ids, sizes, document_indices, np.array(repeated))

    def match_to(self, gold: Partition, *, by_head: bool) -> Partition:
        """Re-key `cluster_ids` by the matching mentions of `gold`, by head word if `by_head`."""
        cluster_ids = list(self.cluster_ids)
        for item, (gold_ids, predicted_ids) in enumerate(
            zip(gold.cluster_ids, self.cluster_ids, strict=True)
        ):
            if by_head or any(map(is_zero, gold_ids)):
                matches = match_mentions(
                    gold._list_scored_mentions(gold_ids),
                    self._list_scored_mentions(predicted_ids),
                    by_head=by_head,
                )
                cluster_ids[item] = {
                    matches[mention]: predicted_ids[mention] for mention in matches
                }
        return replace(self, cluster_ids=cluster_ids)

    def list_clusters(self, document: int) -> list[list[Hashable]]:
        """Return the scored clusters of the document with the index `document`."""
        cluster_ids = self.cluster_ids[document]
        clusters: dict[int, list[Hashable]] = {}
        for mention in self._list_scored_mentions(cluster_ids):
            clusters.setdefault(cluster_ids[mention], []).append(mention)
        return [clusters[cluster_id] for cluster_id in sorted(clusters)]

    def _list_scored_mentions(self, cluster_ids: Mapping[Hashable, int]) -> list[Hashable]:
        return [mention for mention, cluster in cluster_ids.items() if self.sizes[cluster]]


def compute_overlaps(gold: Partition, predicted: Partition) -> tuple[Integers, Integers, Integers]:
    """Return the `gold` id, the `predicted` id and the overlap of each intersecting pair."""
    gold_ids = _flatten_ids(gold.cluster_ids)
    matches = (
        map(predicted_ids.get, mentions, repeat(-1))
        for mentions, predicted_ids in zip(gold.cluster_ids, predicted.cluster_ids, strict=True)
    )
    matched_ids = np.fromiter(chain.from_iterable(matches), np.intp, len(gold_ids))
    is_scored = (gold.sizes[gold_ids] > 0) & (np.append(predicted.sizes, 0)[matched_ids] > 0)
    width = max(len(predicted.sizes), 1)
    pairs, shared = np.unique(
        gold_ids[is_scored] * width + matched_ids[is_scored], return_counts=True
    )
    return pairs // width, pairs % width, shared


def pair_documents(
    gold: Documents, predicted: Documents
) -> tuple[dict[str, Clusters], dict[str, Clusters], list[str]]:
    """Pair the documents of `gold` and `predicted`, by name or else by position.

    Returns:
        Both annotations in the gold's order, and the names of the documents with no prediction.
    """
    keys, responses = _index_by_name(gold), _index_by_name(predicted)
    if not keys:
        raise ScoreError("the gold contains no documents", role="gold")
    if not isinstance(predicted, Mapping):
        if len(keys) != len(responses):
            message = f"{len(keys)} gold documents but {len(responses)} predicted, with no names"
            raise ScoreError(message, role="predicted")
        responses = dict(zip(keys, responses.values(), strict=True))
    if unknown := [name for name in responses if name not in keys]:
        message = (
            f"the gold has no document {format_examples(unknown)}; it has {format_examples(keys)}"
        )
        raise ScoreError(message, role="predicted")
    missing = [name for name in keys if name not in responses]
    return keys, {name: responses.get(name, ()) for name in keys}, missing


def _index_by_name(documents: Documents) -> dict[str, Clusters]:
    pairs = documents.items() if isinstance(documents, Mapping) else enumerate(documents, 1)
    return {str(name): clusters for name, clusters in pairs}


def _flatten_ids(cluster_ids: list[dict[Hashable, int]]) -> Integers:
    return np.fromiter(chain.from_iterable(map(dict.values, cluster_ids)), np.intp)


def _assign_cluster_ids(clusters: Clusters, first_id: int) -> tuple[int, dict[Hashable, int]]:
    """Return the mention count, and the cluster id of each distinct mention."""
    if any(
        issubclass(item_type, str | Mapping) for item_type in {type(clusters), *map(type, clusters)}
    ):
        raise TypeError
    # Reverse order lets a mention's first cluster overwrite the others.
    reversed_clusters = list(enumerate(clusters, first_id))[::-1]
    try:
        cluster_ids = {
            mention: cluster_id for cluster_id, cluster in reversed_clusters for mention in cluster
        }
    except TypeError:
        cluster_ids = {
            _to_hashable(mention): cluster_id
            for cluster_id, cluster in reversed_clusters
            for mention in cluster
        }
    return sum(map(len, clusters)), cluster_ids


def _to_hashable(mention: Any) -> Hashable:
    if isinstance(mention, np.ndarray):
        mention = mention.tolist()
    if not isinstance(mention, list):
        return mention
    return tuple(map(_to_hashable, mention)) if list in map(type, mention) else tuple(mention)
