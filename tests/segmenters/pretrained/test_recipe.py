import json
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

import segmenters
from pipelines.corpora.sample import Sample
from scorers import WordScorer
from segmenters import SegmenterError
from segmenters.pretrained import people_daily, recipe, resources
from tests.segmenters.text.test_cases import meets_conditions

WORDS = [
    "江泽民 和 张小凡 在 北京 研究 生命 的 起源 。",
    "我们 喜欢 用 电脑 学习 新 的 语言 。",
    "结婚 的 和 尚未 结婚 的 都 来 了",
]


SMALL_MODEL = """
import segmenters
from segmenters.pretrained import sources, training
sources.Sources.from_packages = lambda: None
training.train_general = lambda sources: segmenters.FastCRF().fit(["江泽民 来 了"] * 20)
"""


@pytest.fixture
def small_model(monkeypatch):
    """Replaces the training, which takes seconds, in tests of the cache."""
    monkeypatch.setattr("segmenters.pretrained.sources.Sources.from_packages", lambda: None)
    model = segmenters.FastCRF().fit(["江泽民 来 了"] * 20)
    monkeypatch.setattr("segmenters.pretrained.training.train_general", lambda sources: model)


@pytest.fixture(scope="module")
def general(general_directory):
    return segmenters.load(general_directory)


def test_general_segments_everyday_text(general_cached, capsys):
    model = segmenters.general()
    assert model.delimit("\n".join(WORDS).replace(" ", "")).split("\n") == WORDS
    assert model.track == "open" and not capsys.readouterr().err
    assert "新的语言" in segmenters.general(user_dictionary=["新的语言"]).cut("学习新的语言")
    assert sum(file.stat().st_size for file in recipe.get_general_directory().iterdir()) < 25e6


def test_words_change_only_with_recipe(general):
    text = "\n".join(Sample().load().scored).replace(" ", "")
    checksum = zlib.crc32(general.delimit_to_utf8(text))
    assert (recipe.RECIPE, checksum) == (2, 169045736), "raise RECIPE, and say so in the changelog"


def test_three_quarters_of_modern_cases_hold(general):
    cases = [*map(json.loads, Path(__file__).with_name("cases.jsonl").read_bytes().splitlines())]
    correct_count = sum(
        meets_conditions(words := general.cut(case["input"]), case)
        or meets_conditions(words, case.get("alternative", case))
        for case in cases
    )
    assert correct_count >= 0.75 * len(cases)


def test_lexicons_of_loaded_model_reproduce_its_dictionary(general, tmp_path):
    labelled = ["研究 生 命 的 起 源", "生 命 很 短", "起 源 不 明", "短 命 的 研究"] * 10
    segmenters.FastCRF(lexicons=general.lexicons).fit(labelled).save(tmp_path / "model")
    dictionaries = segmenters.load(tmp_path / "model").dictionaries()
    assert dictionaries == general.dictionaries() and "朋友圈" in dictionaries["general dictionary"]


def test_dev_sentences_reach_f1_threshold(general):
    dev = [" ".join(word for word, _ in sentence) for sentence in resources.read_sentences("dev")]
    predicted = general.segment(sentence.replace(" ", "") for sentence in dev)
    assert len(dev) > 500 and WordScorer().score(dev, predicted).metrics["f1"] > 0.945
    assert general.fingerprint.estimate_overlap("\n".join(dev)) < 0.05


def test_vocabulary_holds_no_generated_name(general):
    news = general.normalize_text(people_daily.find_corpus_file("this test").read_text("utf-8"))
    names = [word for word in general.get_vocabulary() if "·" in word]
    assert sum(name not in news for name in names[:200]) < 10


def test_join_names_joins_one_person_at_a_time():
    tagged = "江/nr  泽民/nr  李/nr  鹏/nr  欧阳/nr  修/nr  马克思/nr  恩格斯/nr  王/nr  说/v"
    expected = "江泽民/nr  李鹏/nr  欧阳修/nr  马克思/nr  恩格斯/nr  王/nr  说/v"
    assert people_daily.join_names(tagged) == expected
    assert people_daily.find_full_names(tagged) == [("江", "泽民"), ("李", "鹏"), ("欧阳", "修")]


def test_concurrent_first_uses_train_once_and_state_licences():
    program = f"{SMALL_MODEL}assert segmenters.general().cut('江泽民来了')[0] == '江泽民'"
    command = [sys.executable, "-c", program]
    processes = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    stderr = "".join(process.communicate()[1] for process in processes)
    assert [process.returncode for process in processes] == [0, 0], stderr
    assert stderr.count(people_daily.LICENSE_NOTICE) == stderr.count("CC BY-SA 4.0") == 1


def test_corrupt_model_is_retrained_but_invalid_override_is_not(small_model, capsys):
    segmenters.general()
    (recipe.get_general_directory() / "arrays.npz").write_bytes(b"PK")
    assert segmenters.general().cut("江泽民来了") == ["江泽民", "来", "了"]
    (recipe.get_general_directory() / "model.json").write_bytes(b"")
    assert segmenters.general().cut("江泽民来了") == ["江泽民", "来", "了"]
    with pytest.raises(SegmenterError, match="epochs"):
        segmenters.general(epochs=1)
    assert capsys.readouterr().err.count("Training") == 3


def test_general_works_with_read_only_cache(small_model, tmp_path, capsys):
    (tmp_path / "cache").touch(0o400)
    assert segmenters.general().cut("江泽民来了")[0] == "江泽民"
    assert "set SEGBENCH_CACHE" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("package", "distribution"), [("snownlp", "snownlp"), ("cutword", "cutword-lite")]
)
def test_missing_package_error_names_distribution(monkeypatch, package, distribution):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(SegmenterError, match=rf"^[^\n]*pip install {distribution}$"):
        segmenters.general()
