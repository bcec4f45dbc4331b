import csv
import re

import pytest

from pipelines.messages.errors import InputError
from pipelines.report import TableOptions, write_comparison
from pipelines.runs.evaluation import Evaluation
from scorers.entities.scorer import EntityScorer
from scorers.translation.scorer import TranslationScorer


def read_records(directory):
    with (directory / "leaderboard.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_compare_creates_a_new_output_directory_each_time(make_run, segbench, tmp_path):
    run = make_run("bert", error_message="no GPU")
    for _ in range(2):
        result = segbench("compare", run.directory, run.directory.parent, status=1)
    assert result.stdout.count("no GPU") == 1
    assert "none of the runs has a result" in result.stderr
    directories = list((tmp_path / "outputs" / "comparisons").iterdir())
    assert [len(list(directory.glob("[!.]*"))) for directory in directories] == [4, 4]


def test_publish_replaces_only_its_previous_output(make_run, tmp_path):
    runs = [make_run("fmm"), make_run("fmm", gold=["你 好"], dataset="zh")]
    (tmp_path / "leaderboard.csv").write_text("mine")
    with pytest.raises(InputError, match=r"would overwrite .*leaderboard\.csv"):
        write_comparison(runs, tmp_path)
    assert (tmp_path / "leaderboard.csv").read_text() == "mine"
    assert not (tmp_path / "report.html").exists()

    write_comparison(runs, output := tmp_path / "new")
    assert (output / "summary.tex").exists()
    write_comparison(runs[:1], output)
    assert [record["dataset"] for record in read_records(output)] == ["toy"]
    assert not (output / "summary.tex").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "expected run or sweep directories"),
        (["absent"], "absent: no such directory"),
        (["."], ". contains no runs"),
        ([".", "--tracking-uri", "sqlite:///a.db"], "--tracking-uri requires --experiment"),
    ],
)
def test_compare_rejects_bad_arguments_without_writing(segbench, tmp_path, arguments, message):
    assert message in segbench("compare", *arguments, status=1).stderr
    assert list(tmp_path.iterdir()) == []


def test_each_task_is_ranked_by_its_primary_metric(make_run, tmp_path):
    tags = [["B-PER", "O", "B-LOC"]] * 20
    sentences = ["the cat sat on the mat"] * 20
    tasks = [
        (EntityScorer(), tags, [["B-PER", "O", "O"]] * 20),
        (TranslationScorer(), sentences, ["the cat sat on a mat"] * 20),
    ]
    runs = [
        make_run(name, evaluation=Evaluation(scorer, scorer.score(gold, predicted), (), {}))
        for (scorer, gold, poor), good in zip(tasks, (tags, sentences), strict=True)
        for name, predicted in (("poor", poor), ("good", good))
    ]
    scores = write_comparison(runs, tmp_path).get_best_scores()
    assert scores == pytest.approx({"best_f1/toy": 1, "best_bleu/toy": 100})
    statuses = [(record["name"], record["status"]) for record in read_records(tmp_path)]
    assert statuses == [("good", "best"), ("poor", "worse")] * 2
    html = (tmp_path / "report.html").read_text("utf-8")
    assert "F1 by type" in html
    assert f">{runs[2].metrics['bleu']:.2f}<" in html


def test_undefined_score_is_not_the_best(make_run, tmp_path):
    scorer, gold = EntityScorer(), [["O", "O"]]
    nothing = Evaluation(scorer, scorer.score(gold, gold), (), {})
    leaderboard = write_comparison([make_run(name, evaluation=nothing) for name in "ab"], tmp_path)
    assert leaderboard.get_best_scores() == {}
    assert [(row["f1"], row["status"]) for row in read_records(tmp_path)] == [("", "untested")] * 2


@pytest.fixture
def crossing_runs(make_run):
    """`coarse` has the lower F1, but no crossing errors."""
    return [
        make_run(system, gold=gold, predicted=[text] * len(gold), dataset=f"set{len(gold)}")
        for gold in (["大学 生活 很 好"] * count for count in (30, 40))
        for system, text in (("crossing", "大学生 活 很 好"), ("coarse", "大学生活 很好"))
    ]


def test_compare_applies_metrics_percent_digits_and_labels(crossing_runs, segbench, tmp_path):
    options = ["--metrics", "Crossing_Rate, F1", "--percent", "--digits", 1]
    result = segbench("compare", "runs", *options, "--label", "coarse", "A & B", "--output", "out")
    assert result.stdout.splitlines()[3].split()[:5] == [
        "*",
        "crossing",
        "25.0",
        "25.0–25.0",
        "50.0",
    ]
    assert "Chars/s" not in result.stdout
    rows = (tmp_path / "out" / "summary.tex").read_text("utf-8").splitlines()[5:7]
    assert [re.sub(r"\\textbf{(.*?)}", r"<\1>", row) for row in rows] == [
        r"crossing & 25.0 & 25.0 & 25.0 & <50.0> & <50.0> & <50.0> \\",
        r"A \& B & <0.0> & <0.0> & <0.0> & 0.0 & 0.0 & 0.0 \\",
    ]
    first, second = read_records(tmp_path / "out")[:2]
    assert (first["f1"], second["name"]) == ("0.5", "A & B")
    assert float(first["crossing_rate_p_value"]) < 0.01 > float(second["p_value"])


def test_error_rate_ranks_the_lowest_first(crossing_runs, open_report, tmp_path):
    write_comparison(crossing_runs[:2], tmp_path, TableOptions(("crossing_rate", "correct")))
    assert [(row["name"], row["status"]) for row in read_records(tmp_path)] == [
        ("coarse", "best"),
        ("crossing", "worse"),
    ]
    assert "| 25.00 | 25.00–25.00 | 60 |" in (tmp_path / "leaderboard.md").read_text("utf-8")
    page = open_report(tmp_path)
    assert "25.00 points ahead of crossing" in page.inner_text(".conclusion")
    assert page.inner_text(".matrix .better").startswith("-25.00")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (TableOptions(metrics=("bleu",)), "no run has 'bleu'; choose from precision"),
        (TableOptions(labels=(("crf", "CRF"),)), "no row is named 'crf'"),
        (TableOptions(labels=(("coarse", "crossing"),)), "would have the same label"),
        (TableOptions(labels=(("coarse", "A"), ("coarse", "B"))), "expected one non-empty label"),
    ],
)
def test_publish_rejects_options_that_match_no_run(crossing_runs, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        write_comparison(crossing_runs, tmp_path / "out", options)
    assert not (tmp_path / "out").exists()
