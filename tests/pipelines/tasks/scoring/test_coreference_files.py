"""Coreference in each format gives the right score, or an error that names the cause."""

import json
from pathlib import Path

import pytest

from pipelines.formats.coreference.reader import parse_documents
from pipelines.messages.errors import InputError
from pipelines.tasks.scoring.coreference import CoreferencePipeline
from scorers import CoreferenceScorer
from scorers.base import EQUALS_GOLD

CASES = Path(__file__).with_name("coreference_cases")


def scored(gold, predicted, *, match="exact", singletons=True, **options):
    pipeline = CoreferencePipeline(gold=str(gold), predicted=str(predicted), **options)
    return pipeline.score_files(CoreferenceScorer(match=match, singletons=singletons)).score


@pytest.fixture
def score(tmp_path):
    def run(gold, predicted, **options):
        for name, text in (("gold", gold), ("predicted", predicted)):
            (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text))
        return scored(tmp_path / "gold", tmp_path / "predicted", **options)

    return run


def conllu(*rows):
    """Each row is `ID ENTITY`, and perhaps the parent, or an empty node's `PARENT:RELATION`."""
    lines = ["# newdoc id = d", "# global.Entity = eid-etype-head-other"]
    for number, entity, parent, *_ in (f"{row} _".split() for row in rows):
        tree, graph = ("_", parent) if "." in number else (parent, "_")
        misc = "_" if entity == "_" else f"Gloss=x|Entity={entity}|SpaceAfter=No"
        lines.append("\t".join([number, "w", "_", "X", "_", "_", tree, "dep", graph, misc]))
    return "\n".join(lines)


def test_prediction_key_is_preferred_to_gold_copy(score):
    directory = CASES / "unknown-prediction-key"
    assert scored(directory / "gold.jsonl", directory / "pred.jsonl").metrics["conll_f1"] == 0
    gold = {"id": "d", "clusters": [[[0, 0], [1, 1]]], "speakers": [["a", "a"]]}
    for answer in ([], [[[0, 0]]], {"clusters": []}):
        with pytest.raises(InputError, match="clusters or mine; choose one with --predicted-key"):
            score(gold, gold | {"mine": answer})
    assert score(gold, gold | {"mine": []}, predicted_key="mine").metrics["conll_f1"] == 0


def test_out_of_range_mention_is_rejected(score):
    with pytest.raises(
        InputError, match=r"pred\.jsonl, line 1: the mention \[9, 12\] lies outside"
    ):
        scored(CASES / "offsets-outside/gold.jsonl", CASES / "offsets-outside/pred.jsonl")
    outside, inside = ({"id": "d", "clusters": [[[0, last]]]} for last in (2, 1))
    with pytest.raises(InputError, match=r"gold, line 1: .*outside document d, which has 2 tokens"):
        score(outside, inside | {"tokens": ["a", "b"]})
    with pytest.raises(InputError, match=r"predicted, line 1: .*outside"):
        score(conllu("1 (e1--1)", "2 _"), outside)


def test_conll_cell_parses_opening_brackets_first():
    lines = ["#begin document (d)", "a (1", "b 1)|(1", "c 1)", "#end document"]
    assert parse_documents(lines, Path("key"))[0].clusters == [[(1, 1), (0, 2)]]


@pytest.mark.parametrize("match", ["exact", "head"])
def test_corefud_against_itself_is_noted(match):
    result = scored(CASES / "conllu/gold.conllu", CASES / "conllu/gold.conllu", match=match)
    assert (result.metrics["conll_f1"], result.details["notes"]) == (1, [EQUALS_GOLD])


def test_corefud_matches_json_despite_empty_nodes_and_ranges(score):
    key = conllu("1-2 _", "1 (e1-x-2", "1.1 _", "2 e1)", "0.1 _", "1 (e1-x-1)")
    assert score(key, {"id": "d", "clusters": [[[0, 1], [2, 2]]]}).metrics["conll_f1"] == 1


def test_discontinuous_mention_is_identified_by_parts(score):
    parts = conllu("1 (e1[1/2]-x-2)", "2 _", "3 (e1[2/2]-x-2)", "4 (e1-x-1)")
    whole = conllu("1 (e1-x-3", "2 _", "3 e1)", "4 (e1-x-1)")
    assert score(parts, whole).metrics["mentions/recall"] == 0.5
    by_head = score(parts, whole, match="head")
    assert (by_head.metrics["conll_f1"], by_head.details["notes"]) == (1, [])
    assert "|match:head|" in by_head.signature


def test_zero_mentions_pair_by_their_dependencies(score):
    key = conllu("1 (e1-x-1)", "1.1 (e1-x-1) 2:nsubj", "1.2 (e2-x-1) 2:obj", "2 _", "3 (e2-x-1)")
    moved = conllu("1 (e1-x-1)", "1.1 (e2-x-1) 2:obj", "2 _", "2.1 (e1-x-1) 2:nsubj", "3 (e2-x-1)")
    assert score(key, moved).metrics["conll_f1"] == 1
    assert score(key, conllu("1 (e1-x-1)", "2 _", "3 (e2-x-1)")).metrics["mentions/recall"] == 0.5


def test_head_matching_breaks_ties_by_overlap(score):
    key = conllu("1 (e1-x-1(e2-x-1", "2 e2)", "3 _", "4 e1)", "5 (e1-x-1)", "6 (e2-x-1)")
    near = conllu("1 (e1-x-1(e2-x-1)", "2 _", "3 _", "4 _", "5 e1)(e1-x-1)", "6 (e2-x-1)")
    assert score(key, near, match="head").metrics["conll_f1"] == 1
    key, other = (conllu(f"1 (e1-x-{head} 2", "2 e1) 0") for head in "21")
    assert score(key, other, match="head").metrics["mentions/f1"] == 0
    assert score(key, conllu("1 (e1 2", "2 e1) 0"), match="head").metrics["mentions/f1"] == 1


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (conllu("1 (e1-x-1", "2 _"), r"line 3: the mention \(e1 is never closed"),
        (conllu("1 _", "2 e1)"), r"line 4: e1\) closes no mention"),
        (conllu("1 (e1[1/2]-x-1)", "2 _"), r"line 3: its part e1\[2/2\] is missing"),
        (conllu("1 (e1[2/2]-x-1)", "2 _"), "line 3: .*follows no earlier part"),
        (conllu("1 (e1-x-2)", "2 _"), "line 3: the head '2' is not a word"),
        (conllu("1 e1", "2 _"), "line 3: Entity must be like"),
        (conllu("1 _") + "\n2\tw", "line 4: expected the 10 columns"),
        (conllu("1 (e1-x-1)"), "has 1 tokens, but 2"),
        ({"id": "d", "clusters": [[[0, 0]]]}, "predicted document d has no head"),
    ],
)
def test_invalid_corefud_is_rejected(score, response, message):
    with pytest.raises(InputError, match=message):
        score(conllu("1 (e1-x-1)", "2 _"), response, match="head")


def test_signature_matches_stored_run():
    stored = Path(__file__).parents[3] / "stored/format_1/coref/result.json"
    signature = json.loads(stored.read_text("utf-8"))["signature"]
    assert CoreferencePipeline().score_files(CoreferenceScorer()).score.signature == signature


@pytest.mark.parametrize(
    ("match", "singletons", "expected"),
    [
        ("head", False, [0.9166, 0.8761, 0.9038, 0.8988]),
        ("exact", False, [0.8429, 0.7850, 0.8238, 0.8172]),
        ("exact", True, [0.8429, 0.8029, 0.8270, 0.8243]),
    ],
)
def test_gum_equals_the_corefud_scorer(data, match, singletons, expected):
    files = data / "coref/gum/key.conllu", data / "coref/gum/response.conllu"
    metrics = scored(*files, match=match, singletons=singletons).metrics
    found = [metrics[name] for name in ("muc/f1", "b_cubed/f1", "ceaf_e/f1", "conll_f1")]
    assert found == pytest.approx(expected, abs=5e-5)


def test_two_conll_cluster_columns_require_key(segbench, tmp_path):
    document = "#begin document (d); part 0\nd 0 0 Ann {}\nd 0 1 she {}\n#end document\n"
    (tmp_path / "gold").write_text(document.format("(1)", "(1)"))
    (tmp_path / "both").write_text(document.format("(1) (1)", "(2) (1)"))
    command = "score", "coref", "gold", "both", "--json"
    assert "--predicted-key -2 or -1" in segbench(*command, status=1).stderr
    assert '"muc/f1": 0.0' in segbench(*command, "--predicted-key", "-2").stdout
