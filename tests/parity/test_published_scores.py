"""Real files, read by our readers, against the scores that their own tools gave."""

import csv

import pytest

from pipelines.tasks.scoring.coreference import CoreferencePipeline
from pipelines.tasks.scoring.entities import EntityPipeline
from pipelines.tasks.scoring.gap import GapPipeline
from scorers import CoreferenceScorer, EntityScorer, GapScorer
from segmenters.files.lines import read_lines

WNUT17 = {
    "uh_ritual": (0.418632, 0.418632),
    "spinningbytes.txt": (0.407777, 0.413055),
    "sjtu_adapt.txt": (0.404208, 0.404208),
    "arcada": (0.399786, 0.399786),
    "flytxt": (0.383546, 0.383546),
    "mic-cis.txt": (0.370558, 0.373020),
    "drexel_cci": (0.263014, 0.263014),
}


def table(path, delimiter="\t"):
    return list(csv.DictReader(read_lines(path), delimiter=delimiter))


def evaluate(pipeline, scorer, gold, predicted):
    gold = list(map(str, gold)) if isinstance(gold, list) else str(gold)
    return pipeline(gold=gold, predicted=str(predicted)).score_files(scorer).score


@pytest.mark.parametrize("system", WNUT17)
def test_wnut17(data, system):
    files = data / "ner/wnut17/emerging.test.annotated", data / "ner/wnut17/submissions" / system
    for mode, f1 in zip(("lenient", "strict"), WNUT17[system], strict=True):
        result = evaluate(EntityPipeline, EntityScorer(mode=mode), *files)
        assert result.metrics["f1"] == pytest.approx(f1, abs=1e-6)
    assert any("differ" in note for note in result.details["notes"]) == (system == "mic-cis.txt")


@pytest.mark.parametrize(
    ("name", "column"),
    [("uner-zh/zh_gsdsimp-ud-test.iob2", 2), ("weibo/weiboNER_2nd_conll.test", 1)],
)
def test_chinese_corpora_need_no_settings(data, name, column):
    path = data / "ner" / name
    rows = [line.split("\t") for line in read_lines(path) if "\t" in line]
    result = evaluate(EntityPipeline, EntityScorer(mode="lenient"), path, path)
    begun = sum(row[column].startswith("B-") for row in rows)
    assert result.metrics["gold"] - result.metrics["ill_formed"] == begun > 0
    assert result.counts.totals()["tokens"] == len(rows)


def test_coreference_matches_reference_scorer(data):
    directory = data / "coref/reference-scorer-cases"
    names = {"bcub": "b_cubed", "ceafm": "ceaf_m", "ceafe": "ceaf_e"}
    rows = table(directory / "expected.tsv")
    assert len(rows) == 91
    for row in rows:
        files = directory / row["key"], directory / row["response"]
        metrics = evaluate(CoreferencePipeline, CoreferenceScorer(), *files).metrics
        for measure in ("recall", "precision", "f1"):
            found = metrics[f"{names.get(row['metric'], row['metric'])}/{measure}"]
            assert found == pytest.approx(float(row[measure]), abs=2e-4), row


def test_litbank(data):
    files = data / "coref/litbank/key.conll", data / "coref/litbank/response.conll"
    metrics = evaluate(CoreferencePipeline, CoreferenceScorer(), *files).metrics
    expected = {
        "muc": (3319 / 4225, 3319 / 3783),
        "b_cubed": (3511.690705 / 5602, 4321.019206 / 5154),
        "ceaf_m": (4122 / 5602, 4122 / 5154),
        "ceaf_e": (1055.326067 / 1377, 1055.326067 / 1371),
        "blanc": (0.694246, 0.876592),
    }
    for name, figures in expected.items():
        found = metrics[f"{name}/recall"], metrics[f"{name}/precision"]
        assert found == pytest.approx(figures, abs=1e-6)
    assert 0.7724 <= metrics["blanc/f1"] < 0.7725


def test_gap_when_the_answer_is_always_a(data, tmp_path):
    gold, answers = data / "coref/gap/gap-test.tsv", tmp_path / "answers.tsv"
    rows = table(gold)
    answers.write_text("".join(f"{row['ID']}\tTRUE\tFALSE\n" for row in rows))
    metrics = evaluate(GapPipeline, GapScorer(), gold, answers).metrics
    a, b = (sum(row[column] == "TRUE" for row in rows) for column in ("A-coref", "B-coref"))
    assert (metrics["tp"], metrics["fp"], metrics["fn"]) == (a, 2000 - a, b)
    assert metrics["feminine/tp"] + metrics["feminine/fp"] == 1000
