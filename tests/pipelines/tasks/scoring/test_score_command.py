import json
import shutil
from pathlib import Path

import pytest

import pipelines
from segmenters import MaximumMatching

SAMPLES = Path(pipelines.__file__).with_name("samples")
TASKS = {"ner": "f1", "coref": "conll_f1", "gap": "f1", "mt": "bleu"}


def sample(task, name):
    return next((SAMPLES / task).glob(f"{name}.*"))


@pytest.fixture
def write(tmp_path):
    def files(encoding="utf-8", **texts):
        for name, text in texts.items():
            (tmp_path / name).write_text(text, encoding)

    return files


@pytest.fixture
def model(tmp_path):
    MaximumMatching().fit(["今天 天气 南京 市长 火车 晚点"]).save(tmp_path / "model")
    return "model"


def test_words(segbench, write):
    write("gbk", gold="春天 来 了\n花 开 了\n", out="春天 来了\n花 开 了\n", known="春天\n了\n")
    options = "--vocabulary", "known", "--encoding", "gbk", "--json"
    result = json.loads(segbench("score", "words", "gold", "out", *options).stdout)
    assert result.keys() == {"metrics", "signature"}
    assert (result["metrics"]["f1"], result["metrics"]["oov_rate"]) == (8 / 11, 0.5)


def test_words_in_two_formats_as_a_table(segbench, write):
    write(gold="春天/t 来/v 了/u\n", out="春天 来 了\n")
    done = segbench("score", "words", "gold", "out", "--format=pos", "--predicted-format=plain")
    rows = dict(line.split() for line in done.stdout.split("\n\n")[0].splitlines())
    assert (rows["f1"], rows["correct"], rows["oov_recall"]) == ("1.0000", "3", "--")


def test_changed_text_is_named_by_file_line_and_offset(segbench, write):
    write(gold="花 开\n春天 来 了\n", out="花 开\n春天 去 了\n")
    done = segbench("score", "words", "gold", "out", status=1)
    assert "out against gold: text differs on line 2 at character offset 2" in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("task", TASKS)
def test_intervals_and_a_paired_test(segbench, task):
    gold, first, second = (sample(task, name) for name in ("gold", "system-a", "system-b"))
    files = (first, "--reference", gold) if task == "mt" else (gold, first)
    options = "--intervals", "--against", second, "--resamples=500", "--json"
    result = json.loads(segbench("score", task, *files, *options).stdout)
    value, (low, high) = (result[part][TASKS[task]] for part in ("metrics", "intervals"))
    test = result["comparison"]
    assert low <= value <= high
    assert test["difference"] == pytest.approx(value - test["score"]) != 0
    assert 0 < test["p_value"] <= 1


def test_entity_errors_are_shown_as_plain_text(segbench, write):
    write(both="\x1b[2J[red]x[/red] B-[bold] O\nb B-X B-X\n")
    shown = segbench("score", "ner", "both", "--errors").stdout
    assert "\\x1b[2J[red]x[/red] ([bold])" in shown
    assert "\x1b" not in shown


def test_note_names_missing_document(segbench, write):
    key = '{"id": "one", "clusters": [[1, 2], [3]]}\n'
    write(key=key + key.replace("one", "two"), response=key)
    done = segbench("score", "coref", "key", "response", "--no-singletons", "--json")
    assert "lowers recall: two" in done.stderr
    assert "singletons:False" in json.loads(done.stdout)["signature"]


def test_saved_segmenter_tokenizes_entities_and_translation(segbench, write, model):
    write(both="南 B-X B-X\n京 I-X I-X\n市 I-X I-X\n长 O O\n", out="今天火车\n", ref="今天天气\n")
    options = "--segmenter", model, "--json"
    entities = json.loads(segbench("score", "ner", "both", *options).stdout)
    assert entities["metrics"]["unreachable_rate"] == 1
    translation = json.loads(segbench("score", "mt", "out", "--reference=ref", *options).stdout)
    assert translation["metrics"]["hypothesis_length"] == 2


def test_human_ratings(segbench, tmp_path):
    shutil.copy(sample("mt", "system-c"), tmp_path / "third")
    outputs = sample("mt", "system-a"), sample("mt", "system-b"), "system-c=third"
    command = "score", "human", sample("mt", "ratings"), "--reference", sample("mt", "gold")
    result = json.loads(segbench(*command, "--outputs", *outputs, "--by-line", "--json").stdout)
    assert [row["system"] for row in result["ranking"]] == ["system-a", "system-c", "system-b"]
    assert result["metrics"]["correlation/system/bleu/kendall"] == 1
    assert result["metrics"]["correlation/segment/ter/pearson"] < 0
    assert "SYSTEM=FILE" in segbench(*command, "--outputs", "third", status=1).stderr
    assert segbench(*command[:3]).stdout.splitlines()[1].split()[:2] == ["system-a", "1"]
