"""Published and independently counted figures on the SIGHAN 2005 corpora."""

import pytest

from pipelines.runs.run_directory import find_runs
from segmenters import FastJieba, Jieba
from segmenters.files.lines import read_lines

COUNTS = {
    "fmm-pku": (94641, 112281),
    "fmm-msr": (102268, 111480),
    "fmm-cityu": (37176, 44340),
    "jieba-pku": (82099, 96287),
    "jieba-msr": (86609, 106101),
    "jieba-cityu": (30042, 40188),
}
GOLD_AND_OOV = {"pku": (104372, 6006), "msr": (106873, 2829), "cityu": (40936, 3028)}


@pytest.fixture
def sweep(segbench, data, tmp_path):
    def run(*overrides):
        segbench("run", "-m", "tracking=none", *overrides, env={"SEGBENCH_DATA": str(data)})
        return {run.job.name: run.metrics for run in find_runs([tmp_path / "multirun"])}

    return run


def test_baselines_match_reference_counts(sweep):
    runs = sweep("segmenter=fmm,jieba", "corpus=pku,msr,cityu", "segmenter.normalize=false")
    assert {name: (m["correct"], m["predicted"]) for name, m in runs.items()} == COUNTS
    for corpus, (gold, oov) in GOLD_AND_OOV.items():
        metrics = runs[f"fmm-{corpus}"]
        assert (metrics["gold"], metrics["oov_rate"]) == (gold, oov / gold)


def test_the_compiled_trainers_beat_the_best_closed_entry(sweep):
    runs = sweep("segmenter=fastcrf,svm", "corpus=pku")
    assert runs["fastcrf-pku"]["f1"] >= 0.957
    assert runs["svm-pku"]["f1"] >= 0.954
    assert runs["fastcrf-pku"]["model_mb"] < 15


def test_fastjieba_gives_jiebas_words_on_every_test_line(data):
    actual, oracle = FastJieba(normalize=False), Jieba(normalize=False).fit().get_tokenizer()
    for corpus in ("pku", "msr", "cityu", "as"):
        lines = read_lines(data / "icwb2-data" / "testing" / f"{corpus}_test.utf8")
        assert actual.segment(lines) == [" ".join(oracle.lcut(line)).split() for line in lines]
