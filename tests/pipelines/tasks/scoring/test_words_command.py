import json
import pickle
from pathlib import Path

import pytest

from pipelines.cli.main import main
from pipelines.formats.words.reader import read_segmented
from pipelines.formats.words.spaced import join_sentence, remove_segmentation, require_trainable
from pipelines.messages.errors import InputError
from scorers import WordScorer

CASES = Path(__file__).with_name("words_cases")


@pytest.fixture
def score(capsys, monkeypatch):
    def run(directory, command, status=0):
        monkeypatch.chdir(CASES / directory)
        assert main(["score", "words", "--json", *command.split()]) == status
        output, messages = capsys.readouterr()
        metrics = json.loads(output)["metrics"] if output else {}
        return [metrics.get(name) for name in ("correct", "gold", "predicted")], messages

    return run


@pytest.mark.parametrize(
    ("directory", "command", "expected"),
    [
        ("conllu-spaced-words", "gold.conllu pred.conllu --format conllu", [0, 3, 4]),
        ("conllu-spaced-words", "gold.jsonl pred.jsonl --format jsonl", [0, 3, 4]),
        ("conllu-spaced-words", "gold.tsv pred.tsv --format columns", [0, 3, 4]),
        ("words-bar-separated", "gold.txt pred.txt --separator |", [8, 10, 9]),
        ("words-underscore", "gold.txt pred.txt --joiner _", [2, 3, 4]),
        ("words-altered", "gold.txt width.txt --align", [12, 12, 12]),
        ("words-altered", "gold.txt dropped.txt --align --intervals", [11, 12, 11]),
    ],
)
def test_word_counts(score, directory, command, expected):
    assert score(directory, command)[0] == expected


@pytest.mark.parametrize(
    ("directory", "command", "hint"),
    [
        ("words-bar-separated", "gold.txt pred.txt", "--separator '|'"),
        ("words-bar-separated", "gold.txt pred.txt --separator /", "never has the separator"),
        ("words-underscore", "gold.txt pred.txt", "--joiner '_'"),
        ("words-altered", "gold.txt width.txt", "--align"),
        ("conllu-spaced-words", "gold.conllu pred.conllu", "--format conllu"),
        ("conllu-spaced-words", "gold.jsonl pred.jsonl", "--format jsonl"),
        ("conllu-spaced-words", "gold.tsv pred.tsv", "--format columns"),
    ],
)
def test_error_names_required_option(score, directory, command, hint):
    assert hint in score(directory, command, status=1)[1]


def test_warnings_report_alterations_and_gold_copy(score):
    _, warnings = score("words-altered", "gold.txt dropped.txt --align --against gold.txt")
    assert "dropped.txt: the prediction alters characters: 0 replaced, 1 dropped" in warnings
    assert "gold.txt: the prediction equals the gold" in warnings


@pytest.mark.parametrize("predicted", [["他来", "了"], "他来 了", ["B", "E", "S"]])
def test_prediction_beside_gold_requires_key(score, tmp_path, predicted):
    record = {"text": "他来了", "words": ["他", "来", "了"], "Output": predicted}
    (tmp_path / "both").write_text(json.dumps(record))
    command = "both both --format jsonl"
    assert "--predicted-key" in score(tmp_path, command, status=1)[1]
    assert score(tmp_path, command + " --predicted-key Output")[0] == [1, 3, 2]


def test_remove_segmentation_keeps_only_vietnamese_spaces():
    vietnamese = [join_sentence(["Học sinh", "học"]), "tôi đi"]
    assert remove_segmentation(pickle.loads(pickle.dumps(vietnamese))) == ["Học sinh học", "tôi đi"]
    assert remove_segmentation([join_sentence(["他们", "昨天", "买了", "X 5"])]) == [
        "他们昨天买了X 5"
    ]
    assert remove_segmentation(["a b"]) == ["ab"]
    with pytest.raises(InputError, match="words that contain spaces, such as 'Học sinh'"):
        require_trainable(vietnamese, "train.txt")


def test_splitting_every_syllable_of_the_vietnamese_treebank(data):
    gold = read_segmented(data / "other-languages" / "vi_vtb-ud-dev.conllu", "conllu")
    metrics = WordScorer().score(gold, remove_segmentation(gold)).metrics
    assert [metrics[name] for name in ("correct", "gold", "predicted")] == [20_665, 26_162, 31_927]


def test_bar_separated_thai(score, data):
    name = "wisesight-160-samples-tokenised.label"
    assert score(data / "other-languages", f"{name} {name} --separator |")[0] == [3344] * 3
    assert "--separator '|'" in score(data / "other-languages", f"{name} {name}", status=1)[1]


@pytest.mark.parametrize(
    "other_fields", [{"output": "我 們 好"}, {"llm": ["我们"]}, {"pred": "我们好"}]
)
def test_altered_prediction_beside_gold_requires_key(tmp_path, other_fields):
    path, record = tmp_path / "p", {"words": ["我们", "好"], "raw": "我们好", "pos": ["r", "a"]}
    path.write_text(json.dumps(record))
    assert read_segmented(path, "jsonl", gold=False) == ["我们 好"]
    path.write_text(json.dumps(record | other_fields))
    with pytest.raises(InputError, match="--predicted-key"):
        read_segmented(path, "jsonl", gold=False)


def test_tabs_separate_words_with_spaces(tmp_path):
    path = tmp_path / "gold"
    path.write_text("Học sinh\thọc\tbài\n", "utf-8")
    with pytest.raises(InputError, match="--separator tab"):
        read_segmented(path)
    for options, words in (
        ({"separator": "tab"}, 3),
        ({"separator": "\\t"}, 3),
        ({"format": "plain"}, 4),
    ):
        gold = read_segmented(path, **options)
        assert WordScorer().score(gold, gold).metrics["gold"] == words


@pytest.mark.parametrize(
    "fields",
    [
        {"output": "春天来了"},
        {"llm": "春天來了"},
        {"llm": "春天/来了"},
        {"model_output": ""},
        {"prediction": None},
        {"response": "Sorry"},
        {"tool": {"Words": ["春天来", "了"]}},
    ],
)
def test_unsegmented_or_empty_prediction_beside_gold_requires_key(score, tmp_path, fields):
    record = {"words": ["春天", "来", "了"], "input": "春天来了", "genre": "诗", "pred_score": 0.5}
    (tmp_path / "gold").write_text(json.dumps(record))
    (tmp_path / "both").write_text(json.dumps(record | fields))
    assert score(tmp_path, "both gold --format jsonl")[0] == [3, 3, 3]
    message = score(tmp_path, "gold both --format jsonl", status=1)[1]
    assert f"the keys words and {next(iter(fields))} differ" in message


def test_gold_beside_prediction_requires_key(score, tmp_path):
    (tmp_path / "both").write_text(json.dumps({"words": ["他来"], "gold": ["他", "来"]}))
    command = "both both --format jsonl --predicted-key words"
    assert "--gold-key" in score(tmp_path, command, status=1)[1]
    assert score(tmp_path, f"{command} --gold-key gold")[0] == [0, 2, 1]


@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [
        ("Học sinh\thọc\nsinh viên\tđi", "Học\tsinh học\nsinh\tviên đi", [0, 4, 4]),
        ("tôi\tđi\nanh\tvề\nsinh viên", "tôi\tđi\nanh\tvề\nsinh\tviên", [4, 5, 6]),
        ("New York\t很\t大", "New\tYork\t很\t大", [2, 3, 4]),
    ],
)
def test_tabs_mixed_with_spaces_require_separator(score, tmp_path, gold, predicted, expected):
    (tmp_path / "gold").write_text(gold, "utf-8")
    (tmp_path / "predicted").write_text(predicted, "utf-8")
    assert "--separator tab" in score(tmp_path, "gold predicted", status=1)[1]
    assert score(tmp_path, "gold predicted --separator tab")[0] == expected


@pytest.mark.parametrize("first_column", ["7", "doc-7", "他来了"])
def test_id_or_text_column_is_not_scored_as_word(tmp_path, first_column):
    (tmp_path / "gold").write_text(f"{first_column}\t他 来 了", "utf-8")
    with pytest.raises(InputError, match="first column"):
        read_segmented(tmp_path / "gold")


@pytest.mark.parametrize("text", ["春天 来\t了", "a b c\t\n\td e", "a b c\n" * 99 + "a b\tc"])
def test_unambiguous_tabs_separate_words(tmp_path, text):
    (tmp_path / "gold").write_text(text, "utf-8")
    assert " ".join(read_segmented(tmp_path / "gold")).split() == text.split()


def test_error_names_unicode_normalization(score, tmp_path):
    (tmp_path / "gold").write_text("h\u1ecdc sinh", "utf-8")
    (tmp_path / "predicted").write_text("ho\u0323c sinh", "utf-8")
    assert "NFC" in score(tmp_path, "gold predicted", status=1)[1]
