"""Pickles that hold a model's attributes: those of 0.1.0, and subclasses' of 0.2.0.

Each version wrote its archive under Python 3.13 (the BiLSTM under 3.14), from the first 60 lines of
the shipped sample and a model-written word list. `expected.json` has the words that it gave.
"""

import json
import pickle
import zipfile
from pathlib import Path

import pytest

import segmenters
from tests.conftest import ROOT

SAMPLE = ROOT / "pipelines" / "samples" / "segmentation" / "train.txt"
SENTENCES = SAMPLE.read_text("utf-8").splitlines()[:60]
FORMAT_1_MODELS = ["fmm", "bimm", "hmm", "dag", "crf", "fastcrf", "svm", "subclass_matching"]
SUBCLASSES = [f"subclass_{name}" for name in ("matching", "hmm", "dag", "crf", "segmenter")]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("attributes")
    for version in "12":
        with zipfile.ZipFile(Path(__file__).with_name(f"attributes_{version}.zip")) as archive:
            archive.extractall(directory / version)
    return directory


@pytest.fixture
def load_pickle(directory, monkeypatch):
    monkeypatch.syspath_prepend(directory / "1")  # Both archives have the same `subclasses.py`.
    return lambda name: pickle.loads((directory / f"{name}.pickle").read_bytes())


@pytest.fixture
def texts(directory):
    return json.loads((directory / "1" / "expected.json").read_bytes())["texts"]


@pytest.fixture
def assert_stored_words(directory, texts):
    def assert_words(name, cut):
        expected = json.loads((directory / "2" / "expected.json").read_bytes())["words"][name]
        # The last text has a URL and a percentage, whose rules have changed since.
        assert [" ".join(cut(text)) for text in texts[:-1]] == expected[:-1]

    return assert_words


@pytest.mark.parametrize("name", FORMAT_1_MODELS)
def test_format_1_pickle_gives_words_of_its_directory(
    name, directory, load_pickle, texts, tmp_path
):
    model, stored = load_pickle(f"1/{name}"), segmenters.load(directory / "1" / name)
    model.save(tmp_path / "copy")
    for copy in (model, pickle.loads(pickle.dumps(model)), segmenters.load(tmp_path / "copy")):
        assert copy.segment(texts) == stored.segment(texts)
        assert (type(copy), copy.resources) == (type(stored), stored.resources)


def test_format_1_pickle_of_custom_class_keeps_attributes(load_pickle):
    model = load_pickle("1/subclass_segmenter")
    assert model.cut("国际电影节的充电桩") == ["国际", "电", "影", "节", "的", "充电桩"]


@pytest.mark.parametrize("name", [*SUBCLASSES, "subclass_lexicon", "subclass_adapted"])
def test_format_2_pickle_of_subclass_gives_stored_words(name, load_pickle, assert_stored_words):
    model = load_pickle(f"2/{name}")
    assert type(model).__module__ == "subclasses"
    assert_stored_words(name, model.cut)
    assert_stored_words(name, pickle.loads(pickle.dumps(model)).cut)


@pytest.mark.parametrize("version", "12")
def test_pickled_subclass_keeps_parameters_and_attributes(version, load_pickle):
    model = load_pickle(f"{version}/subclass_matching")
    assert (model.character, model.sentence_count) == ("们", 60)
    assert model.dictionary == ["我们", "充电桩", "一个"]


@pytest.mark.parametrize(
    "name",
    [f"1/unfitted_{name}" for name in (*FORMAT_1_MODELS, "subclass_segmenter", "jieba")]
    + [f"2/unfitted_{name}" for name in SUBCLASSES],
)
def test_unfitted_pickle_fits_like_new_model(name, load_pickle, texts):
    model = load_pickle(name)
    assert not model.fitted and model.simplify == name.startswith("2")
    expected = type(model)(**model.settings()).fit(SENTENCES).segment(texts)
    assert model.fit(SENTENCES).segment(texts) == expected


def test_unfitted_pickle_keeps_parameters(load_pickle):
    assert load_pickle("1/unfitted_fastcrf").without == ["lexicon"]
    assert load_pickle("1/unfitted_bilstm").hidden_size == 2
    assert load_pickle("1/unfitted_external").function == "jieba.lcut"
    assert load_pickle("1/unfitted_fastjieba").cut("我们在北京") == ["我们", "在", "北京"]


def test_pickled_spacy_pipeline_gives_stored_words(load_pickle, assert_stored_words):
    nlp = load_pickle("2/nlp")
    assert_stored_words("nlp", lambda text: [token.text for token in nlp(text)])


def test_fitted_neural_pickle_fails_with_upgrade_step(load_pickle):
    with pytest.raises(segmenters.SegmenterError, match=r"BiLSTM that segbench 0\.1\.0 .* save"):
        load_pickle("1/bilstm")
