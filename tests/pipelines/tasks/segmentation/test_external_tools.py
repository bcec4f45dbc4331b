import importlib.util
import re
import sys
import warnings
from pathlib import Path

import pytest

from pipelines.messages.errors import InputError
from segmenters import External, load
from tests.pipelines.sweep.test_configs import plan
from tests.pipelines.tasks.segmentation.conftest import write_lines

GOLD = "corpus=files corpus.test=gold.txt"


def segment_and_alter(line):
    return list(line.replace("，", ",").replace("來", "来").rstrip("。"))


def segment_vietnamese(line):
    return re.findall(r"Học sinh|\S+", line)


def segment_with_joiner(line):
    return line.replace("Học sinh", "Học_sinh")


def get_counts(evaluation):
    return [evaluation.score.metrics[name] for name in ("correct", "gold", "predicted")]


@pytest.mark.parametrize(
    "tool",
    [
        "segmenter=precomputed segmenter.path=output.txt",
        f"segmenter=callable segmenter.function={__name__}.segment_and_alter",
    ],
)
def test_align_scores_tool_that_alters_text(evaluate, tool):
    write_lines("gold.txt", ["他 來 了 ， 真好 。"])
    write_lines("output.txt", [" ".join(segment_and_alter("他來了，真好。"))])
    with pytest.raises(InputError, match=r"segmenter.align=true"):
        evaluate(f"{GOLD} {tool}")
    evaluation = evaluate(f"{GOLD} {tool} segmenter.align=true")
    assert get_counts(evaluation) == [3, 6, 6]
    assert any("1 replaced, 1 dropped, 0 added, and 1 changed" in note for note in evaluation.notes)
    assert evaluation.texts["predictions.txt"] == "他 來 了 ， 真 好 。\n"
    assert evaluation.texts["output.txt"] == "他 来 了 , 真 好\n"


@pytest.mark.parametrize(
    "tool",
    [
        "segmenter=precomputed segmenter.path=output.txt",
        f"segmenter=callable segmenter.function={__name__}.segment_vietnamese",
        f"segmenter=callable segmenter.function={__name__}.segment_with_joiner",
    ],
)
def test_tool_words_may_contain_spaces(evaluate, tool):
    write_lines("gold.txt", ["Học_sinh học sinh_học"])
    write_lines("output.txt", ["Học_sinh học sinh học"])
    assert get_counts(evaluate(f"{GOLD} corpus.joiner=_ {tool}")) == [2, 3, 4]


def test_separator_applies_to_both_files_and_is_no_path(evaluate):
    write_lines("gold.txt", ["他/来/了"])
    write_lines("output.txt", ["他/来了"])
    overrides = f"{GOLD} corpus.separator=/ segmenter=precomputed segmenter.path=output.txt"
    assert get_counts(evaluate(overrides)) == [1, 3, 2]
    assert Path("/") not in plan(*overrides.split()).pipeline.inputs()


def test_align_rejects_normalize(evaluate):
    tool = (
        f"segmenter=callable segmenter.function={__name__}.segment_and_alter segmenter.align=true"
    )
    with pytest.raises(InputError, match="cannot be combined with normalize"):
        evaluate(f"{tool} segmenter.normalize=true")


class FixedWidthTool:
    def __init__(self, width=1):
        print("Model loaded")
        self.width = width

    def cut(self, line, separator=None):
        words = [line[index : index + self.width] for index in range(0, len(line), self.width)]
        return separator.join(words) if separator else words


def segment_simplified(line, word="学生"):
    return re.findall(f"{word}|[Ａ-Ｚ]+|.", line)


CLASS_PATH = f"{__name__}.FixedWidthTool"


@pytest.mark.parametrize(
    "arguments",
    ["segmenter.arguments={width:2}", "+segmenter.arguments.width=2"],
)
def test_class_is_built_with_arguments_and_prints_to_stderr(evaluate, arguments, capsys):
    write_lines("gold.txt", ["春天 来了"])
    tool = f"segmenter=callable segmenter.function={CLASS_PATH} segmenter.method=cut {arguments}"
    evaluation = evaluate(f"{GOLD} {tool}", "output")
    assert evaluation.score.metrics["f1"] == 1
    assert evaluation.costs["model_mb"] is evaluation.costs["train_seconds"] is None
    assert tuple(capsys.readouterr()) == ("", "Model loaded\n")
    with pytest.raises(InputError, match="if you trust it"):
        load("output")
    assert load("output", trust=True).cut("春天来了") == ["春天", "来了"]
    with warnings.catch_warnings(action="error", category=UserWarning):
        saved = evaluate(f"{GOLD} segmenter=saved segmenter.path=output segmenter.trust=true")
    assert saved.score.metrics["f1"] == 1


def test_arguments_reach_function_and_method():
    model = External(function=f"{__name__}.segment_simplified", arguments={"word": "大学"})
    assert model.cut("大学生") == ["大学", "生"]
    model = External(function=CLASS_PATH, method="cut", method_arguments={"separator": "|"})
    assert model.segment_verbatim(["大学"]) == [["大|学"]]


def test_simplify_input_keeps_width_and_original_characters():
    model = External(function=f"{__name__}.segment_simplified", simplify_input=True)
    assert model.cut("學生ＡＢ來") == ["學生", "ＡＢ", "來"]
    model = External(function=model.function, arguments={"word": "显著"}, simplify_input=True)
    assert model.cut("显著顯著") == ["显著", "顯著"]


def test_function_takes_precedence_over_submodule(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    write_lines(tmp_path / "shadowing/seg.py", ["cut = list"])
    write_lines(tmp_path / "shadowing/__init__.py", ["from .seg import cut", "seg = cut"])
    for function in ("shadowing.seg", "shadowing.seg.cut", "shadowing:seg"):
        assert External(function=function).cut("春天") == ["春", "天"]


def test_trusted_function_with_other_arguments_requires_trust(tmp_path):
    External(function="rjieba.cut", arguments={"hmm": False}).save(tmp_path)
    with pytest.raises(InputError, match="if you trust it"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"method": "split"}, "has no method 'split'"),
        ({"method": "cut", "arguments": {"size": 2}}, "failed with arguments={'size': 2}"),
        ({"method_arguments": {"separator": " "}}, "method_arguments requires method"),
        ({}, "gave no words"),
    ],
)
def test_invalid_call_error_names_cause(parameters, message):
    with pytest.raises(InputError, match=message):
        External(function=CLASS_PATH, **parameters).cut("春天")


@pytest.mark.parametrize("name", ["rjieba", "wapic", "thulac"])
def test_tool_config_runs_if_installed_and_otherwise_names_package(evaluate, monkeypatch, name):
    if importlib.util.find_spec(name):
        assert evaluate(f"segmenter={name}", "output").score.metrics["f1"] > 0.7
        assert "".join(load("output").cut("他來了")) == "他來了"
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(InputError, match=f"pip install {name}"):
        evaluate(f"segmenter={name}")
