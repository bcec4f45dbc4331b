import re

from pipelines.report.experiments import plot_experiments
from pipelines.report.figures import use_page_style
from pipelines.report.ranking import build_leaderboard


def get_chart_texts(runs):
    """Return the text elements of each chart, by title."""
    with use_page_style():
        charts = plot_experiments(build_leaderboard(runs).sections).charts
    return {chart.title: re.findall(r">([^<]+)</text>", chart.svg) for chart in charts}


def test_plain_comparison_has_no_experiment_chart(make_run):
    runs = [make_run("fmm"), make_run("hmm"), make_run("fmm", gold=["你 好"], dataset="other")]
    assert get_chart_texts(runs) == {}


def test_learning_curve_has_a_line_for_each_segmenter(make_run):
    runs = [
        make_run(system, range(9 - size), train=["他 才 能 来 很"[: 2 * size - 1]])
        for system in ("fmm", "hmm")
        for size in (1, 3, 5)
    ]
    assert {"fmm", "hmm", "Training words of toy"} <= set(
        get_chart_texts(runs)["Learning curve on toy"]
    )


def test_heat_map_has_each_pair_of_corpora(make_run):
    corpora = {"north": ["他 来", "他 好", "他 能"], "south": ["大学 生活", "很 好", "大学 好"]}
    runs = [
        make_run(
            "hmm", range(n), gold=gold, dataset=name, train=corpora[source], train_dataset=source
        )
        for name, gold in corpora.items()
        for n, source in enumerate(corpora, 1)
    ]
    ((title, words),) = get_chart_texts(runs).items()
    assert title == "hmm across corpora"
    assert {f"{run.metrics['f1']:.4f}" for run in runs} | set(corpora) <= set(words)
    assert not get_chart_texts(runs[:2])


def test_ablation_shows_the_change_from_the_full_model(make_run):
    full = make_run("crf", [0], {"segmenter.without": []})
    reduced = make_run("crf", range(9), {"segmenter.without": ["bigrams"]})
    loss = f"{reduced.metrics['f1'] - full.metrics['f1']:.4f}"
    assert {"without bigrams", loss} <= set(get_chart_texts([full, reduced])["Ablation on toy"])
