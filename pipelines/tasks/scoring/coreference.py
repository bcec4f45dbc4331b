"""Scores a system's coreference clusters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipelines.formats.coreference.document import Document
from pipelines.formats.coreference.reader import parse_documents
from pipelines.formats.words.reader import list_files
from pipelines.messages.errors import InputError
from pipelines.runs.evaluation import Evaluation
from pipelines.tasks.scoring.base import FileScoring, add_details
from scorers.base import Score, Scorer
from scorers.coreference.matching import Mention
from scorers.coreference.scorer import CoreferenceScorer
from scorers.errors import Role, ScoreError
from scorers.names import format_examples
from segmenters.files.lines import read_lines

if TYPE_CHECKING:
    from pipelines.config.components import Component
    from pipelines.runs.workspace import Workspace


@dataclass(kw_only=True)
class CoreferencePipeline(FileScoring):
    """Scores files or directories in CoNLL-2012, CorefUD or JSON, pairing documents by name.

    Attributes:
        gold: The path of the key.
        gold_key: The JSON key, or the CoNLL column, of the gold clusters.
        predicted_key: The JSON key, or the CoNLL column, of the predicted clusters.
    """

    gold: str | None = None
    gold_key: str | None = None
    predicted_key: str | None = None

    task = "coref"
    sample_suffix = ".conll"

    def get_gold_settings(self) -> list[str]:
        return [] if self.gold is None else [self.gold]

    def evaluate(self, scorer: Component, workspace: Workspace) -> Evaluation:
        """Score the files, and store each document's words and clusters for the report."""
        evaluation = super().evaluate(scorer, workspace)
        if not isinstance(evaluation.scorer, CoreferenceScorer):
            return evaluation
        gold, predicted = self.inputs()
        keys = self._read_documents(gold, "gold", self.gold_key)[0]
        responses = self._read_documents(predicted, "predicted", self.predicted_key)[0]
        clusters = [
            _describe_document(evaluation.scorer, key, responses.get(name))
            for name, key in keys.items()
        ]
        return add_details(evaluation, clusters=clusters)

    def score(self, scorer: Scorer) -> tuple[Score, list[str]]:
        gold, predicted = self.inputs()
        keys = self._read_documents(gold, "gold", self.gold_key)[0]
        responses, lines = self._read_documents(predicted, "predicted", self.predicted_key)
        for response in responses.values():
            _require_same_document(response, keys)
        for name, key in keys.items():
            _require_mentions_inside([key, responses[name]] if name in responses else [key])
        gold_clusters, predicted_clusters = (
            {name: document.clusters for name, document in documents.items()}
            for documents in (keys, responses)
        )
        try:
            return scorer.score(gold_clusters, predicted_clusters), lines
        except ScoreError as error:
            raise InputError(f"{gold if error.role == 'gold' else predicted}: {error}") from None

    def _read_documents(
        self, path: Path, role: Role, key: str | None
    ) -> tuple[dict[str, Document], list[str]]:
        documents: dict[str, Document] = {}
        text = []
        for file in list_files(path):
            lines = read_lines(file, self.encoding)
            text += [] if role == "gold" else lines
            for document in parse_documents(lines, file, role, key):
                if (first := documents.setdefault(document.name, document)) is not document:
                    message = f"document {first.name} is in {first.path}, line {first.line}, too"
                    raise InputError.at(file, document.line, message)
        if not documents:
            raise InputError(f"{path} contains no documents")
        return documents, text


def _describe_document(
    scorer: CoreferenceScorer, key: Document, response: Document | None
) -> dict[str, Any]:
    """Return the words, and the outer token span of each scored mention that has one."""
    words = key.read_words() or (response.read_words() if response else [])
    annotations = scorer.align_clusters(key.clusters, response.clusters if response else [])
    gold, predicted = (
        [spans for cluster in clusters if (spans := list(filter(None, map(_get_span, cluster))))]
        for clusters in annotations
    )
    return {"tokens": list(map(str, words)), "gold": gold, "predicted": predicted}


def _get_span(mention: Any) -> list[int] | None:
    if not (isinstance(mention, Mention) or (isinstance(mention, tuple) and len(mention) == 2)):
        return None
    # Empty nodes have fractional positions.
    first, last = math.ceil(mention[0]), math.floor(mention[-1])
    return [first, last] if first <= last else None


def _require_same_document(response: Document, keys: Mapping[str, Document]) -> None:
    key = keys.get(response.name)
    if key is None:
        message = f"the gold has no document {response.name}; it has {format_examples(keys)}"
    elif (
        None not in (key.token_count, response.token_count)
        and key.token_count != response.token_count
    ):
        message = (
            f"document {key.name} has {response.token_count} tokens, "
            f"but {key.token_count} in {key.path}, line {key.line}"
        )
    else:
        return
    raise InputError.at(response.path, response.line, message)


def _require_mentions_inside(documents: Sequence[Document]) -> None:
    """Check the mentions against the token count, which either annotation may supply."""
    token_count = max(document.token_count or 0 for document in documents)
    for document in documents if token_count else ():
        for mention in (mention for cluster in document.clusters for mention in cluster):
            if isinstance(mention, tuple) and len(mention) == 2 and mention[1] >= token_count:
                message = (
                    f"the mention {list(mention)} lies outside document {document.name}, which has "
                    f"{token_count} tokens; expected its first and last token, counted from 0"
                )
                raise InputError.at(document.path, document.line, message)
