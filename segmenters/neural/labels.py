"""Maps the labels of a token-classification checkpoint to BMES tags."""

import re
from collections.abc import Sequence

from segmenters.errors import SegmenterError

_SPELLINGS = {
    "B": ("B", "BEGIN", "BEGINNING", "START"),
    "M": ("M", "I", "MID", "MIDDLE", "INSIDE"),
    "E": ("E", "L", "END", "LAST"),
    "S": ("S", "U", "W", "SINGLE", "UNIT"),
}
_TAG_BY_SPELLING = {name: tag for tag, names in _SPELLINGS.items() for name in names}
_SOURCE_TAGS = {"BEMS": "BMES", "BM": "BMMB"}
"""For each sorted tag set, the tags whose scores serve as those of B, M, E and S."""


def find_tag_columns(labels: Sequence[str], model_name: str) -> list[int]:
    """Find the logit column for each of the tags B, M, E and S.

    Letter case is ignored, and so is an affix that all labels share, as in `B-WORD` or `seg_b`.

    Args:
        labels: The checkpoint's labels, in the order of its logits.
        model_name: The checkpoint's name, for the error message.

    Returns:
        Four indices into `labels`. With BI labels, S uses the column of B, and M and E that of I.

    Raises:
        SegmenterError: The labels are neither BI nor BMES.
    """
    parts = [re.split(r"[\W_]+", str(label).strip().upper()) for label in labels]
    varying = [column for column in zip(*parts, strict=False) if len(set(column)) > 1]
    if len(varying) == 1 and len(set(map(len, parts))) == 1:
        tags = [_TAG_BY_SPELLING.get(name, "?") for name in varying[0]]
        if source_tags := _SOURCE_TAGS.get("".join(sorted(tags))):
            return [tags.index(tag) for tag in source_tags]
    raise SegmenterError(
        f"{model_name} has the labels {', '.join(map(repr, labels))}; expected BI or BMES labels "
        "for word segmentation in id2label of its config.json"
    )
