import json
import pickle
import shutil
import subprocess
import sys

import pytest
import spacy
from spacy.cli.package import package
from spacy.tokens import Doc
from spacy.training import Example

import segmenters
from segmenters import MaximumMatching, SegmenterError

TEXTS = ["", " ", "  北京 大学  \n\n春天\u3000来了 ", "北京\t😋\r\n"]


def build_config(model):
    return {"nlp": {"tokenizer": {"@tokenizers": "segbench.Tokenizer.v1", "model": str(model)}}}


def get_words(doc):
    return [token.text for token in doc]


@pytest.fixture
def config(tmp_path):
    MaximumMatching(dictionary=["北京", "春天"]).save(tmp_path / "model")
    return build_config(tmp_path / "model")


@pytest.fixture
def nlp(config):
    return spacy.blank("zh", config=config)


def test_saved_pipeline_keeps_text_and_model(nlp, tmp_path):
    nlp.to_disk(tmp_path / "pipeline")
    nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(tmp_path / "model")
    from_bytes = spacy.blank("zh", config=nlp.config).from_bytes(nlp.to_bytes())
    pickled = pickle.dumps(nlp.tokenizer)
    assert b"spacy_tokenizer" not in pickled
    for pipeline in (nlp, spacy.load(tmp_path / "pipeline"), from_bytes, pickle.loads(pickled)):
        assert [doc.text for doc in pipeline.pipe(TEXTS)] == TEXTS
        assert get_words(pipeline("北京 的  春天")) == ["北京", "的", " ", "春天"]


def test_pipe_equals_calls(nlp):
    docs = nlp.tokenizer.pipe(iter(TEXTS), batch_size=3)
    assert list(map(get_words, docs)) == [get_words(nlp(text)) for text in TEXTS]


def test_evaluate_reports_token_metrics(nlp):
    gold = Doc(nlp.vocab, words=["北京", "大学"], spaces=[False, False])
    scores = nlp.evaluate([Example(nlp.make_doc(gold.text), gold)])
    assert (scores["token_p"], scores["token_r"]) == pytest.approx((1 / 3, 1 / 2))


def test_model_accepts_general(general_cached):
    text = "我们在北京学习。"
    nlp = spacy.blank("zh", config=build_config("general"))
    assert get_words(nlp(text)) == segmenters.general().cut(text)


@pytest.mark.parametrize("language", ["zh", "xx"])
def test_tokenizer_replaces_stock_tokenizer_on_disk(language, config, tmp_path):
    stock, directory = spacy.blank(language), tmp_path / "pipeline"
    stock.meta["requirements"] = ["numpy"]
    stock.to_disk(directory)
    spacy.load(directory, config=config).to_disk(directory)
    shutil.rmtree(tmp_path / "model")
    nlp = spacy.load(directory)
    assert get_words(nlp("北京的春天")) == ["北京", "的", "春天"]
    assert [line.partition(">")[0] for line in nlp.meta["requirements"]] == ["numpy", "segbench"]


@pytest.mark.parametrize("name", ["tokenizer", "tokenizer/cfg"])
def test_to_disk_keeps_unknown_files(name, nlp, tmp_path):
    path = tmp_path / "pipeline" / name
    path.parent.mkdir(parents=True)
    path.write_text("notes")
    with pytest.raises(SegmenterError):
        nlp.to_disk(tmp_path / "pipeline")
    assert path.read_text() == "notes"


def test_package_requires_segbench(nlp, tmp_path):
    nlp.to_disk(tmp_path / "pipeline")
    (tmp_path / "output").mkdir()
    package(tmp_path / "pipeline", tmp_path / "output", create_sdist=False)
    meta = json.loads(next(tmp_path.glob("output/*/meta.json")).read_bytes())
    assert sum(line.startswith("segbench>=") for line in meta["requirements"]) == 1


def test_entry_point_imports_no_numba():
    code = "import sys, segmenters.adapters.spacy_tokenizer; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
