"""Word lists and base models as features."""

import random
import shutil

import numpy as np
import pytest

import segmenters
from segmenters import CRF, FastCRF, MaximumMatching, SegmenterError

_random = random.Random(0)
WORDS = [
    "".join(_random.choices([*map(chr, range(0x4E00, 0x4E80))], k=2 + n % 3)) for n in range(900)
]
TRAIN = [" ".join(WORDS[start : start + 6]) for start in range(0, 600, 6)]
UNSEEN = WORDS[600:]
"""Random words, each used once: only lexicon or base features can find their boundaries."""


def compute_recall(model):
    return len(set(model.cut("".join(UNSEEN))) & set(UNSEEN)) / len(UNSEEN)


def has_same_probabilities(first, second):
    text = "".join(UNSEEN)
    return np.array_equal(first.boundary_probabilities(text), second.boundary_probabilities(text))


@pytest.mark.parametrize("model_class", [FastCRF, CRF])
def test_lexicon_features_find_oov_words(model_class):
    plain, with_lexicon = model_class().fit(TRAIN), model_class(lexicons=[WORDS]).fit(TRAIN)
    assert compute_recall(plain) < 0.5 < 0.95 < compute_recall(with_lexicon)
    assert (plain.track, with_lexicon.track) == ("closed+norm", "open")


def test_lexicon_entries_are_not_forced():
    model = FastCRF(lexicons=[["天来"]]).fit(["春天 来 了"] * 9)
    assert model.cut("春天来了") == ["春天", "来", "了"]


def test_lexicon_frequencies_separate_words_from_noise():
    text = "".join(WORDS)
    noise = {text[i : i + size]: 1 for i in range(len(text)) for size in (2, 3)}
    counts = noise | {word[i : i + 2]: 5000 for word in WORDS for i in range(len(word) - 1)}
    binned, flat = (FastCRF(lexicons=[words]).fit(TRAIN) for words in (counts, set(counts)))
    assert compute_recall(flat) < 0.5 < 0.8 < compute_recall(binned)


def test_saved_model_contains_its_lexicons(tmp_path):
    file = tmp_path / "terms.txt"
    file.write_text("\r\n".join(WORDS[::2]), encoding="utf-8-sig")
    lexicons = ["jieba", file, set(WORDS[1::2])]
    model = FastCRF(lexicons=lexicons).fit(TRAIN)
    assert model.settings()["lexicons"] == lexicons
    assert model.resources == ["jieba's words", "the word list terms.txt", "a word list"]
    assert has_same_probabilities(
        model, FastCRF(lexicons=[WORDS[1::2], str(file), "jieba"]).fit(TRAIN)
    )
    model.save(tmp_path / "model")
    file.unlink()
    loaded = segmenters.load(tmp_path / "model")
    assert (tmp_path / "model" / "model.json").stat().st_size < 3000
    assert (
        has_same_probabilities(model, loaded)
        and loaded.track == "open"
        and compute_recall(loaded) > 0.9
    )
    assert has_same_probabilities(model, FastCRF(**loaded.settings()).fit(TRAIN))
    assert set(loaded.dictionaries()["lexicon"]) == set(map(model.normalize_text, WORDS))


def test_vocabulary_has_spellings_and_training_counts():
    model = FastCRF(lexicons=[["Ｔ恤", "春天", "New York"]]).fit(["春天 ２０２４年 来", "春天"])
    assert model.get_vocabulary().to_counts() == {"2024年": 1, "T恤": 1, "春天": 2, "来": 1}


@pytest.mark.parametrize("base_class", [FastCRF, MaximumMatching])
def test_saved_model_contains_its_base(base_class, tmp_path):
    shuffled = [" ".join(random.Random(seed).sample(WORDS, 900)) for seed in range(4)]
    base_class().fit(shuffled).save(tmp_path / "base")
    model = CRF(base=tmp_path / "base").fit(TRAIN)
    assert compute_recall(model) > 0.95 and model.track == "open"
    model.save(tmp_path / "model")
    shutil.rmtree(tmp_path / "base")
    loaded = segmenters.load(tmp_path / "model")
    assert has_same_probabilities(model, loaded) and has_same_probabilities(
        model, CRF(**loaded.settings()).fit(TRAIN)
    )


def test_stacked_model_overrides_base():
    base = FastCRF().fit(["江 泽民 来 了"] * 9)
    model = CRF(base=base).fit(["江泽民 来 了"] * 9)
    assert model.cut("江泽民来了") == ["江泽民", "来", "了"]


def test_unfitted_base_is_rejected():
    with pytest.raises(SegmenterError, match="a fitted segmenter"):
        FastCRF(base=FastCRF()).fit(TRAIN)


@pytest.mark.parametrize("method", ["word_ends", "end_probabilities"])
def test_base_output_of_wrong_length_is_rejected(method):
    members = {"word_ends": None, method: lambda self, code_points, constraints: np.ones(3)}
    base = type("Short", (segmenters.Segmenter,), members)().fit(TRAIN)
    with pytest.raises(SegmenterError, match=r"base model Short returned shape \(3,\)"):
        CRF(base=base).fit(TRAIN)
