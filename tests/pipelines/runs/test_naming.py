import pickle
from types import SimpleNamespace

import pytest

from pipelines.runs.naming import JobNames, strip_common_prefix


def make_plan(system="crf", dataset="pku", **settings):
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    return SimpleNamespace(
        pipeline=SimpleNamespace(system=system, dataset=dataset),
        settings={"segmenter.name": system, "corpus.name": dataset, **settings},
    )


@pytest.mark.parametrize(
    ("plans", "expected"),
    [
        (
            [make_plan(segmenter__without=[]), make_plan(segmenter__without=["bigram", "lexicon"])],
            ["crf-pku without=[]", "crf-pku without=[bigram,lexicon]"],
        ),
        (
            [make_plan(), make_plan(segmenter__lexicons=["jieba"], segmenter__base=None)],
            ["crf-pku", "crf-pku lexicons=[jieba]"],
        ),
        (
            [make_plan(seed=n, segmenter__seed=n) for n in (0, 1)],
            ["crf-pku seed=0", "crf-pku seed=1"],
        ),
        (
            [
                make_plan(segmenter__epochs=5),
                make_plan("svm", segmenter__epochs=9),
                make_plan(dataset="msr"),
            ],
            ["crf-pku", "svm-pku", "crf-msr"],
        ),
        (
            [
                make_plan(train_corpus__name=name, train_corpus__provider=name)
                for name in ("as", "msr")
            ],
            ["crf-pku train_corpus=as", "crf-pku train_corpus=msr"],
        ),
        (
            [
                make_plan(corpus__train="/a/news.txt"),
                make_plan(corpus__train=["/a/news.txt", "/a/b/c.txt"]),
            ],
            ["crf-pku train=news.txt", "crf-pku train=[news.txt,b/c.txt]"],
        ),
        (
            [make_plan(f"test2022.zh-en.hyp.{system}", "ref") for system in ("Online-B", "JDE")],
            ["Online-B-ref", "JDE-ref"],
        ),
    ],
)
def test_job_names_show_only_differences(plans, expected):
    names = pickle.loads(pickle.dumps(JobNames(plans)))
    assert list(map(names, plans)) == expected


def test_setting_varied_for_one_system_is_shown_for_all():
    names = JobNames(
        [make_plan(segmenter__l2=0), make_plan("svm", segmenter__l2=0), make_plan(segmenter__l2=2)]
    )
    assert names(make_plan("svm", segmenter__l2=1 / 3)) == "svm-pku l2=0.3333"
    assert JobNames()(make_plan(segmenter__l2=2)) == "crf-pku"


@pytest.mark.parametrize(
    "names",
    [["fastcrf", "fastcrf_jieba"], ["checkpoint-100", "checkpoint-200"], ["test2022.hyp.A"] * 2],
)
def test_strip_common_prefix_keeps_short_or_necessary_prefixes(names):
    assert strip_common_prefix(names) == {name: name for name in names}
