import pytest

import segmenters
from segmenters.checks import SENTENCES


@pytest.fixture(scope="session")
def tagger():
    """A small tagger, whose tags say whether a word has one character."""
    sentences = [
        [(word, "long" if len(word) > 1 else '"短"') for word in line.split()] for line in SENTENCES
    ]
    return segmenters.PosTagger(segmenters.MaximumMatching(), lexicons=[]).fit(sentences)
