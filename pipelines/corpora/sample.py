"""The small corpus that ships in the package."""

from dataclasses import dataclass
from pathlib import Path

from pipelines.corpora.base import Corpus, RawSplits, Source
from pipelines.formats.words.reader import Format

_SAMPLES = Path(__file__).parents[1] / "samples"


@dataclass(kw_only=True)
class Sample(Corpus):
    """A few hundred model-labelled sentences, or 80 tagged ones, for offline examples."""

    name: str = "sample"

    def read(self) -> RawSplits:
        directory = _SAMPLES / ("tagging" if self.tag_column else "segmentation")
        file_format: Format = "pos" if self.tag_column else "plain"
        return RawSplits(
            train=Source([directory / "train.txt"], file_format),
            test=Source([directory / "test.txt"], file_format),
            note="The sample corpus is tiny and model-labelled: its scores rank no segmenter.",
        )
