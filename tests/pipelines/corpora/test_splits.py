from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.corpora.base import Corpus, RawSplits
from pipelines.corpora.files import Files
from pipelines.corpora.splitting import split_indices
from pipelines.messages.errors import InputError

SENTENCES = [f"第 {index} 句" for index in range(200)]
TEST = ["他 来 了"]


@dataclass(kw_only=True)
class InMemoryCorpus(Corpus):
    name: str = "listed"
    raw_splits: RawSplits

    def read(self):
        return self.raw_splits


def load_splits(*, dev=None, test=TEST, word_list=None, **settings):
    raw = RawSplits(train=SENTENCES, dev=dev, test=test, word_list=word_list)
    return InMemoryCorpus(raw_splits=raw, **settings).load()


def write_lines(path, sentences):
    path.write_bytes("\n".join(sentences).encode())
    return str(path)


def test_dev_split_depends_on_seed():
    splits = load_splits()
    assert (len(splits.train), len(splits.dev)) == (190, 10)
    assert sorted(splits.train + splits.dev) == sorted(SENTENCES)
    assert (splits.whole_train, splits.scored) == (SENTENCES, TEST)
    assert load_splits(split_seed=1).dev != splits.dev


def test_split_indices_is_stable_across_releases():
    assert split_indices(SENTENCES, 0.02, 1, "dev 0")[2] == [23, 70, 148, 176]


def test_scored_dev_split_is_excluded_from_training_and_word_list(tmp_path):
    words = write_lines(tmp_path / "words", ["第", "句"])
    splits = load_splits(split="dev", word_list=words)
    assert splits.scored == load_splits().dev
    assert set(splits.scored).isdisjoint(splits.train + splits.whole_train)
    assert not splits.official_words
    assert not load_splits(word_list=words, train_fraction=0.5).official_words
    assert load_splits(word_list=words).official_words == ["第", "句"]


def test_official_dev_split_is_used():
    splits = load_splits(dev=["花  开", " "], split="dev")
    assert (splits.train, splits.scored) == (SENTENCES, ["花 开"])


@pytest.mark.parametrize("split", ["test", "dev"])
def test_train_fractions_are_nested_and_share_scored_sentences(split):
    small, large = (
        load_splits(test=None, split=split, train_fraction=fraction) for fraction in (0.1, 0.5)
    )
    assert set(small.train) < set(large.train)
    assert small.scored == large.scored
    assert set(large.scored).isdisjoint(large.whole_train)


def test_train_fraction_includes_dev_split():
    splits = load_splits(train_fraction=0.25)
    assert len(splits.whole_train) == len(splits.train + splits.dev) == 50


@given(
    sentences=st.lists(st.sampled_from(SENTENCES[:12]), min_size=1, max_size=40),
    held_out_fraction=st.floats(0, 0.99),
    sample_fraction=st.floats(0.001, 1),
    seed=st.text(max_size=2),
)
def test_duplicates_stay_in_one_split(sentences, held_out_fraction, sample_fraction, seed):
    train, held_out_sample, held_out = split_indices(
        sentences, held_out_fraction, sample_fraction, seed
    )
    assert train and set(held_out_sample) <= set(held_out)
    assert {sentences[index] for index in train}.isdisjoint(sentences[index] for index in held_out)
    train, _, held_out = split_indices(sentences, held_out_fraction, 1, seed)
    assert sorted(train + held_out) == list(range(len(sentences)))


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("split", "train"),
        ("dev_fraction", 1),
        ("train_fraction", 0),
        ("train_fraction", 50),
        ("train_fraction", float("nan")),
        ("test_fraction", 0),
        ("format", "conll"),
        ("encoding", "ansi"),
    ],
)
def test_invalid_parameter_is_rejected_before_reading(setting, value):
    with pytest.raises(InputError, match=setting):
        Files(train="absent", **{setting: value})


def test_test_split_is_held_out_from_single_file(tmp_path):
    splits = Files(train=write_lines(tmp_path / "新闻.txt", SENTENCES)).load()
    assert (len(splits.whole_train), len(splits.scored)) == (180, 20)
    assert "新闻 has no test set: 20 sentences" in splits.scored.notes[0]


def test_missing_train_message_names_setting(tmp_path):
    splits = Files(test=write_lines(tmp_path / "test.txt", TEST)).load()
    assert (splits.train, splits.scored) == ([], TEST)
    assert "corpus.train=" in splits.missing_train_message


def test_training_directory_excludes_test_file(tmp_path):
    train, test = write_lines(tmp_path / "a.txt", SENTENCES), write_lines(tmp_path / "b.txt", TEST)
    corpus = Files(train=str(tmp_path), test=test)
    assert corpus.load().whole_train == SENTENCES
    assert list(map(str, corpus.list_input_files())) == [train, test]


def test_dev_split_that_repeats_test_split_is_replaced():
    splits = load_splits(dev=["他来 了 。"])
    assert splits.dev == load_splits().dev and "repeats the test set" in splits.dev.notes[0]
    assert load_splits(dev=TEST, split="dev").scored == load_splits(split="dev").scored


@pytest.mark.parametrize(
    ("sentences", "message"), [([" ", ""], "contains no sentences"), (TEST * 9, "too few distinct")]
)
def test_too_little_text_is_rejected(tmp_path, sentences, message):
    with pytest.raises(InputError, match=message):
        Files(train=write_lines(tmp_path / "a.txt", sentences)).load()


def test_missing_files_error_names_settings(build_corpus):
    with pytest.raises(InputError, match=r"needs corpus.train=PATH"):
        build_corpus("files").load()
