"""Models, a spaCy pipeline and pickles that version 0.2.0 wrote under Python 3.13.

They were trained on the shipped sample and a model-written word list. `expected.json` has the
words that 0.2.0 gave with each.
"""

import json
import pickle
import zipfile
from pathlib import Path

import pytest

import segmenters

SAMPLE_DIRECTORY = Path(__file__).parents[2] / "pipelines" / "samples" / "segmentation"


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("objects")
    with zipfile.ZipFile(Path(__file__).with_name("objects_2.zip")) as archive:
        archive.extractall(directory)
    return directory


@pytest.fixture
def assert_stored_words(directory):
    expected = json.loads((directory / "expected.json").read_bytes())

    def assert_words(name, cut):
        assert [" ".join(cut(text)) for text in expected["texts"]] == expected["words"][name]

    return assert_words


@pytest.fixture
def load_pickle(directory, monkeypatch):
    monkeypatch.syspath_prepend(directory)  # It has the module of the custom class.
    return lambda name: pickle.loads((directory / "pickles" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", ["lexicon", "adapted", "adapted_raw"])
def test_load_and_save_keep_stored_words(name, directory, assert_stored_words, tmp_path):
    model = segmenters.load(directory / name)
    assert_stored_words(name, model.cut)
    model.save(tmp_path / "copy")
    assert_stored_words(name, segmenters.load(tmp_path / "copy").cut)


def test_spacy_pipeline_gives_stored_words(directory, assert_stored_words):
    import spacy

    nlp = spacy.load(directory / "spacy")
    assert_stored_words("spacy", lambda text: [token.text for token in nlp(text)])


@pytest.mark.parametrize(
    "name", ["fmm", "hmm", "dag", "crf", "fastcrf", "svm", "adapted", "closers"]
)
def test_pickled_model_gives_stored_words(name, load_pickle, assert_stored_words):
    model = load_pickle(name)
    assert_stored_words(name, model.cut)
    assert_stored_words(name, pickle.loads(pickle.dumps(model)).cut)


def test_pickled_method_gives_stored_words(load_pickle, assert_stored_words):
    assert_stored_words("bound_method", load_pickle("bound_method"))


def test_pickled_jieba_tokenizer_gives_stored_words(load_pickle, assert_stored_words):
    assert_stored_words("jieba_tokenizer", load_pickle("jieba_tokenizer").lcut)


def test_pickled_unfitted_model_keeps_parameters_and_fits(load_pickle):
    model = load_pickle("unfitted")
    assert (model.epochs, model.user_dictionary) == (3, ["充电桩"])
    model.fit((SAMPLE_DIRECTORY / "train.txt").read_text("utf-8").splitlines())
    assert "充电桩" in model.cut("新建充电桩")
