"""A bottom-k sample of raw text, read once and held in bounded memory."""

import logging
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from segmenters.errors import require
from segmenters.files.characters import HAN
from segmenters.text.validation import build_not_text_error

log = logging.getLogger(__name__)

MAX_CHARACTERS = 8_000_000
_MAX_PASSAGE_LENGTH = 256
_CJK = rf"(?:{HAN}|[、-〿，；：！？（）“”‘’])"
_TOKEN_CHARACTER = rf"(?:(?!{_CJK})\S)"
# A passage ends after a sentence if possible, and never inside a URL, number or Latin word.
_PASSAGE = re.compile(
    rf".{{1,{_MAX_PASSAGE_LENGTH - 2}}}[。！？][”’」』]?"
    rf"|.{{1,{_MAX_PASSAGE_LENGTH}}}(?!(?<={_TOKEN_CHARACTER}){_TOKEN_CHARACTER})"
    rf"|{_TOKEN_CHARACTER}++",
    re.DOTALL,
)
_SEGMENTED_TEXT = re.compile(rf"(?:(?<!\S){HAN}{{1,2}}\s+){{3}}")
_SPACE_BESIDE_CJK = re.compile(rf"(?<={_CJK})\s+|(?<!\s)\s++(?={_CJK})")


@dataclass(frozen=True)
class RawSample:
    """Distinct passages in hash order, so that every prefix is a uniform sample too.

    Attributes:
        passages: Each line, or part of a long line, with the number of its first line, from 1.
        read_count: The number of characters that were read.
        is_complete: Whether only duplicates were left out.
    """

    passages: dict[str, int]
    read_count: int
    is_complete: bool

    @classmethod
    def from_lines(
        cls, raw: Iterable[str], limit: int = MAX_CHARACTERS, *, keep_spaces: bool = False
    ) -> RawSample:
        """Sample the passages with the lowest hashes.

        Args:
            raw: The lines, which are streamed.
            limit: The approximate maximum number of characters to keep.
            keep_spaces: If false, lines that look segmented lose the spaces beside their Chinese.
        """
        require(not isinstance(raw, str | Path), "raw takes several lines, not one string or path")
        kept: dict[str, int] = {}
        read_count, size, segmented_count, max_hash = 0, 0, 0, None
        for line_number, line in enumerate(raw, 1):
            if not isinstance(line, str):
                raise build_not_text_error(line, f"line {line_number} of raw")
            # Isolated words would teach a model that running text has no boundaries.
            if not keep_spaces and _SEGMENTED_TEXT.search(line):
                line, segmented_count = _SPACE_BESIDE_CJK.sub("", line), segmented_count + 1
            for passage in _split_passages(line):
                read_count += len(passage)
                if passage not in kept and (max_hash is None or _hash_passage(passage) <= max_hash):
                    kept[passage] = line_number
                    size += len(passage)
                if size > 2 * limit:
                    kept = _keep_lowest_hashes(kept, limit)
                    size, max_hash = sum(map(len, kept)), max(map(_hash_passage, kept))
        if segmented_count:
            log.warning(f"{segmented_count:,} raw lines look segmented; their spaces are ignored.")
        passages = _keep_lowest_hashes(kept, limit)
        return cls(passages, read_count, max_hash is None and len(passages) == len(kept))

    @property
    def character_count(self) -> int:
        """The number of characters in the sample."""
        return sum(map(len, self.passages))

    def take_passages(self, character_count: int) -> list[str]:
        """Return a subsample of about `character_count` characters."""
        return take_prefix(self.passages, character_count)


def take_prefix(lines: Iterable[str], character_count: int) -> list[str]:
    """Return the shortest prefix of `lines` that has `character_count` characters, or all."""
    prefix = []
    for line in lines:
        if character_count <= 0:
            break
        prefix.append(line)
        character_count -= len(line)
    return prefix


def _split_passages(text: str) -> Iterator[str]:
    for line in text.replace("\r", "\n").split("\n"):  # A table's cell may have several lines.
        parts = _PASSAGE.findall(line) if len(line) > _MAX_PASSAGE_LENGTH else [line]
        yield from filter(None, map(str.strip, parts))


def _hash_passage(passage: str) -> int:
    return zlib.crc32(passage.encode("utf-8", "surrogatepass"))


def _keep_lowest_hashes(passages: dict[str, int], limit: int) -> dict[str, int]:
    lowest = take_prefix(sorted(passages, key=_hash_passage), limit)
    return {passage: passages[passage] for passage in lowest}
