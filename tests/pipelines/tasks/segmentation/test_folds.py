from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import segmenters
from pipelines.corpora.sample import Sample
from pipelines.corpora.splitting import assign_random_folds
from pipelines.messages.errors import InputError
from tests.pipelines.tasks.segmentation.conftest import TRAIN, write_lines

FOLDS = "corpus=files corpus.train=train.txt corpus.folds=5"


@given(st.lists(st.integers(0, 20), min_size=1, max_size=60), st.integers(2, 6))
def test_duplicates_share_fold_and_folds_are_balanced(numbers, folds):
    templates = ("第 {} 句 A ！", "第{}句 ａ !", "第 {}句a")
    sentences = [templates[index % 3].format(number) for index, number in enumerate(numbers)]
    fold_ids = assign_random_folds(sentences, folds, "0")
    assert len(set(zip(numbers, fold_ids, strict=True))) == len(set(numbers))
    sizes = [fold_ids.count(fold) for fold in range(folds)]
    assert max(sizes) - min(sizes) <= max(Counter(numbers).values())


def test_each_sentence_is_scored_once_by_model_trained_without_it(evaluate):
    text = TRAIN + TRAIN[:50]
    write_lines("train.txt", text)
    evaluation = evaluate(f"{FOLDS} segmenter=dag", "output")
    fold_ids, expected, oov = assign_random_folds(text, 5, "folds 0"), [], 0
    training_sets = [
        [s for s, fold_id in zip(text, fold_ids, strict=True) if fold_id != k] for k in range(5)
    ]
    models = [segmenters.DAG().fit(train) for train in training_sets]
    known = [set(" ".join(train).split()) for train in training_sets]
    for sentence, fold_id in zip(text, fold_ids, strict=True):
        expected.append(models[fold_id].delimit(sentence.replace(" ", "")))
        oov += sum(word not in known[fold_id] for word in sentence.split())
    assert evaluation.texts["gold.txt"].splitlines() == text
    assert evaluation.texts["predictions.txt"].splitlines() == expected
    assert len(evaluation.score.counts.values) == len(text)
    assert evaluation.score.counts.totals()["oov"] == oov
    assert (evaluation.metadata["folds"], evaluation.metadata["split"], evaluation.leaks) == (
        5,
        "train",
        (),
    )
    assert evaluation.documents["audit.json"]["overlap"]["sentences"] == 0
    raw = "\n".join(text).replace(" ", "")
    assert segmenters.load("output").delimit(raw) == segmenters.DAG().fit(text).delimit(raw)


def test_all_systems_score_same_gold(evaluate):
    write_lines("news.txt", ["他 来 了", "花 开 了", "我们 走 吧"])
    runs = [
        evaluate(f"{FOLDS} {overrides}")
        for overrides in (
            "segmenter=fastcrf corpus.train_fraction=0.5",
            "segmenter=callable segmenter.function=rjieba.cut",
            "corpus@train_corpus=files train_corpus.train=news.txt",
        )
    ]
    assert len({result.score.identity["gold"] for result in runs}) == 1
    assert runs[0].score.metrics["oov_rate"] is None
    assert [result.metadata["train_dataset"] for result in runs] == ["train", "train", "news"]


def test_rewrapped_duplicates_across_folds_are_leak(evaluate):
    write_lines(
        "train.txt",
        TRAIN + [" ".join(TRAIN[index : index + 2]) for index in range(0, len(TRAIN), 2)],
    )
    assert evaluate(f"{FOLDS} segmenter=dag").leaks


def test_fold_training_data_excludes_its_scored_sentences():
    splits = Sample(folds=3).load()
    assert "its test set is unused" in splits.scored.notes[-1]
    for fold in splits.folds:
        assert fold.dev and set(fold.scored).isdisjoint(fold.train + fold.dev + fold.whole_train)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("corpus.folds=1", "from 2 to"),
        ("corpus.folds=400", "too few distinct sentences for 400 folds"),
        ("corpus.folds=2 corpus.split=dev", "cannot be combined with corpus.split=dev"),
        ("corpus=files corpus.test=test.txt corpus.folds=2", "name it with corpus.train"),
        ("corpus@train_corpus=sample train_corpus.folds=2", "belong to the scored corpus"),
    ],
)
def test_invalid_fold_settings_are_rejected(evaluate, overrides, message):
    with pytest.raises(InputError, match=message):
        evaluate(overrides)
