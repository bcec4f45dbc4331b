import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from segmenters import DAG, FastJieba, Jieba
from segmenters.files.jieba_package import import_jieba, read_jieba_dictionary


def enumerate_segmentations(text):
    if not text:
        yield []
    for size in range(1, len(text) + 1):
        yield from ([text[:size], *rest] for rest in enumerate_segmentations(text[size:]))


@given(
    counts=st.dictionaries(st.text("甲乙丙", min_size=2, max_size=3), st.integers(1, 50)),
    text=st.text("甲乙丙", min_size=1, max_size=8),
)
def test_dag_takes_most_probable_path(counts, text):
    counts = {"甲": 3, "乙": 1, "丙": 20, **counts}

    def compute_log_probability(words):
        return sum(math.log(counts[word] / sum(counts.values())) for word in words)

    best = max(
        compute_log_probability(words)
        for words in enumerate_segmentations(text)
        if set(words) <= set(counts)
    )
    assert compute_log_probability(DAG(dictionary=counts, hmm=False).cut(text)) == pytest.approx(
        best
    )


def test_hmm_joins_unknown_name():
    sentences = ["小明 的 书", "小红 的 笔", "老王 的 书"]
    assert DAG().fit(sentences).cut("老明的书") == ["老明", "的", "书"]
    assert DAG(hmm=False).fit(sentences).cut("老明的书") == ["老", "明", "的", "书"]


@pytest.mark.parametrize("hmm", [True, False])
def test_fastjieba_matches_jieba_on_mixed_text(hmm):
    generator = random.Random(0)
    fragments = [*generator.sample(list(read_jieba_dictionary()[0]), 300), *"的了明㐀𠮷，。 \t"]
    fragments += [*"aZ09.%+#&_-/１Ａé" * 6, "3.14%", "C++", "AT&T", "T恤", "👍🏽"]
    lines = ["".join(generator.choices(fragments, k=generator.randint(1, 25))) for _ in range(1500)]
    tokenizer = Jieba(normalize=False, hmm=hmm).fit().get_tokenizer()
    expected = [" ".join(tokenizer.lcut(line, HMM=hmm)).split() for line in lines]
    assert FastJieba(normalize=False, hmm=hmm).segment(lines) == expected


def test_jieba_shares_no_state_and_writes_no_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    first = Jieba(dictionary={"的": 5})
    before = first.cut("小明的")
    other = Jieba(
        dictionary={"的": 5, "小明": 0}, user_dictionary={"明的": 0}, force_user_dictionary=True
    )
    assert other.cut("小明的") == ["小", "明的"]
    assert first.cut("小明的") == before == ["小明", "的"]
    assert not import_jieba().finalseg.Force_Split_Words
    assert not list(tmp_path.iterdir())
