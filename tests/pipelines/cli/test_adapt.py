"""`segbench adapt` and `segbench suggest`, on the sample corpus."""

import json
import random
from pathlib import Path

import pytest

import pipelines
import segmenters
from pipelines.cli.main import main
from segmenters.files.dictionary import read_dictionary
from tests.segmenters.adaptation.conftest import base, language  # noqa: F401

SAMPLE = Path(pipelines.__file__).parent / "samples" / "segmentation"


@pytest.fixture
def command(language, base, tmp_path, monkeypatch, capsys):  # noqa: F811
    """Run a command line in a directory with the model `base` and the file `raw.txt`."""
    monkeypatch.chdir(tmp_path)
    base.save("base")
    Path("raw.txt").write_text("\r\n".join(["", *language.raw]), encoding="utf-8-sig")

    def run(line, status=0):
        assert main(line.split()) == status
        captured = capsys.readouterr()
        return captured.err if status else captured.out

    return run


def parse_jsonl(output):
    return list(map(json.loads, output.splitlines()))


def test_the_suggestions_feed_adapt(command, language, base):  # noqa: F811
    sentences = parse_jsonl(command("suggest sentences raw.txt --model base --count 40 --jsonl"))
    assert len({row["line"] for row in sentences}) == 40
    assert all(base.delimit(language.raw[row["line"] - 2]) == row["sentence"] for row in sentences)
    assert {*language.names} <= {
        word for row in sentences[:20] for word in language.story[row["line"] - 2].split()
    }
    plain = command("suggest sentences raw.txt --model base --count 40")
    assert plain.splitlines() == [row["sentence"] for row in sentences]
    Path("fixed.txt").write_text("\n".join(language.story[row["line"] - 2] for row in sentences))
    further = command("suggest sentences raw.txt --model base --labelled fixed.txt --count 9999")
    assert not set(further.splitlines()) & set(plain.splitlines())

    Path("terms.txt").write_text(command("suggest words raw.txt --model base"))
    terms = read_dictionary("terms.txt")
    assert all(
        0.8 < terms[name] / "".join(language.raw).count(name) <= 1 for name in language.names
    )
    first = parse_jsonl(command("suggest words raw.txt --model base --count 1 --jsonl"))[0]
    assert first["word"] in first["example"] in language.raw[first["line"] - 2]

    output = command(
        "adapt --base base --raw raw.txt --labelled fixed.txt --dictionary terms.txt --output mine"
    )
    assert (
        "40 sentences, 520 words" in output and "(chosen)" in output and "95% intervals" in output
    )
    assert segmenters.load("mine").cut(language.raw[0]) == language.story[0].split()
    assert not set(command("suggest sentences raw.txt --model mine").splitlines()) & set(
        Path("fixed.txt").read_text().splitlines()
    )


def test_adapted_model_does_not_need_the_default_model_cache(segbench, general_cached, tmp_path):
    output = segbench("adapt", "--labelled", SAMPLE / "test.txt", "--output", "mine").stdout
    assert "Base model  general" in output and "base model and labels" in output
    empty = {"SEGBENCH_CACHE": str(tmp_path / "empty")}
    assert segbench("cut", "--model", "mine", stdin="今天下雨\n", env=empty).stdout == "今天 下雨\n"
    assert not (tmp_path / "empty").exists()


def test_fixes_names_the_line_and_the_change(command, language):  # noqa: F811
    lines, planted = ["", *language.news], {}
    for number in random.Random(0).sample(range(2, len(lines)), 10):
        first, second, *rest = lines[number - 1].split()
        lines[number - 1] = " ".join([first + second, *rest])
        planted[number] = (first + second, f"{first} {second}")
    Path("corpus.txt").write_text("\n".join(lines))
    rows = parse_jsonl(command("suggest fixes corpus.txt --count 10 --jsonl"))
    changes = {row["line"]: (row["labelled"], row["proposed"]) for row in rows}
    assert len(changes.items() & planted.items()) >= 8


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("adapt --output mine", "--raw FILE, --labelled FILE, or both"),
        ("adapt --raw raw.txt --output .", "holds other files"),
        ("adapt --raw none.txt --output mine", "none.txt: no such file"),
        ("adapt --labelled raw.txt --output mine", "raw.txt"),
        ("adapt --raw raw.txt --teacher bret --output mine", "neither a model directory nor"),
        ("suggest words raw.txt --count 0", "--count must be at least 1"),
    ],
)
def test_bad_input_is_refused_before_any_training(command, line, message):
    assert message in command(line, status=1)
    assert not Path("mine").exists() and not Path("cache").exists()


def test_suggested_sentences_keep_spaces_and_urls(command):
    url = "https://example.com/a/very/long/path?id=1234567890"
    lines = [
        "哈哈 好的 谢谢 我在 New  York 等你 10  20 号",
        "很长的一句话" * 40 + f"详见{url}和13812345678",
    ]
    Path("mixed.txt").write_text("\n".join(lines), encoding="utf-8")
    words = command("suggest sentences mixed.txt --model base").split()
    assert {"New", "York", "10", "20", url} <= set(words)


def test_suggestions_for_gbk_text_feed_adapt(command, language):  # noqa: F811
    Path("gbk.txt").write_text("\n".join(language.raw), encoding="gbk")
    for subcommand in ("sentences", "words"):
        output = command(f"suggest {subcommand} gbk.txt --model base --count 9 --encoding gbk")
        Path(f"{subcommand}.txt").write_text(output, encoding="utf-8")
    inputs = "--raw gbk.txt --labelled sentences.txt --dictionary words.txt --encoding gbk"
    output = command(f"adapt --base base {inputs} --output mine")
    assert "9 sentences" in output and "9 entries" in output


def test_raw_text_is_read_from_a_column(command, language):  # noqa: F811
    rows = [f'{index},"{line}"' for index, line in enumerate(["", *language.raw])]
    Path("raw.csv").write_text("\n".join(["id,text", *rows]), encoding="utf-8")
    for template in (
        "adapt --base base --output new --raw {}",
        "suggest words --model base --jsonl {}",
        "suggest sentences --model base --jsonl {}",
    ):
        assert command(template.format("raw.csv --column text")) == command(
            template.format("raw.txt")
        )
        error = command(template.format("raw.csv"), status=1)
        assert "'id', 'text'" in error and "--raw-format text" in error


def test_suggested_sentence_from_multiline_cell_is_one_line(command, language):  # noqa: F811
    Path("raw.jsonl").write_text(json.dumps({"text": "\r\n".join(language.raw[:5])}))
    output = command("suggest sentences raw.jsonl --column text --model base --jsonl")
    sentences = [row["sentence"].replace(" ", "") for row in parse_jsonl(output)]
    assert sentences and set(sentences) <= set(language.raw[:5])
