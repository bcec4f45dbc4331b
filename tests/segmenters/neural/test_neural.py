import itertools
import json
import subprocess
import sys

import numpy as np
import pytest
import torch

import segmenters
from segmenters import SegmenterError
from segmenters.checks import CHECKS
from segmenters.neural.devices import select_dtype
from tests.conftest import ROOT


def remove_spaces(sentences):
    return [sentence.replace(" ", "") for sentence in sentences]


@pytest.mark.parametrize("check", CHECKS)
def test_conformance(make_model, check):
    check(make_model)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_model_segments_text_longer_than_window(make_model, sentences, precision):
    model = make_model(precision=precision).fit(sentences[:150])
    held_out = sentences[150:]
    assert model.segment(remove_spaces(held_out)) == [sentence.split() for sentence in held_out]
    assert model.cut("".join(remove_spaces(held_out))) == " ".join(held_out).split()


def test_one_model_learns_two_standards(make_model, sentences, tmp_path):
    fine = [sentence.replace("北京", "北 京").replace("研究", "研 究") for sentence in sentences]
    model = make_model(standard="coarse", epochs=5).fit(sentences, standards={"fine": fine})
    model.save(tmp_path)
    text = "他在北京研究生命"
    assert model.track == "open"
    assert segmenters.load(tmp_path).cut(text) == ["他", "在", "北京", "研究", "生命"]
    assert segmenters.load(tmp_path, standard="fine").cut(text) == [*"他在北京研究", "生命"]
    with pytest.raises(SegmenterError, match="choose from coarse, fine"):
        segmenters.load(tmp_path, standard="msr")


def test_duplicate_or_empty_standard_is_rejected(make_bilstm, sentences):
    with pytest.raises(SegmenterError, match="both have the standard 'pku'"):
        make_bilstm(standard="pku").fit(sentences, standards={"pku": sentences})
    with pytest.raises(SegmenterError, match="'msr' has no training sentences"):
        make_bilstm().fit(sentences, standards={"msr": [" "]})


def test_only_bert_is_open_track(make_bilstm, make_bert):
    assert [make_bilstm().track, make_bilstm(normalize=False).track] == ["closed+norm", "closed"]
    assert make_bert().track == "open"


def test_saved_model_contains_no_pickle_and_no_device(make_model, sentences, tmp_path):
    model = make_model(precision="bfloat16").fit(sentences)
    model.save(tmp_path)
    files = {path.name for path in tmp_path.iterdir()}
    assert files == {"model.json", "arrays.npz", "weights.safetensors"}
    assert json.loads((tmp_path / "model.json").read_text())["settings"]["device"] == "auto"
    texts = remove_spaces(sentences)
    assert segmenters.load(tmp_path, precision="float32").segment(texts) == model.segment(texts)


def test_saved_model_contains_no_identifier_or_its_bigrams(make_model, sentences, tmp_path):
    identifiers = ["11010519491231002X", "138-0013-8000", "li@example.com", "http://a.cn/?key=Zq7"]
    train = [*sentences[:20], *(f"他 的 {identifier} 。" for identifier in identifiers * 3)]
    make_model(epochs=1).fit(train).save(tmp_path)
    content = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    with np.load(tmp_path / "arrays.npz") as arrays:
        content += b"".join(array.tobytes() for array in arrays.values())
        bigrams = {(chr(key >> 21), chr(key % 2**21)) for key in arrays.get("bigrams", [])}
    for identifier in identifiers:
        assert identifier.encode() not in content
        assert identifier.encode("utf-32-le") not in content
        assert bigrams.isdisjoint(itertools.pairwise(f"的{identifier}。"))


def test_corrupt_weights_are_named(make_bilstm, sentences, tmp_path):
    make_bilstm(epochs=1).fit(sentences[:5]).save(tmp_path / "model")
    make_bilstm(epochs=1).fit(sentences[:50]).save(tmp_path / "other")
    weights = tmp_path / "model" / "weights.safetensors"
    for content in (weights.read_bytes()[:-9], (tmp_path / "other" / weights.name).read_bytes()):
        weights.write_bytes(content)
        with pytest.raises(SegmenterError, match=r"weights\.safetensors is missing"):
            segmenters.load(tmp_path / "model")


@pytest.mark.parametrize(
    "options",
    [
        {"epochs": 0},
        {"dropout": 1},
        {"layers": 0},
        {"window": 0},
        {"seed": -1},
        {"device": "gpu"},
        {"precision": "half"},
    ],
    ids=str,
)
def test_invalid_parameter_is_named(make_model, options):
    with pytest.raises(SegmenterError, match=next(iter(options))):
        make_model(**options)


def test_missing_gpu_is_named(make_bilstm, sentences):
    with pytest.raises(SegmenterError, match="no such GPU"):
        make_bilstm(device="cuda:99").fit(sentences)


def test_missing_extra_error_gives_install_command(make_model, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(SegmenterError, match=r'pip install -e "\.\[neural\]"'):
        make_model()


def test_constructor_does_not_import_torch():
    code = (
        "import sys, segmenters; segmenters.Bert().settings(), segmenters.BiLSTM().settings();"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_bfloat16_model_runs_on_avx2_cpu(segbench):
    stored = ROOT / "tests" / "stored" / "format_1" / "bilstm_bfloat16"
    expected = (stored / "predictions.txt").read_text("utf-8").splitlines()[6]
    text, environment = expected.replace(" ", ""), {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert (
        segbench("cut", "--model", stored, stdin=text, env=environment).stdout.strip() == expected
    )


@pytest.mark.parametrize(
    ("has_instructions", "max_isa", "expected"),
    [(True, "", torch.bfloat16), (True, "avx2", torch.float32), (False, "", torch.float32)],
)
def test_bfloat16_requires_native_support(monkeypatch, has_instructions, max_isa, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_instructions})
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", max_isa)
    assert select_dtype("bfloat16", torch.device("cpu")) == expected


def test_probabilities_match_words_after_loading(make_model, sentences, tmp_path):
    model = make_model().fit(sentences[:150], sentences[150:])
    model.save(tmp_path)
    text = "春天花都开了 3.5"
    probabilities = segmenters.load(tmp_path).boundary_probabilities(text)
    assert probabilities.tolist() == model.boundary_probabilities(text).tolist()
    assert ((probabilities > 0.5).nonzero()[0] + 1).tolist() == model.spans(text)[:, 1].tolist()
    assert 0 < probabilities[0] < 0.5 and probabilities[-4:].tolist() == [0, 0, 0, 1]
