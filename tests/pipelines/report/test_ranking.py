import statistics
from dataclasses import replace

import numpy as np
import pytest

from pipelines.report.exports import render_csv
from pipelines.report.leaderboard import MAX_TESTED_ROWS, TableOptions
from pipelines.report.ranking import build_leaderboard
from pipelines.report.tables import Column, build_footer, build_tables
from scorers.significance import compare
from scorers.words import WordScorer


def get_statuses(runs):
    (section,) = build_leaderboard(runs).sections
    return {row.name: section.get_status(row) for row in section.rows}


def test_status_is_tied_unless_the_difference_is_significant(make_run):
    runs = [make_run("poor", range(40)), make_run("close", [1, 2, 3]), make_run("good", [0, 4])]
    assert list(get_statuses(runs).items()) == [
        ("good", "best"),
        ("close", "tied"),
        ("poor", "worse"),
    ]


def test_intervals_and_p_values_match_scorers_compare(make_run):
    runs = [make_run(str(count), range(count)) for count in (1, 7, 20)]
    expected = compare(WordScorer(), {run.job.system: run.read_counts() for run in runs})
    (section,) = build_leaderboard(runs).sections
    assert {row.name: section.get_interval(row) for row in section.rows} == expected.intervals
    for pair, difference in expected.pairs.items():
        assert section.differences["f1", *pair].p_value == difference.adjusted_p_value


def test_p_values_are_holm_corrected(make_run):
    pair = [make_run("a"), make_run("b", range(6))]
    assert get_statuses(pair)["b"] == "worse"
    assert get_statuses([*pair, make_run("c", [9]), make_run("d", [10])])["b"] == "tied"


def test_seeds_are_aggregated_to_mean_and_stdev(make_run):
    runs = [
        make_run("crf", range(seed), {"seed": seed, "segmenter.seed": seed}) for seed in (1, 2, 6)
    ]
    (row,) = build_leaderboard(runs).sections[0].rows
    scores = [run.metrics["f1"] for run in runs]
    assert row.name == "crf"
    assert row.get_mean("f1") == pytest.approx(statistics.mean(scores))
    assert row.get_stdev("f1") == pytest.approx(statistics.stdev(scores))


@pytest.mark.parametrize(("errors", "status"), [((19, 21), "worse"), ((0, 40), "tied")])
def test_significance_accounts_for_seed_variance(make_run, errors, status):
    seeds = [make_run("crf", range(count), {"seed": count}) for count in errors]
    assert get_statuses([make_run("fmm"), *seeds])["crf"] == status


def test_repeats_are_deduplicated_unless_results_differ(make_run):
    runs = [make_run("tool", [1]), make_run("tool", [1]), make_run("tool", [1, 2])]
    rows = build_leaderboard(runs).sections[0].rows
    assert [(row.name, len(row.runs)) for row in rows] == [("tool (1)", 1), ("tool (2)", 1)]


def test_seeds_with_different_training_data_are_not_averaged(make_run):
    runs = [make_run("crf", [], {"seed": 1}), make_run("crf", [1], {"seed": 2}, train=["他 来"])]
    assert list(get_statuses(runs)) == ["crf (1)", "crf (2)"]


def test_rows_are_named_by_the_settings_that_differ(make_run):
    runs = [
        make_run("crf", [], {"segmenter.c2": 1.0, "segmenter.without": [], "segmenter.epochs": 5}),
        make_run(
            "crf",
            [1],
            {"segmenter.c2": 1 / 7, "segmenter.without": ["a", "b"], "segmenter.epochs": 5},
        ),
        make_run("fmm", [1, 2], {"segmenter.normalize": False}),
        make_run("saved", [1, 2, 3], {"segmenter.path": "/models/old/model"}),
        make_run("saved", [1, 2, 3, 4], {"segmenter.path": "/models/older/model"}),
    ]
    assert list(get_statuses(runs)) == [
        "crf c2=1 without=[]",
        "crf c2=0.1429 without=[a,b]",
        "fmm",
        "saved path=old/model",
        "saved path=older/model",
    ]


def test_one_test_set_is_one_section_for_any_training_data(make_run):
    runs = [
        make_run("crf", [1], {"corpus.train_fraction": 1.0}),
        make_run("crf", range(30), {"corpus.train_fraction": 0.07}, train=["他 很 好"]),
        make_run("bert", [], {"corpus.name": "a"}, train=["大学"], train_dataset="news + mine"),
        make_run("bert", [1, 2], {"corpus.name": "b"}, train_dataset="news", raw_characters=9),
        make_run("jieba", range(40), trained=False),
        make_run("adapted", range(50), trained=False, base="general", raw_characters=9),
    ]
    (section,) = sections = build_leaderboard(runs).sections
    assert len(section.differences) == 6 * 5
    lines = build_tables(sections)[0].blocks[0].rows
    assert [(line.name, line.cells[Column("training")]) for line in lines] == [
        ("bert on news + mine", "news + mine"),
        ("crf", "toy"),
        ("bert on news + raw text", "news + raw text"),
        ("crf train_fraction=0.07", "7% of toy"),
        ("jieba", "outside data"),
        ("adapted", "general + raw text"),
    ]
    assert lines[0].cells[Column("mean", "oov_recall")] == "1.0000†"
    assert all(
        "†" in line.cells[Column("mean", "iv_recall")]
        and "†" not in line.cells[Column("mean", "f1")]
        for line in lines
    )
    assert "†" not in str(
        build_tables(build_leaderboard([runs[0], runs[3]]).sections)[0].blocks[0].rows
    )


def test_names_and_training_descriptions_omit_unused_settings(make_run):
    runs = [
        make_run("crf", [], {"segmenter.teacher": None}, folds=5),
        make_run("crf", [1], {"segmenter.teacher": "bert"}, folds=5, teacher="bert"),
        make_run("dag", [1, 2], {"train_corpus.name": "pku"}, folds=5, train_dataset="pku"),
    ]
    lines = build_tables(build_leaderboard(runs).sections)[0].blocks[0].rows
    assert [(line.name, line.cells[Column("training")]) for line in lines] == [
        ("crf", "toy in 5 folds"),
        ("crf teacher=bert", "toy in 5 folds + teacher bert"),
        ("dag train_corpus=pku", "pku"),
    ]


def test_different_gold_creates_another_section(make_run):
    runs = [
        make_run("fmm"),
        make_run("fmm", gold=["你 好"], dataset="news (a+b)"),
        make_run("fmm", [0], gold=["我 好"], dataset="news (a+b)"),
    ]
    leaderboard = build_leaderboard(runs)
    titles = [section.title for section in leaderboard.sections]
    assert titles == ["news (a+b) (1)", "news (a+b) (2)", "toy"]
    scores = leaderboard.get_best_scores()
    assert list(scores) == ["best_f1/news__a_b_", "best_f1/news__a_b_.2", "best_f1/toy"]
    assert sorted(scores.values()) == [0, 1, 1]
    assert build_leaderboard(runs[:1]).get_best_scores() == {"best_f1": runs[0].metrics["f1"]}


def test_leaked_run_is_never_best_and_changes_no_test(make_run):
    valid = [make_run("good", [1]), make_run("poor", range(7))]
    leaked = make_run("cheat", leaks=["It saw the test set."])
    runs = [leaked, *valid]
    assert list(get_statuses(runs).items()) == [
        ("good", "best"),
        ("poor", "worse"),
        ("cheat (leaked)", "leaked"),
    ]
    assert (
        build_leaderboard(runs).sections[0].differences
        == build_leaderboard(valid).sections[0].differences
    )
    assert build_leaderboard(runs).get_best_scores() == {"best_f1": valid[0].metrics["f1"]}
    assert build_leaderboard([leaked]).get_best_scores() == {}


def test_leaderboard_is_independent_of_run_order(make_run):
    runs = [
        make_run(system, range(seed), {"seed": seed, "corpus.train": train}, train=train)
        for system in "ba"
        for seed in (1, 5)
        for train in (["他"], ["好"])
    ] + [make_run("c", error_message="no memory"), make_run("d", error_message="no disk")]
    backwards = [replace(run, job=replace(run.job, started=-run.job.started)) for run in runs]
    assert render_csv(build_leaderboard(backwards[::-1])) == render_csv(build_leaderboard(runs))


def test_failed_runs_are_listed_in_the_footer(make_run):
    corrupt, good = make_run("hmm"), make_run("crf", settings={"segmenter.c2": 1})
    (corrupt.directory / "counts.npz").write_text("cut short")
    failed = make_run("crf", settings={"segmenter.c2": -1}, error_message="c2 is negative")
    running = replace(make_run("bert"), status="unfinished")
    leaderboard = build_leaderboard([corrupt, good, failed, running])
    assert [row.name for row in leaderboard.sections[0].rows] == ["crf"]
    unfinished, negative, unreadable = build_footer(leaderboard)
    assert unfinished.startswith("bert on toy (unfinished)")
    assert negative == "crf c2=-1 on toy (failed): c2 is negative"
    assert "counts.npz is corrupt" in unreadable


def test_large_sweep_tests_only_its_best_rows_with_a_notice(make_run):
    leaderboard = build_leaderboard(
        [make_run("crf", range(2 * n), {"segmenter.c2": n}) for n in range(25)]
    )
    (section,) = leaderboard.sections
    assert section.get_status(section.rows[MAX_TESTED_ROWS - 1]) == "worse"
    assert set(map(section.get_status, section.rows[MAX_TESTED_ROWS:])) == {"untested"}
    assert any(f"best {MAX_TESTED_ROWS} rows" in line for line in build_footer(leaderboard))


def test_same_parameters_and_training_data_are_one_row(make_run):
    explicit = {"train_corpus.name": "toy", "train_corpus.train_fraction": 1.0}
    runs = [
        make_run("crf", [1]),
        make_run("crf", [1], explicit),
        make_run("crf", [1, 2], explicit | {"seed": 1}),
        make_run(
            "crf", range(30), {"train_corpus.name": "news"}, train=["他"], train_dataset="news"
        ),
    ]
    rows = build_leaderboard(runs).sections[0].rows
    assert [(row.name, len(row.runs)) for row in rows] == [("crf", 2), ("crf train_corpus=news", 1)]


def test_pretrained_system_is_one_row_for_any_training_corpus(make_run):
    runs = [
        make_run(
            "jieba",
            [1],
            {"train_corpus.name": name},
            train=[text],
            trained=False,
            train_dataset=name,
        )
        for name, text in (("toy", "他 来"), ("news", "大学"))
    ]
    (row,) = build_leaderboard(runs).sections[0].rows
    assert (row.name, row.runs) == ("jieba", (runs[0],))


def test_fold_counts_distinguish_rows(make_run):
    runs = [make_run("crf", [], {"corpus.folds": count}, folds=count) for count in (3, 5)]
    assert list(get_statuses(runs)) == ["crf folds=3", "crf folds=5"]


def test_common_prefix_is_removed_for_each_test_set(make_run):
    runs = [
        make_run(f"generaltest2022.{pair}.hyp.{system}", dataset=pair, gold=gold)
        for pair, gold in (("zh-en", ["你 好"]), ("en-zh", ["他 来"]))
        for system in ("Online-A", "JDExplore")
    ]
    names = [[row.name for row in section.rows] for section in build_leaderboard(runs).sections]
    assert names == [["JDExplore", "Online-A"]] * 2


def test_boundary_metrics_are_recomputed_for_older_runs(make_run):
    gold, predicted = ["大学 生活 很 好"] * 30, ["大学生 活 很 好"] * 30
    current, old = (make_run("fmm", gold=gold, predicted=predicted) for _ in range(2))
    counts = old.read_counts()
    kept = [counts.columns.index(name) for name in ("correct", "gold", "predicted")]
    columns = np.array(counts.columns)[kept]
    np.savez(old.directory / "counts.npz", columns=columns, values=counts.values[:, kept])
    old = replace(old, metrics={"f1": old.metrics["f1"]})

    (section,) = build_leaderboard([current, old], TableOptions(("crossing_rate",))).sections
    (row,) = section.rows
    assert row.run.directory == old.directory
    assert row.get_mean("crossing_rate") == 0.25
    assert section.get_interval(row) == (0.25, 0.25)
