import pytest
from hypothesis import given
from hypothesis import strategies as st

from segmenters import MaximumMatching, SegmenterError

LETTERS = "甲乙丙𠮷a"
words = st.sets(st.text(LETTERS, min_size=1, max_size=5), max_size=12)
texts = st.text(LETTERS + " \u3000\n", max_size=30)


def match_longest(run, dictionary, limit):
    result = []
    while run:
        sizes = [n for n in range(1, len(run) + 1) if run[:n] in dictionary and n <= limit]
        result.append(run[: max(sizes, default=1)])
        run = run[len(result[-1]) :]
    return result


def match_by_brute_force(text, dictionary, direction, limit):
    result = []
    for run in text.split():
        forward = match_longest(run, dictionary, limit)
        reversed_words = match_longest(run[::-1], {word[::-1] for word in dictionary}, limit)
        backward = [word[::-1] for word in reversed(reversed_words)]
        both = min(backward, forward, key=lambda cut: (len(cut), sum(len(w) == 1 for w in cut)))
        result += {"forward": forward, "backward": backward, "both": both}[direction]
    return result


@pytest.mark.parametrize("index", ["trie", "hash"])
@pytest.mark.parametrize("direction", ["forward", "backward", "both"])
@given(dictionary=words, text=texts, limit=st.none() | st.integers(1, 4))
def test_matching_equals_brute_force(direction, index, dictionary, text, limit):
    model = MaximumMatching(
        direction=direction, index=index, dictionary=dictionary, max_length=limit, normalize=False
    )
    assert model.cut(text) == match_by_brute_force(text, dictionary, direction, limit or 99)


@pytest.mark.parametrize("index", ["trie", "hash"])
@pytest.mark.parametrize("direction", ["forward", "backward", "both"])
def test_word_length_is_unlimited(direction, index):
    word = "".join(map(chr, range(0x4E00, 0x4E00 + 500)))
    model = MaximumMatching(direction=direction, index=index, dictionary=[word, word[:2]])
    assert model.cut(f"到{word}去") == ["到", word, "去"]


def test_width_is_normalized_only_for_lookup():
    text, dictionary = "…２０24年℃", ["20２４年"]
    assert MaximumMatching(dictionary=dictionary).cut(text) == ["…", "２０24年", "℃"]
    assert MaximumMatching(dictionary=dictionary, normalize=False).cut(text) == list(text)


def test_track_follows_resources():
    assert MaximumMatching(normalize=False).track == "closed"
    assert MaximumMatching().track == "closed+norm"
    assert MaximumMatching(dictionary=["春天"]).track == "open"
    assert MaximumMatching(user_dictionary=["春天"]).track == "open"


def test_unfitted_model_raises():
    with pytest.raises(SegmenterError, match="call fit"):
        MaximumMatching().cut("春天")
