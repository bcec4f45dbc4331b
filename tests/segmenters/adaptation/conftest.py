"""A synthetic language, on which a model trains in a fraction of a second."""

import random
from types import SimpleNamespace

import pytest

import segmenters


@pytest.fixture(scope="session")
def language():
    """News, and a story that adds names."""
    rng = random.Random(0)
    letters = [chr(code) for code in range(0x4E00, 0x4E00 + 300)]
    letters = list(dict.fromkeys(segmenters.HMM().normalize_text("".join(letters))))
    words = letters[:60] + ["".join(rng.sample(letters, rng.choice([2, 2, 3]))) for _ in range(300)]
    weights = [1 / (rank + 20) for rank in range(len(words))]
    names = [
        letters[30 + number] + chr(0x6C40 + number) + chr(0x6C60 + number)
        for number in range(1, 13)
    ]

    def generate_sentences(count, extra=()):
        probabilities = weights + [0.02] * len(extra)
        return [
            " ".join([*rng.choices([*words, *extra], probabilities, k=12), "。"])
            for _ in range(count)
        ]

    story = generate_sentences(1200, names)
    return SimpleNamespace(
        words=words,
        names=names,
        news=generate_sentences(600),
        story=story,
        raw=[line.replace(" ", "") for line in story],
        test=generate_sentences(200, names),
    )


@pytest.fixture(scope="session")
def base(language):
    return segmenters.FastCRF(epochs=3).fit(language.news)
