"""`segbench score pos`."""

import json
from pathlib import Path

import pytest

from pipelines.cli.main import main

CONLLU = """# text = 春天来了
1\t春天\t_\tNOUN\tNN\t_\t2\tnsubj\t_\t_
2\t来\t_\tVERB\tVV\t_\t0\troot\t_\t_
3\t了\t_\tAUX\tAS\t_\t2\taux\t_\t_
"""


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    """Scores two texts, and returns the metrics, or else the error message."""
    monkeypatch.chdir(tmp_path)

    def score_texts(gold, predicted, *options):
        Path("gold").write_bytes(gold.encode())
        Path("predicted").write_bytes(predicted.encode())
        status = main(["score", "pos", "gold", "predicted", "--json", *options])
        output, error = capsys.readouterr()
        return error if status else json.loads(output)["metrics"]

    return score_texts


@pytest.mark.parametrize(
    ("predicted", "options", "f1"),
    [
        ("春天/NOUN 来/VERB 了/PART\n", [], 2 / 3),
        ("\ufeff春天_NOUN\u3000来_VERB\r\n\r\n了_AUX", [], 1),
        ("春天/NN  /x 来了/VV\n", ["--tags", "xpos"], 0.4),
        ("春天/NN 来/VV 了//", ["--tags", "xpos"], 2 / 3),
        (CONLLU.replace("VV", "NN"), [], 1),
        (CONLLU.replace("VV", "NN").replace("\t", " "), ["--tags", "xpos"], 2 / 3),
    ],
)
def test_format_is_detected_for_each_file(score, predicted, options, f1):
    assert score(CONLLU, predicted, *options)["f1"] == pytest.approx(f1)


def test_multiword_token_has_the_tags_of_its_words(score):
    gold = "1-2\tdu\t_\t_\t_\n1\tde\t_\tADP\t_\n2\tle\t_\tDET\t_\n3\tpain\t_\tNOUN\t_\n"
    assert score(gold, "du/ADP+DET pain/NOUN")["f1"] == 1
    assert "the XPOS column is empty; to read UPOS" in score(gold, gold, "--tags", "xpos")


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ("春天/NOUN\n来 了\n", "predicted, line 2: '来' is neither word/POS nor word_POS"),
        ("春天/NOUN 去/VERB 了/AUX", "predicted against gold: text differs on line 1"),
        ("1\t春天来了\n", "predicted, line 1: expected at least 4 CoNLL-U columns"),
    ],
)
def test_invalid_prediction_is_located(score, predicted, message):
    assert message in score(CONLLU, predicted)


def test_command_prints_intervals_errors_and_paired_test(segbench, tmp_path):
    for name, line in {"gold": "花/n 开/v", "first": "花/v 开/v", "second": "花开/v"}.items():
        (tmp_path / name).write_text(f"{line}\n" * 9, encoding="utf-8")
    options = "--intervals", "--errors", "--against", "second", "--resamples", 99
    output = " ".join(segbench("score", "pos", "gold", "first", *options).stdout.split())
    assert "accuracy 0.5000 [0.5000, 0.5000]" in output and "difference 0.5000" in output
    assert "花 (n) 花 (v)" in output
