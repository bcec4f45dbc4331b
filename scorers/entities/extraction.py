"""Extracts gold and predicted entities, in any representation, as spans of the gold text."""

import dataclasses
import unicodedata

import numpy as np

from scorers.base import compute_digest
from scorers.entities.inputs import Annotation, Entities, Tagging, split_into_tokens
from scorers.entities.lists import ListDecoder
from scorers.entities.schemes import TagDecoder
from scorers.errors import Role, ScoreError
from scorers.names import format_count, format_examples
from scorers.spans.alignment import TextAlignment
from scorers.spans.labelled import LabelledSpans, Mask
from scorers.spans.text import IndexedText

MAX_TYPES = 2_000


class ExtractedEntities:
    """The entities of two annotations of one text.

    Args:
        gold: The reference annotation.
        predicted: The system's annotation.
        strict: Whether to drop ill-formed predictions and reject ill-formed gold.
        scheme: A canonical scheme name, or `auto`.

    Attributes:
        alignment: The alignment of the two texts.
        text: The gold text, which all spans refer to.
        gold: Distinct gold spans.
        predicted: Distinct predicted spans, followed by an empty span for each absent mention.
        absent_mentions: Predicted mentions that do not occur in their sentences.
        ill_formed: Predicted spans that violate the scheme.
        has_gold_tag: Which tokens have the gold tag, or None if the tags are not comparable.
        type_names: Name of each type id.
        language_names: Name of each language id.
        language_ids: Language id of each sentence.
        scheme: The gold's schemes, or `offsets`.
        digest: Fingerprint of the gold.
        notes: Warnings for the user.
    """

    def __init__(
        self, gold: Annotation, predicted: Annotation, *, strict: bool, scheme: str
    ) -> None:
        self.text = _index_text(_fill_missing_text(gold, predicted, "gold"))
        predicted_text = _index_text(_fill_missing_text(predicted, gold, "predicted"))
        if isinstance(gold, Tagging) and not len(self.text.token_starts):
            raise ScoreError("the gold holds no tags", role="gold")
        if not len(gold):
            raise ScoreError("the gold holds no sentences", role="gold")
        self.alignment = TextAlignment(self.text, predicted_text)
        self.notes, self._strict = self.alignment.notes, strict
        languages = [] if gold.languages is None else list(map(str, gold.languages))
        self.language_names = sorted(set(languages))
        language_ids = {name: index for index, name in enumerate(self.language_names)}
        self.language_ids = np.zeros(len(gold), np.intp)
        self.language_ids[: len(languages)] = [language_ids[name] for name in languages]

        gold_decoder = self._build_decoder(gold, self.text, "gold", scheme)
        decoder = self._build_decoder(predicted, predicted_text, "predicted", scheme)
        self._type_ids = self._assign_type_ids(gold_decoder.type_names, decoder.type_names)
        self.ill_formed = self.gold = LabelledSpans.from_triples(())
        self.absent_mentions: list[str] = []
        self.has_gold_tag: Mask | None = None

        self._decode_gold(gold_decoder)
        if isinstance(decoder, ListDecoder):
            self.predicted = self._decode_lists(decoder, predicted_text, "predicted")
        elif isinstance(gold_decoder, TagDecoder) and self.alignment.is_by_token:
            reference = None if gold_decoder.is_bare else gold_decoder
            self.predicted = self._decode_predicted_tags(decoder, reference)
            self.has_gold_tag = gold_decoder.compare_tags(decoder, self._type_ids)
        else:
            self.predicted = self._decode_predicted_tags(decoder, None)

    def _build_decoder(
        self, annotation: Annotation, text: IndexedText, role: Role, scheme: str
    ) -> TagDecoder | ListDecoder:
        if isinstance(annotation, Entities):
            return ListDecoder(annotation, text, role)
        token_counts = np.diff(text.first_token_indices)
        return TagDecoder(annotation, token_counts, self.language_ids, role, scheme)

    def _decode_gold(self, decoder: TagDecoder | ListDecoder) -> None:
        """The digest uses token indices or offsets, which do not depend on the prediction."""
        if isinstance(decoder, TagDecoder):
            spans, _ = decoder.decode_spans(self._type_ids, strict=self._strict)
            spans = self._drop_duplicates(spans, "gold")
            self.gold = self._project_token_spans(spans, self.text)
            self.scheme = decoder.format_schemes()
            arrays = [self.text.first_token_indices, spans.starts, spans.stops]
        else:
            spans = self.gold = self._decode_lists(decoder, self.text, "gold")
            self.scheme, sentences = "offsets", self.text.find_sentences(spans.starts)
            offsets = self.text.sentence_offsets[sentences]
            arrays = [sentences, spans.starts - offsets, spans.stops - offsets]
        types = [self.type_names[type_id] for type_id in spans.labels.tolist()]
        encoded = (array.astype("<i4").tobytes().hex() for array in (*arrays, self.language_ids))
        self.digest = compute_digest([*types, *self.language_names, *encoded])

    def _decode_predicted_tags(
        self, decoder: TagDecoder, reference: TagDecoder | None
    ) -> LabelledSpans:
        strict = self._strict
        spans, is_valid = decoder.decode_spans(self._type_ids, strict=strict, reference=reference)
        spans = self._project_token_spans(spans, self.alignment.predicted)
        self.ill_formed = spans[~is_valid]
        if strict and (decoder.fits_another_scheme or len(self.ill_formed) > len(spans) / 2):
            self.notes.append(
                f"left out {_format_entity_count(len(self.ill_formed), 'predicted')} as ill-formed "
                f"in {decoder.format_schemes()}; lenient mode reads a prediction in any scheme"
            )
        return self._drop_duplicates(spans[is_valid] if strict else spans, "predicted")

    def _project_token_spans(self, spans: LabelledSpans, text: IndexedText) -> LabelledSpans:
        starts, stops = self.alignment.project_tokens(text)
        return LabelledSpans(starts[spans.starts], stops[spans.stops - 1], spans.labels)

    def _decode_lists(self, decoder: ListDecoder, text: IndexedText, role: Role) -> LabelledSpans:
        if decoder.padded_count:
            count = _format_entity_count(decoder.padded_count, role)
            self.notes.append(f"ignored the whitespace at the edges of {count}")
        located, absent = decoder.locate_mentions(self._type_ids, self.text, self.gold)
        if absent:
            index, mention, _ = absent[0]
            example = f"sentence {index + 1} lacks {mention[:40]!r}"
            if role == "gold":
                raise ScoreError(
                    f"gold {example}, which it lists as an entity", role=role, item=index
                )
            count = _format_entity_count(len(absent), role)
            self.notes.append(f"counted {count} as spurious for not being in the text; {example}")
            self.absent_mentions = [mention for _, mention, _ in absent]
        projected = self.alignment.project_spans(text, decoder.decode_offsets(self._type_ids))
        spans = self._drop_duplicates(LabelledSpans.concatenate([projected, located]), role)
        offsets = self.text.sentence_offsets
        empty = ((offsets[index], offsets[index], type_id) for index, _, type_id in absent)
        return LabelledSpans.concatenate([spans, LabelledSpans.from_triples(empty)])

    def _drop_duplicates(self, spans: LabelledSpans, role: Role) -> LabelledSpans:
        distinct = spans.drop_duplicates()
        if duplicate_count := len(spans) - len(distinct):
            count = _format_entity_count(duplicate_count, f"repeated {role}")
            self.notes.append(f"dropped {count}; each span and type counts once")
        return distinct

    def _assign_type_ids(self, gold: set[str], predicted: set[str]) -> dict[str, int]:
        """Types that differ only in letter case or width get one id and the gold's spelling."""
        spellings: dict[str, str] = {}
        canonical = {
            name: spellings.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)
            for name in (*sorted(gold), *sorted(predicted))
        }
        self.type_names = sorted(spellings.values())
        if len(self.type_names) > MAX_TYPES:
            role: Role = "gold" if len(gold) > MAX_TYPES else "predicted"
            raise ScoreError(f"more than the limit of {MAX_TYPES:,} entity types", role=role)
        if gold and predicted and gold.isdisjoint(canonical[name] for name in predicted):
            self.notes.append(
                f"no predicted type ({format_examples(sorted(predicted))}) "
                f"is a gold type ({format_examples(sorted(gold))})"
            )
        type_ids = {name: index for index, name in enumerate(self.type_names)}
        return {name: type_ids[spelling] for name, spelling in canonical.items()}


def _index_text(annotation: Annotation) -> IndexedText:
    if isinstance(annotation, Entities):
        return IndexedText.from_sentences(annotation.texts, len(annotation))
    if annotation.tokens is None:
        return IndexedText.from_tags(annotation.tags)
    return IndexedText.from_tokens(annotation.tokens)


def _fill_missing_text(annotation: Annotation, other: Annotation, role: Role) -> Annotation:
    """Copy the text of `other` into an `annotation` that needs a text and has none."""
    text = annotation.tokens if isinstance(annotation, Tagging) else annotation.texts
    are_both_tags = isinstance(annotation, Tagging) and isinstance(other, Tagging)
    if text is not None or are_both_tags or len(annotation) != len(other):
        return annotation
    texts = _index_text(other).sentences
    if isinstance(annotation, Entities):
        # Tokens do not record whitespace, so offsets without a mention cannot be validated.
        has_mentions = (len(entity) != 3 for row in annotation.entities for entity in row)
        if isinstance(other, Entities) or (texts and all(has_mentions)):
            return dataclasses.replace(annotation, texts=texts)
    elif texts is not None:
        rows = map(split_into_tokens, texts, map(len, annotation.tags), strict=True)
        if len(tokens := [row for row in rows if row is not None]) == len(annotation):
            return dataclasses.replace(annotation, tokens=tokens)
    message = "to compare tags with offsets, the tags need their tokens and the offsets their text"
    raise ScoreError(message, role=role)


def _format_entity_count(count: int, adjective: str) -> str:
    return format_count(count, f"{adjective} entity", f"{adjective} entities")
