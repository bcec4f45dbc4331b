"""The endpoints: each maps a validated request to JSON arrays with one item per text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import BaseModel

from pipelines.server import schema
from pipelines.server.serialization import Batch
from segmenters.kernels.code_points import Spans
from segmenters.kernels.trie import build_trie

if TYPE_CHECKING:
    from segmenters import KeywordExtractor, PosTagger, Segmenter

type Fields = dict[str, bytes]
"""The serialized value of each field of a response."""

_WARM_UP_TEXT = "研究人员在2024年用Python训练了机器学习模型。\n詳見 https://example.com 👍🏽"
_WARM_UP_BATCH_SIZES = 1, 200
"""Short and long batches run through different kernels."""


@dataclass(frozen=True)
class Endpoint[Request: schema.TextsRequest]:
    """One POST endpoint.

    Attributes:
        name: The path, without its slash.
        request_type: Validates the body.
        response_type: Describes the result. It is not used for validation, which is slow.
        annotate: Computes the response's fields.
    """

    name: str
    request_type: type[Request]
    response_type: type[BaseModel]
    annotate: Callable[[Batch, Request], Fields]

    def compute_response(self, request: Request) -> bytes:
        """Return the JSON body of the response to `request`."""
        fields = self.annotate(Batch.from_texts(request.texts), request)
        return b"{%b}" % b",".join(b'"%b":%b' % (k.encode(), v) for k, v in fields.items())

    def warm_up(self) -> None:
        """Load each kernel that a request can need, and build the model's tables."""
        for size in _WARM_UP_BATCH_SIZES:
            self.compute_response(self.request_type(texts=[_WARM_UP_TEXT] * size))
        # The first search builds the vocabulary's trie, whose memory most servers never need.
        build_trie("")


def build_segment_endpoint(model: Segmenter) -> Endpoint[schema.SegmentRequest]:
    """Return the endpoint `/segment` for `model`."""

    def segment_texts(batch: Batch, request: schema.SegmentRequest) -> Fields:
        predictor = model.get_predictor(request.search, request.query)
        return _serialize_words(batch, predictor.find_spans(batch.text), request)

    return Endpoint("segment", schema.SegmentRequest, schema.SegmentResponse, segment_texts)


def build_tag_endpoint(tagger: PosTagger) -> Endpoint[schema.TagRequest]:
    """Return the endpoint `/tag` for `tagger`."""

    def tag_texts(batch: Batch, request: schema.TagRequest) -> Fields:
        spans, tag_ids = tagger.tag_spans(batch.text)
        tags = batch.serialize_labels(spans, tagger.tags, tag_ids)
        return _serialize_words(batch, spans, request) | {"tags": tags}

    return Endpoint("tag", schema.TagRequest, schema.TagResponse, tag_texts)


def build_keywords_endpoint(extractor: KeywordExtractor) -> Endpoint[schema.KeywordsRequest]:
    """Return the endpoint `/keywords` for `extractor`."""

    def extract_keywords(batch: Batch, request: schema.KeywordsRequest) -> Fields:
        rows = extractor.extract_keywords_batch(batch.texts, request.top_k)
        return {
            "keywords": batch.serialize_rows([[phrase for phrase, _ in row] for row in rows]),
            "scores": batch.serialize_rows([[score for _, score in row] for row in rows]),
        }

    return Endpoint("keywords", schema.KeywordsRequest, schema.KeywordsResponse, extract_keywords)


def _serialize_words(batch: Batch, spans: Spans, request: schema.TagRequest) -> Fields:
    fields = {"words": batch.serialize_tokens(spans)}
    if request.offsets:
        fields["offsets"] = batch.serialize_offsets(spans, request.offset_unit)
    return fields
