"""Decodes all tag layers of an annotation under each language's tagging scheme."""

from collections.abc import Mapping

import numpy as np

from scorers.entities.inputs import Tagging
from scorers.entities.tags import SCHEME_BITS, SCHEMES, TagLayer
from scorers.errors import Role
from scorers.spans.labelled import Integers, LabelledSpans, Mask

# Gold with no entity of three tokens does not determine whether the middle prefix is I or M.
_IOBES_AND_BMES = [SCHEMES.index("IOBES"), SCHEMES.index("BMES")]
_BITS_WITH_I_OR_M = SCHEME_BITS.copy()
_BITS_WITH_I_OR_M[_IOBES_AND_BMES] = np.bitwise_or.reduce(SCHEME_BITS[_IOBES_AND_BMES])


class TagDecoder:
    """Decodes a `Tagging` into token spans.

    Args:
        tagging: The annotation.
        token_counts: Token count of each sentence.
        language_ids: Language id of each sentence.
        role: Whether the annotation is the gold or the prediction.
        scheme: A canonical scheme name, or `auto`.

    Attributes:
        type_names: The entity types that occur.
        is_bare: Whether a layer has bare types.
        fits_another_scheme: After `decode_spans`, whether the tags violate their scheme but are
            well formed in another.
    """

    def __init__(
        self,
        tagging: Tagging,
        token_counts: Integers,
        language_ids: Integers,
        role: Role,
        scheme: str,
    ) -> None:
        self._role, self._requested_scheme = role, scheme
        self._layers = [TagLayer(tags, role, scheme) for tags in (tagging.tags, *tagging.layers)]
        self._token_languages = np.repeat(language_ids, token_counts)
        self._scheme_ids = np.zeros(language_ids.max() + 1, np.intp)
        self.type_names = set().union(*(layer.type_names for layer in self._layers))
        self.is_bare = any(layer.is_bare for layer in self._layers)
        self.fits_another_scheme = False

    def format_schemes(self) -> str:
        """Return the names of the schemes that `decode_spans` used, joined by `+`."""
        return "+".join(dict.fromkeys(SCHEMES[scheme_id] for scheme_id in self._scheme_ids))

    def decode_spans(
        self, type_ids: Mapping[str, int], *, strict: bool, reference: TagDecoder | None = None
    ) -> tuple[LabelledSpans, Mask]:
        """Decode all layers leniently.

        Args:
            type_ids: Id of each entity type.
            strict: Whether to reject prefixes outside the scheme, and ill-formed gold.
            reference: The decoder whose schemes apply if the scheme is `auto`. Without one, each
                language gets the scheme that the fewest entities violate.

        Returns:
            The token spans, and which of them are well formed.

        Raises:
            ScoreError: If a tag is rejected.
        """
        chunks, masks = zip(*(layer.decode_chunks(type_ids) for layer in self._layers), strict=True)
        spans, is_valid = LabelledSpans.concatenate(chunks), np.hstack(masks)
        languages, scheme_bits = self._token_languages[spans.starts], SCHEME_BITS
        is_auto = self._requested_scheme == "auto"
        if not is_auto or self.is_bare:
            self._scheme_ids[:] = SCHEMES.index("IO" if is_auto else self._requested_scheme)
        elif reference is None:
            self._scheme_ids = _infer_schemes(is_valid, languages, len(self._scheme_ids))
        else:
            self._scheme_ids, scheme_bits = reference._scheme_ids, _BITS_WITH_I_OR_M
            is_valid[_IOBES_AND_BMES] = is_valid[_IOBES_AND_BMES].any(axis=0)
        is_well_formed = is_valid[self._scheme_ids[languages], np.arange(len(spans))]
        self.fits_another_scheme = not is_well_formed.all() and bool(is_valid.all(axis=1).any())
        layer_masks = np.split(is_well_formed, np.cumsum(list(map(len, chunks)))[:-1])
        for layer, layer_spans, mask in zip(self._layers, chunks, layer_masks, strict=True):
            if strict or not is_auto:
                self._check_prefixes(layer, scheme_bits)
            if strict and self._role == "gold":
                self._reject_ill_formed(layer, layer_spans[~mask])
        return spans, is_well_formed

    def compare_tags(self, other: TagDecoder, type_ids: Mapping[str, int]) -> Mask | None:
        """Mark the tokens whose tags equal those of `other`, comparing types by `type_ids`.

        Returns:
            The mask, or None if the two differ in layer count or in having bare types.
        """
        if (len(self._layers), self.is_bare) != (len(other._layers), other.is_bare):
            return None
        masks = [
            (left.prefixes == right.prefixes)
            & (left.encode_types(type_ids) == right.encode_types(type_ids))
            for left, right in zip(self._layers, other._layers, strict=True)
        ]
        return np.logical_and.reduce(masks)

    def _get_scheme(self, token_index: int) -> str:
        return SCHEMES[self._scheme_ids[self._token_languages[token_index]]]

    def _check_prefixes(self, layer: TagLayer, scheme_bits: Integers) -> None:
        tagged = np.flatnonzero(layer.prefixes)
        allowed_bits = scheme_bits[self._scheme_ids[self._token_languages[tagged]]]
        if len(invalid := tagged[layer.prefixes[tagged] & ~allowed_bits > 0]):
            hint = "set the correct scheme, or use lenient mode with the scheme auto"
            raise layer.build_scheme_error(invalid[0], self._get_scheme(invalid[0]), hint)

    def _reject_ill_formed(self, layer: TagLayer, spans: LabelledSpans) -> None:
        if len(spans):
            start, stop = spans.starts[0], spans.stops[0]
            tags = " ".join(map(layer.format_tag, range(start, stop)[:6]))
            raise layer.build_error(
                start,
                f"{tags} is not a well-formed {self._get_scheme(start)} entity "
                f"({len(spans)} in total); fix the tags, set the scheme, or use lenient mode",
            )


def _infer_schemes(is_valid: Mask, languages: Integers, language_count: int) -> Integers:
    """Return, for each language, the scheme that the fewest of its entities violate."""
    errors = np.array([np.bincount(languages[~row], minlength=language_count) for row in is_valid])
    preference = np.argsort(errors.sum(axis=1), kind="stable")
    return preference[errors[preference].argmin(axis=0)]
