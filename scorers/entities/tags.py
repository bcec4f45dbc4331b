"""Decodes tag sequences into token spans, for all tagging schemes at once.

Tags are first chunked as conlleval does. A scheme then defines which chunks are well formed, so
strict decoding is lenient decoding without the ill-formed chunks.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain, count
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from scorers.entities.inputs import Tags
from scorers.errors import Role, ScoreError
from scorers.spans.labelled import LabelledSpans, Mask

Scheme = Literal["IOB2", "IOB1", "IOE2", "IOE1", "IOBES", "BILOU", "BMES", "BIOS", "IO"]
SCHEMES: tuple[Scheme, ...] = get_args(Scheme)
"""In order of preference, where the tags fit several."""
_ALIASES = {"BIO": "IOB2", "IOE": "IOE2", "BIOES": "IOBES", "BIOUL": "BILOU", "BMEOS": "BMES"}
UNTYPED = "_"

_PREFIXED_TAG = re.compile(r"(?i:([BIMELSU])[-_](\S(?:.*\S)?))|([BIMELSU])", re.ASCII)
_SUFFIXED_TAG = re.compile(r"(\S(?:.*\S)?)[-_]([BIMELSU])", re.IGNORECASE | re.ASCII)
_BARE_TAG = re.compile(r"[^\W\d_](?:[\w./: -]*\w)?")
_PREFIX_BITS = {prefix: 1 << index for index, prefix in enumerate("BIMELSU")}
_B, _I, _M, _E, _L, _S, _U = _PREFIX_BITS.values()
_OPENING_BITS, _CLOSING_BITS = _B | _S | _U, _E | _L | _S | _U
_SCHEME_PREFIXES = ("BI", "BI", "IE", "IE", "BIES", "BILU", "BMES", "BIS", "I")
SCHEME_BITS = np.array([sum(map(_PREFIX_BITS.__getitem__, row)) for row in _SCHEME_PREFIXES])
"""The bit mask of each scheme's prefixes."""


class Tag(NamedTuple):
    """A parsed tag.

    Attributes:
        prefix: The prefix as a bit, or 0 for O.
        type: The entity type.
        is_bare: Whether the tag is a type without a prefix, which is read as I.
    """

    prefix: int
    type: str
    is_bare: bool = False


OUTSIDE = Tag(0, "")


@lru_cache(maxsize=1 << 14)
def parse_tag(tag: object) -> Tag | None:
    """Parse a `tag` of the form O, B-PER, PER-B or PER. Return None for any other value."""
    if not isinstance(tag, str):
        return None
    if tag in ("O", "o"):
        return OUTSIDE
    if match := _PREFIXED_TAG.fullmatch(tag):
        return Tag(_PREFIX_BITS[(match[1] or match[3]).upper()], match[2] or UNTYPED)
    if match := _SUFFIXED_TAG.fullmatch(tag):
        return Tag(_PREFIX_BITS[match[2].upper()], match[1])
    return Tag(_I, tag, is_bare=True) if _BARE_TAG.fullmatch(tag) else None


def normalize_scheme(name: str) -> str:
    """Return the canonical form of the scheme `name`, or `auto`.

    Raises:
        ScoreError: If there is no such scheme.
    """
    canonical = _ALIASES.get(name.upper(), name.upper())
    if canonical not in (*SCHEMES, "AUTO"):
        raise ScoreError(f"unknown scheme {name!r}; choose from auto, {', '.join(SCHEMES)}")
    return "auto" if canonical == "AUTO" else canonical


class TagLayer:
    """One layer of tags, with all sentences concatenated.

    Args:
        sentences: Tags of each sentence.
        role: The annotation that the layer belongs to.
        scheme: A canonical scheme name, or `auto`.

    Attributes:
        prefixes: Prefix bit of each token.
        type_names: The entity types that occur.
        is_bare: Whether all tags other than O are bare types.

    Raises:
        ScoreError: If a value is not a tag.
    """

    def __init__(self, sentences: Tags, role: Role, scheme: str = "auto") -> None:
        self._role = role
        self._first_indices = np.append(0, np.cumsum(np.fromiter(map(len, sentences), np.intp)))
        vocabulary: dict[str, int] = defaultdict(count().__next__)
        try:
            tag_ids = map(vocabulary.__getitem__, chain.from_iterable(sentences))
            self._tag_ids = np.fromiter(tag_ids, np.intp, self._first_indices[-1])
        except TypeError:
            raise ScoreError(f"each {role} sentence must be a flat list of tags") from None
        self._vocabulary = list(vocabulary)
        parsed = list(map(parse_tag, vocabulary))
        self._tags = [tag for tag in parsed if tag]
        self.type_names = {tag.type for tag in self._tags if tag.prefix}
        self.is_bare = {tag.is_bare for tag in self._tags if tag.prefix} == {True}
        # Only an O distinguishes bare types from parts of speech, or from a column of words.
        has_outside = role == "predicted" or OUTSIDE in parsed
        allows_bare = self.is_bare and (scheme == "IO" or (scheme == "auto" and has_outside))
        for tag_id, tag in enumerate(parsed):
            if tag is None or (tag.is_bare and not allows_bare):
                hint = "tags look like O or B-PER"
                hint += ", and the scheme IO takes bare types" * (self.is_bare and bool(tag))
                raise self.build_scheme_error(self._find_first(tag_id), scheme, hint)
        self.prefixes = np.array([tag.prefix for tag in self._tags], np.uint8)[self._tag_ids]
        if UNTYPED in self.type_names and len(self.type_names) > 1:
            index = self._find_first([tag.type for tag in self._tags].index(UNTYPED))
            raise self.build_error(
                index, f"{self.format_tag(index)} has no type, but other tags do"
            )

    def format_tag(self, index: int) -> str:
        """Return the tag of the token at `index`, truncated for a message."""
        return str(self._vocabulary[self._tag_ids[index]])[:40] or "an empty string"

    def encode_types(self, type_ids: Mapping[str, int]) -> NDArray[np.int16]:
        """Return the id in `type_ids` of each token's type, or -1 outside entities."""
        return np.array([type_ids.get(tag.type, -1) for tag in self._tags], np.int16)[self._tag_ids]

    def decode_chunks(self, type_ids: Mapping[str, int]) -> tuple[LabelledSpans, Mask]:
        """Decode the tags leniently.

        Args:
            type_ids: Id of each entity type.

        Returns:
            The token spans, and whether each is well formed, of shape (schemes, spans).
        """
        prefixes, types = self.prefixes, self.encode_types(type_ids)
        has_previous_type = np.zeros(len(prefixes) + 1, bool)
        has_previous_type[1:-1] = types[1:] == types[:-1]
        has_previous_type[self._first_indices] = False
        continues = has_previous_type.copy()
        continues[1:-1] &= (prefixes[1:] & _OPENING_BITS | prefixes[:-1] & _CLOSING_BITS) == 0
        starts = np.flatnonzero((prefixes > 0) & ~continues[:-1])
        stops = np.flatnonzero((prefixes > 0) & ~continues[1:]) + 1

        first, last = prefixes[starts], prefixes[stops - 1]
        is_opened, is_closed = first & _OPENING_BITS > 0, last & _CLOSING_BITS > 0
        has_valid_ends = {
            "IOB2": is_opened,
            "IOB1": ~is_opened | has_previous_type[starts],
            "IOE2": is_closed,
            "IOE1": ~is_closed | has_previous_type[stops],
            **dict.fromkeys(("IOBES", "BILOU", "BMES"), is_opened & is_closed),
            "BIOS": is_opened & (last != _B),
            "IO": ~is_opened,
        }
        has_valid_prefixes = np.bitwise_or.reduceat(prefixes, starts) & ~SCHEME_BITS[:, None] == 0
        is_valid = np.array([has_valid_ends[name] for name in SCHEMES]) & has_valid_prefixes
        return LabelledSpans(starts, stops, types[starts].astype(np.intp)), is_valid

    def build_error(self, index: int, message: str) -> ScoreError:
        """Build an error with `message` that locates the token at `index`."""
        sentence = int(np.searchsorted(self._first_indices, index, side="right")) - 1
        token = int(index - self._first_indices[sentence])
        message = f"{self._role} sentence {sentence + 1}, token {token + 1}: {message}"
        return ScoreError(message, role=self._role, item=sentence, token=token)

    def build_scheme_error(self, index: int, scheme: str, hint: str) -> ScoreError:
        """Build an error, ending in `hint`, for a tag at `index` that `scheme` does not have."""
        name = "an entity" if scheme == "auto" else f"{'an' if scheme[0] == 'I' else 'a'} {scheme}"
        return self.build_error(index, f"{self.format_tag(index)} is not {name} tag; {hint}")

    def _find_first(self, tag_id: int) -> int:
        return int(np.argmax(self._tag_ids == tag_id))
