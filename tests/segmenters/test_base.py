"""Input validation, refitting and pickling of `Segmenter`."""

import copy
import gc
import pickle
import pickletools
import pydoc
import weakref

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import segmenters
from segmenters import HMM, External, MaximumMatching, SegmenterError, TrainingText

MODEL = MaximumMatching(dictionary=["春天"])
TABLE = pd.DataFrame({"text": ["春天来", "花"]})


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (TABLE, "give one column"),
        ({"id": "春天"}, "keys or values"),
        ("春天", "call cut"),
        (["春天", None], "item 1 of the texts is None"),
        (pd.Series(["春", "天", float("nan")]), "item 2 of the texts is nan"),
        ([b"abc"], "item 0 .* decode it"),
    ],
)
def test_segment_rejects_non_text_collection(texts, message):
    with pytest.raises(SegmenterError, match=message):
        MODEL.segment(texts)


def test_segment_accepts_column():
    assert MODEL.segment(TABLE["text"]) == [["春天", "来"], ["花"]]


@pytest.mark.parametrize("method", ["cut", "spans", "delimit", "cut_for_search"])
@pytest.mark.parametrize("value", [None, float("nan"), b"", ["春天"]])
def test_single_text_must_be_string(method, value):
    with pytest.raises(SegmenterError, match="not text"):
        getattr(MODEL, method)(value)


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        (["我爱北京天安门"], "not segmented"),
        (["春天来了，花都开了。 他在北京，研究生命。"], "not segmented"),
        (["他在北京研究生命 ， 春天来了花都开了 。"] * 30, "not segmented"),
        (["春天/来/了", "花|都|开|了"], "not segmented"),
        (["春天/n 来/v 了/u", "花_NN 开_VV"], "no tags"),
        (TABLE, "give one column"),
        (["春天 来", None], "item 1 of the training sentences is None"),
        ([["春天", b"x"]], "item 1 of item 0"),
        ([["Học sinh", "đi"]], "words that contain spaces"),
        ([TrainingText.of(["春天来"], complete=False)], "partly labelled"),
    ],
)
def test_fit_rejects_unsegmented_text(sentences, message):
    with pytest.raises(SegmenterError, match=message):
        HMM().fit(sentences)


def test_fit_rejects_tags_as_dev_split():
    with pytest.raises(SegmenterError, match="not tags"):
        HMM().fit([list("春天来")], [list("BES")])


def test_boolean_parameter_rejects_string():
    with pytest.raises(SegmenterError, match="normalize must be True or False, not 'false'"):
        HMM(normalize="false")


def test_refit_resets_model_unless_it_fails():
    model = MaximumMatching().fit(["春天 来"])
    model.resources.append("its own training data")
    with pytest.raises(SegmenterError):
        model.fit([None])
    assert (model.cut("春天"), model.track) == (["春天"], "open")
    assert (model.fit(["花开 了"]).cut("春天花开"), model.track) == (
        ["春", "天", "花开"],
        "closed+norm",
    )


@given(st.text(max_size=40), st.sampled_from([" ", "/", "｜ "]))
def test_utf8_output_matches_text_output(text, separator):
    assert MODEL.delimit_to_utf8(text, separator) == MODEL.delimit(text, separator).encode()


@given(st.lists(st.text("甲乙\0\U0010ffff\ud800a \n", max_size=12), max_size=6))
def test_string_cache_returns_correct_words(texts):
    whole_runs = External(function="builtins.str")
    assert whole_runs.segment(texts) == [text.split() for text in texts]


def test_thread_count_does_not_change_words():
    lines = [f"春天{number}来了" * (number % 7) for number in range(20_000)]
    assert MODEL.segment(lines, jobs=3) == MODEL.segment(lines)
    assert MODEL.delimit("\n".join(lines), "/", jobs=3) == MODEL.delimit("\n".join(lines), "/")
    assert MODEL.cut("\n".join(lines)) == MODEL.delimit("\n".join(lines)).split()
    with pytest.raises(SegmenterError, match="jobs must be"):
        MODEL.delimit("春天", jobs=0)


class Splitter(HMM):
    def word_ends(self, code_points, constraints):
        return np.ones(len(code_points), bool)


def test_overridden_word_ends_is_not_bypassed_and_survives_pickling():
    model = Splitter(user_dictionary=["花开"]).fit(["春天 来"])
    for candidate in (model, pickle.loads(pickle.dumps(model))):
        assert candidate.cut("春天花开") == ["春", "天", "花开"]
        assert candidate.known_words() == "春天\n来\n"


class FixedLength(segmenters.Segmenter):
    """Has a hand-written constructor, and attributes with names that storage also uses."""

    def __init__(self, length):
        super().__init__()
        self._rules = self._entries = self._arrays = length

    def word_ends(self, code_points, constraints):
        return np.arange(1, len(code_points) + 1) % self._entries == 0


@pytest.mark.parametrize("clone", [lambda model: model, copy.copy, copy.deepcopy])
def test_subclass_keeps_own_attributes_through_copy_and_refit(clone):
    model = clone(FixedLength(3).fit(["春天 来"]))
    assert model.get_vocabulary().text == "春天\n来\n"
    assert model.fit(["花 开"]).cut("春天来了") == ["春天来", "了"]
    assert model.get_vocabulary().text == "花\n开\n"


def test_model_is_usable_during_refit():
    model, outputs = MaximumMatching().fit(["春天 来"]), []

    def generate_sentences():
        outputs.append(model.cut("春天花开"))
        yield "花开 了"

    assert model.fit(generate_sentences()).cut("春天花开") == ["春", "天", "花开"]
    assert outputs == [["春天", "花", "开"]]


def test_copy_has_own_resources():
    model = HMM()
    copy.copy(model).resources.append("another corpus")
    assert model.track == "closed+norm"


def test_help_describes_every_parameter():
    description = pydoc.getdoc(segmenters.FastCRF)
    assert [name for name in segmenters.FastCRF().settings() if f"{name}:" not in description] == []


@pytest.mark.parametrize("is_fitted", [True, False])
@pytest.mark.parametrize("name", ["HMM", "DAG", "FastCRF"])
def test_pickle_names_only_public_paths(name, is_fitted):
    model = getattr(segmenters, name)(user_dictionary=["花开"])
    data = pickle.dumps(model.fit(["春天 来"]) if is_fitted else model, protocol=3)
    names = [
        argument for opcode, argument, _ in pickletools.genops(data) if opcode.name == "GLOBAL"
    ]
    assert set(names) <= {"segmenters restore_model", "builtins list"}
    assert (type(restored := pickle.loads(data)), restored.fitted) == (type(model), is_fitted)


def test_dropped_model_is_freed_without_garbage_collection():
    model = HMM().fit(["春天 来"])
    model.cut("春天")  # Compiling leaves cycles of frames.
    gc.collect()
    reference = weakref.ref(model)
    del model
    assert reference() is None


@pytest.mark.parametrize("name", ["MaximumMatching", "HMM", "DAG", "FastCRF"])
def test_model_stores_no_identifier_from_training_text(name, tmp_path):
    secrets = ["11010519491231002X", "13812345678", "zhang.wei", "Zx81QpLmSecret77", "liming.cn"]
    sentences = [
        f"证件 {secrets[0]} ， 电话 {secrets[1]} ， see {secrets[4]} today",
        f"邮箱 {secrets[2]} @ example.org ， 链接 https://example.com/?token={secrets[3]}",
    ]
    model = getattr(segmenters, name)().fit(sentences * 3)
    model.save(tmp_path)
    content = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert "电话".encode() in content
    assert not [secret for secret in secrets if secret.encode() in content]
