"""A tool's output file as the system to score."""

from dataclasses import dataclass

from pipelines.tasks.scoring.words import SegmentedFile


@dataclass(kw_only=True)
class Precomputed(SegmentedFile):
    """The scored split as an external tool segmented it.

    Attributes:
        align: Whether the tool may have altered characters.
    """

    align: bool = False
