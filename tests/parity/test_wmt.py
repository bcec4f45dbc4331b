"""WMT's own files, against the published figures and against sacrebleu."""

import csv
from xml.etree import ElementTree

import pytest
from sacrebleu import BLEU, CHRF, TER

from pipelines.formats.ratings import parse_ratings
from pipelines.tasks.scoring.translation import TranslationPipeline
from scorers import TranslationScorer, rank_systems
from segmenters.files.lines import read_lines


def table(path, delimiter="\t"):
    return list(csv.DictReader(read_lines(path), delimiter=delimiter))


def evaluate(scorer, gold, predicted):
    return TranslationPipeline(gold=list(map(str, gold)), predicted=str(predicted)).score(scorer)[0]


@pytest.mark.parametrize("pair", ["zh-en", "en-zh", "en-de"])
def test_wmt22(data, pair):
    directory = data / "mt/wmt22"
    rows = table(directory / "automatic-scores.tsv")
    published = {(r["system"], r["metric"]): r["score"] for r in rows if r["pair"] == pair}
    references = sorted(directory.glob(f"references/*.{pair}.*"))
    outputs = sorted(directory.glob(f"system-outputs/*.{pair}.*"))
    assert len(outputs) >= 4
    for output in outputs:
        for figure in ("bleu-A", "bleu-all", "chrf-A") if output == outputs[0] else ("bleu-A",):
            name, used = figure.split("-")
            scorer = TranslationScorer(chrf=name == "chrf", ter=False, error_rates=False)
            gold = references if used == "all" else references[:1]
            found = evaluate(scorer, gold, output).metrics[name]
            expected = published[output.name.split(".")[3], figure]
            assert found == pytest.approx(float(expected), abs=1e-9)


def test_wmt22s_human_ranking(data):
    path = data / "mt/wmt22/human/ad-seg-scores-zh-en.csv"
    standings = rank_systems(parse_ratings(read_lines(path), path), resamples=200).standings
    rows = table(path.with_name("ad-sys-scores-zh-en.csv"), " ")
    published = {row["SYS"]: float(row["Z.SCR"]) for row in rows}
    assert {row.system: row.score for row in standings} == pytest.approx(published)
    assert (standings[0].system, standings[0].ranks) == ("HUMAN-B.12", (1, 1))


@pytest.mark.parametrize(("pair", "tokenize"), [("zh-en", "13a"), ("en-zh", "zh")])
def test_a_sample_of_segments_has_sacrebleus_counts(data, pair, tokenize):
    files = sorted(data.glob(f"mt/wmt22/*/*.{pair}.*"))
    *references, hypotheses = (read_lines(path)[::90] for path in files[:3])
    score = TranslationScorer(error_rates=False).score([*zip(*references, strict=True)], hypotheses)
    bleu = BLEU(tokenize=tokenize)
    words = [
        [*map(bleu.tokenizer if tokenize == "zh" else str, annotation)]
        for annotation in (hypotheses, *references)
    ]
    counts = [
        bleu._extract_corpus_statistics(hypotheses, references),
        TER()._extract_corpus_statistics(words[0], words[1:]),
        CHRF()._extract_corpus_statistics(hypotheses, references),
    ]
    assert score.counts.values.tolist() == [a + b + c for a, b, c in zip(*counts, strict=True)]


def test_xml_scores_the_documents_that_have_a_reference(data):
    gold, output = data / "mt/xml/sample-src-ref.xml", data / "mt/xml/sample-hyp.xml"
    read = TranslationPipeline(gold=str(gold), predicted=str(output)).read()
    for path, tag, texts in (
        (gold, "ref", [row[0] for row in read.references]),
        (output, "hyp", read.hypotheses),
    ):
        documents = [doc for doc in ElementTree.parse(path).getroot() if not doc.get("testsuite")]
        assert list(texts) == [
            seg.text.strip() for doc in documents for seg in doc.findall(f"{tag}/p/seg")
        ]
    assert "sample-doc1, sample-doc2" in read.notes[0]


def test_mqm(data):
    path = data / "mt/mqm/mqm_ted_zhen.avg_seg_scores.tsv"
    standings = rank_systems(parse_ratings(read_lines(path), path), resamples=20).standings
    means = {row.system: round(row.score, 4) for row in standings}
    assert [means[name] for name in ("ref-B", "DIDI-NLP", "ref-A")] == [-0.4153, -1.6509, -5.5151]
    assert {row.segments for row in standings} == {529}
