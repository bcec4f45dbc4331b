"""The details that a run stores so that the report can show errors in their text."""

from types import SimpleNamespace

import pytest

from pipelines.tasks.scoring.coreference import CoreferencePipeline
from pipelines.tasks.scoring.gap import GapPipeline
from scorers import CoreferenceScorer, GapScorer


def get_details(pipeline, scorer):
    return pipeline.evaluate(SimpleNamespace(build=lambda: scorer), None).score.details


def test_gap_answers_locate_the_pronoun_and_names():
    answer = get_details(GapPipeline(), GapScorer())["answers"][0]
    spans = [answer["pronoun"], *answer["names"]]
    assert [answer["text"][start:stop] for start, stop in spans] == ["she", "Nora", "Ida"]
    assert (answer["id"], answer["gold"]) == ("sample-1", [False, True])


def test_conll_clusters_index_the_tokens():
    document = get_details(CoreferencePipeline(), CoreferenceScorer())["clusters"][0]
    first, last = document["gold"][1][0]
    assert document["tokens"][first : last + 1] == ["一家", "书店"]


@pytest.mark.parametrize(("match", "expected"), [("exact", [1, 1]), ("head", [0, 1])])
def test_predicted_clusters_are_stored_as_scored(tmp_path, match, expected):
    words = ["the", "ferry", "it", "here"]
    annotations = {
        "gold": ["(e1-x-2", "e1)", "(e1-x-1)", "(e2-x-1)"],
        "predicted": ["(e3-x-1)", "(e1-x-1)", "(e1-x-1)", "(e2-x-1)"],
    }
    for name, brackets in annotations.items():
        pairs = enumerate(zip(words, brackets, strict=True), 1)
        rows = [f"{i} {word} _ _ _ _ 0 _ _ Entity={bracket}" for i, (word, bracket) in pairs]
        (tmp_path / name).write_text("\n".join(rows))
    pipeline = CoreferencePipeline(**{name: str(tmp_path / name) for name in annotations})
    details = get_details(pipeline, CoreferenceScorer(match=match, singletons=False))
    assert details["clusters"] == [
        {"tokens": words, "gold": [[[0, 1], [2, 2]]], "predicted": [[expected, [2, 2]]]}
    ]
