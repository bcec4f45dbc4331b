"""The known faults of other scorers."""

import re

import pytest

import scorers
from pipelines.formats.words.reader import read_segmented
from scorers import EntityScorer, ScoreError, TranslationScorer


def assert_has(metrics, expected):
    expected = {{"pred": "predicted"}.get(name, name): value for name, value in expected.items()}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("number", range(1, 8))
def test_word_cases(cases, tmp_path, number):
    given, expected = (cases[f"word_f1-0{number}"][part] for part in ("input", "expect"))
    for annotation in ("gold", "pred"):
        (tmp_path / annotation).write_bytes(given[annotation].encode())
    annotations = [
        read_segmented(tmp_path / annotation, gold=annotation == "gold")
        for annotation in ("gold", "pred")
    ]
    scorer = scorers.WordScorer(given.get("training_words"))
    if "error" in expected:
        with pytest.raises(ScoreError, match=re.escape(expected["error"])):
            scorer.score(*annotations)
    else:
        assert_has(scorer.score(*annotations).metrics, expected)


@pytest.mark.parametrize("corpus", ["pku", "msr", "cityu"])
def test_bakeoff_baseline(cases, data, corpus):
    from segmenters import MaximumMatching
    from segmenters.files.dictionary import read_dictionary

    directory = data / "icwb2-data" / "gold"
    gold = read_segmented(directory / f"{corpus}_test_gold.utf8")
    words = list(read_dictionary(directory / f"{corpus}_training_words.utf8"))
    model = MaximumMatching(normalize=False).fit(
        [[word] for word in words if len(word.split()) == 1]
    )
    predicted = model.segment(line.replace(" ", "") for line in gold)
    result = scorers.WordScorer(words).score(gold, predicted)
    metrics = result.metrics | {"oov_tokens": result.counts.totals()["oov"]}
    assert_has(metrics, cases["word_f1-08"]["expect"][corpus])


def test_entity_cases(cases):
    def run(given, **settings):
        scorer = EntityScorer(scheme=given.get("scheme", "auto"), **settings)
        return scorer.score(given["gold"], given["pred"]).metrics

    for mode, expected in cases["ner-01"]["expect"].items():
        assert_has(run(cases["ner-01"]["input"], mode=mode), expected)
    for name in ("ner-02", "ner-03"):
        assert_has(run(cases[name]["input"]), cases[name]["expect"])
    metrics, expected = run(cases["ner-04"]["input"]), cases["ner-04"]["expect"]
    assert_has(metrics, expected["micro"] | {"macro_f1": expected["macro_f1"]})
    assert_has(metrics, {f"type/{name}/f1": f1 for name, f1 in expected["per_type_f1"].items()})
    refusals = cases["ner-05"]["input"]["variants"], cases["ner-05"]["expect"]["errors"]
    for given, message in zip(*refusals, strict=True):
        with pytest.raises(ScoreError, match=message):
            run(given)


@pytest.mark.parametrize("number", range(1, 6))
def test_coreference_cases(cases, number):
    case = cases[f"coref-0{number}"]
    metrics = (
        scorers.CoreferenceScorer().score(case["input"]["gold"], case["input"]["pred"]).metrics
    )
    for name, value in case["expect"].items():
        nested = isinstance(value, dict)
        assert_has(
            metrics, {f"{name}/{k}": v for k, v in value.items()} if nested else {name: value}
        )


def test_gap_case(cases):
    examples = cases["coref-06"]["input"]["examples"]
    gold = [(example["pronoun"], *example["gold"]) for example in examples]
    metrics = scorers.GapScorer().score(gold, [example["pred"] for example in examples]).metrics
    assert_has(metrics, {k.replace("_", "/"): v for k, v in cases["coref-06"]["expect"].items()})


@pytest.mark.parametrize("number", range(1, 5))
def test_bleu_cases(cases, number):
    given, expected = (cases[f"mt-0{number}"][part] for part in ("input", "expect"))
    scorer = TranslationScorer(tokenize=given["tokenize"], smoothing=given["smoothing"])
    result = scorer.score(given["references_per_hypothesis"], given["hypotheses"])
    metrics = result.metrics
    assert metrics["bleu"] == pytest.approx(expected["bleu"], abs=1e-6)
    assert [metrics[f"{n}-gram/matches"] for n in range(1, 5)] == expected["matches"]
    assert [metrics[f"{n}-gram/total"] for n in range(1, 5)] == expected["totals"]
    assert metrics["hypothesis_length"] == expected["hyp_len"]
    assert metrics["reference_length"] == expected["ref_len"]
    assert bool(result.details["notes"]) == (0 in expected["totals"])


def test_other_translation_cases(cases):
    given = cases["mt-05"]["input"]
    with pytest.raises(ScoreError, match=cases["mt-05"]["expect"]["error"]):
        TranslationScorer().score(given["reference_file_lines"], given["hypotheses"])

    distances = [scorers.edit_distance(*pair) for pair in cases["mt-06"]["input"]["pairs"]]
    assert distances == cases["mt-06"]["expect"]["distances"]

    given, expected = cases["mt-07"]["input"], cases["mt-07"]["expect"]
    result = TranslationScorer().score(given["references"], given["hypotheses"])
    assert_has(result.metrics, {"cer": expected["corpus_rate"], "cer_edits": expected["edits"]})
    rows = scorers.breakdown(TranslationScorer(), result.counts, [0, 1]).values()
    assert [row["cer"] for row in rows] == expected["per_sentence"]
