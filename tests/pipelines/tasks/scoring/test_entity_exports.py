"""Exports of annotation tools, offset units, MSRA's layout, and the format options."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pipelines.messages.errors import InputError
from tests.pipelines.tasks.scoring.entity_scoring import (
    format_json_lines,
    get_counts,
    score_contents,
)

ANN = {"id": 1, "text": "Ann left", "label": [[0, 3, "PER"]]}
BOB = {"id": 2, "text": "Bob came", "label": [[0, 3, "PER"]]}
MSRA = "昨天/o 林海/nr 周岚/nr 访问了/o 法/ns 德/ns 两国。/o\n会议在/o 成都/ns 举行。/o"
MSRA_SPANS = [[2, 4, "nr"], [4, 6, "nr"], [9, 10, "ns"], [10, 11, "ns"]]
MSRA_OFFSETS = format_json_lines(
    {"text": "昨天林海周岚访问了法德两国。", "label": MSRA_SPANS},
    {"text": "会议在成都举行。", "label": [[3, 5, "ns"]]},
)


def format_notes(score):
    return "\n".join(score.details["notes"])


def test_msra_layout_has_one_entity_per_token(tmp_path):
    assert get_counts(score_contents(tmp_path, MSRA, MSRA_OFFSETS)) == (5, 5, 5)
    merged = MSRA.replace("林海/nr ", "林海").replace("法/ns ", "法")
    assert score_contents(tmp_path, MSRA, merged).metrics["f1"] == 0.25
    columns = MSRA.replace("\n", "\n\n").replace(" ", "\n").replace("/", "\t")
    assert get_counts(score_contents(tmp_path, MSRA_OFFSETS, columns)) == (5, 5, 5)


@pytest.mark.parametrize(
    "text",
    [
        "林海/PER 周岚/PER 来了/O",
        "林海/nr 周岚/nr 来/o 了/o",
        "林海 PER\n周岚 PER\n来了 O",
        "法/ns 德/ns 好/o",
        {"tokens": ["林海", "周岚", "来了"], "tags": ["PER", "PER", "O"]},
    ],
)
def test_ambiguous_bare_tags_require_option(tmp_path, text):
    with pytest.raises(InputError, match=r"gold, line 1: .*--bare-tags"):
        score_contents(tmp_path, text, text)
    assert get_counts(score_contents(tmp_path, text, text, bare_tags="token")) == (2, 2, 2)
    assert get_counts(score_contents(tmp_path, text, text, scheme="IO")) == (1, 1, 1)
    options = {"bare_tags": "token", "predicted_bare_tags": "io"}
    assert get_counts(score_contents(tmp_path, text, text, **options)) == (0, 2, 1)


@pytest.mark.parametrize("text", ["林/PER 海/PER 来/O", "林/nr 海/nr 来/o 了/o"])
def test_bare_tags_on_characters_are_io(tmp_path, text):
    assert get_counts(score_contents(tmp_path, text, text)) == (1, 1, 1)


EMOJI_TEXT = "😀王五在北京工作"
UTF16 = {"text": EMOJI_TEXT, "label": [[2, 4, "PER"], [5, 7, "LOC"]], "Comments": []}
CODE_POINTS = {"text": EMOJI_TEXT, "label": [[1, 3, "PER"], [4, 6, "LOC"]]}


def test_ambiguous_offset_unit_requires_option(tmp_path):
    with pytest.raises(InputError, match=r"gold, line 1: .*--offset-unit"):
        score_contents(tmp_path, UTF16, CODE_POINTS)
    assert score_contents(tmp_path, UTF16, CODE_POINTS, offset_unit="utf16").metrics["f1"] == 1
    assert score_contents(tmp_path, UTF16, CODE_POINTS, offset_unit="codepoint").metrics["f1"] == 0
    with pytest.raises(InputError, match=r"predicted, line 1: .*--predicted-offset-unit"):
        score_contents(tmp_path, UTF16, UTF16, offset_unit="utf16")
    textless = {"label": UTF16["label"]}
    assert (
        score_contents(tmp_path, CODE_POINTS, textless, predicted_offset_unit="utf16").metrics["f1"]
        == 1
    )
    with pytest.raises(InputError, match="not valid in utf16"):
        score_contents(tmp_path, CODE_POINTS, CODE_POINTS, offset_unit="utf16")
    with pytest.raises(InputError, match="need the sentence text"):
        score_contents(tmp_path, textless, textless, offset_unit="utf8")


def test_spacy_offsets_are_code_points(tmp_path):
    pair = [EMOJI_TEXT, {"entities": [[4, 6, "LOC"]]}]
    assert get_counts(score_contents(tmp_path, CODE_POINTS, pair)) == (1, 2, 1)


@pytest.mark.parametrize(
    "span", [[5, 7, "LOC"], {"start": 5, "end": 7, "text": "北京", "labels": ["LOC"]}]
)
def test_utf16_is_used_when_code_points_are_invalid(tmp_path, span):
    text = "𠮷田来了北京" + "吧" * isinstance(span, dict)
    result = score_contents(tmp_path, {"text": text, "label": [span]}, [[["北京", "LOC"]]])
    assert get_counts(result) == (1, 1, 1)
    assert "as utf16" in format_notes(result)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.text("aé王😀", min_size=1, max_size=3), min_size=2, max_size=2))
def test_each_unit_selects_the_same_span(tmp_path, parts):
    text = "".join(parts)
    predicted = {"entities": [[len(parts[0]), len(text), "X"]]}
    for unit, codec, size in (("utf16", "utf-16-le", 2), ("utf8", "utf-8", 1)):
        offsets = [len(prefix.encode(codec)) // size for prefix in (parts[0], text)]
        gold = {"text": text, "label": [[*offsets, "X"]]}
        options = {"offset_unit": unit, "predicted_offset_unit": "codepoint"}
        assert get_counts(score_contents(tmp_path, gold, predicted, **options)) == (1, 1, 1)


def test_prodigy_rejected_spans_are_not_entities(tmp_path):
    spans = [
        {"start": 0, "end": 3, "label": "PER", "answer": "accept"},
        {"start": 4, "end": 8, "label": "PER", "answer": "reject"},
    ]
    result = score_contents(tmp_path, {"text": "Ann left", "spans": spans, "answer": "accept"}, ANN)
    assert get_counts(result) == (1, 1, 1)
    assert "left out 1 rejected span" in format_notes(result)


@pytest.mark.parametrize("answer", ["reject", "ignore"])
@pytest.mark.parametrize("predicted", [[ANN, BOB], [BOB]])
def test_prodigy_unaccepted_tasks_are_not_scored(tmp_path, answer, predicted):
    spans = [{"start": 0, "end": 3, "label": "PER"}]
    gold = [
        {"text": "Ann left", "spans": spans, "answer": answer},
        {"text": "Bob came", "spans": spans, "answer": "accept"},
    ]
    result = score_contents(tmp_path, gold, predicted)
    assert (get_counts(result), len(result.counts.values)) == ((1, 1, 1), 1)
    assert "1 skipped or rejected record" in format_notes(result)
    assert get_counts(score_contents(tmp_path, [ANN, BOB], gold)) == (1, 2, 1)
    with pytest.raises(InputError, match="no annotated records"):
        score_contents(tmp_path, gold[:1], ANN)


@pytest.mark.parametrize(
    ("text", "annotations"),
    [
        ("Ann left", "T1\tPER 0 3\tAnn\nT2\tDeparture 4 8\tleft\nE1\tDeparture:T2 Agent:T1"),
        ("Ann left", "E1_x\tDeparture:T2_x\nT1\tPER 0 3\tAnn\nT2_x\tDeparture 4 8\tleft"),
        (
            "Ann left",
            "T1\tPER 0 3\tAnn\nA1_x\tNegation T1\nR1a\tIs Arg1:T1 Arg2:T1\n*\tEquiv T1 T1",
        ),
        ("Ann left", "T1\tPER 0 3\tAnn\nN1\tReference T1 Wiki:1\tAnn\n#1_x\tAnnotatorNotes T1\tok"),
        ("\ufeffAnn left", "T1\tPER 1 4\tAnn"),
        ("\ufeffAnn left", "T1\tPER 0 3\tAnn"),
        ("\ufeffAnn left", "T1\tPER 0 1;1 3\tA nn"),
        ("\r\n\n\r\nAnn left", "T1\tPER 5 8\tAnn"),
        ("\r\n\r\nAnn left", "T1\tPER 2 5\tAnn"),
        ("\n\nAnn left", "T1\tPER 4 7\tAnn"),
    ],
)
def test_brat_annotations(tmp_path, text, annotations):
    (tmp_path / "gold.txt").write_bytes(text.encode())
    assert get_counts(
        score_contents(tmp_path, annotations, ANN, format="brat", predicted_format="auto")
    ) == (1, 1, 1)


def build_annotation(start=0, end=3, text="Ann", **fields):
    value = {"start": start, "end": end, "text": text, "labels": ["PER"]}
    return {"result": [{"to_name": "body", "type": "labels", "value": value}], **fields}


def build_task(task_id, text, *annotations, **fields):
    data = {"body": text, "source": "news"} if annotations[:1] else {"body": text}
    return {"id": task_id, "data": data, "annotations": annotations, "predictions": [], **fields}


@pytest.mark.parametrize(
    ("text", "annotation", "span"),
    [
        ("Ann\nLee left", build_annotation(0, 7, "Ann\\nLee"), [0, 7]),
        ("Ann\r\nLee left", build_annotation(0, 8, "Ann\\n\\nLee"), [0, 8]),
        ("Hi\r\nAnn left", build_annotation(3, 6), [4, 7]),
        ("a\\n\nleft", build_annotation(0, 3, "a\\n"), [0, 3]),
        ("😀 Ann left", build_annotation(3, 6), [2, 5]),
        ("😀 Ann left", build_annotation(2, 5), [2, 5]),
    ],
)
def test_label_studio_offsets(tmp_path, text, annotation, span):
    predicted = {"text": text, "entities": [[*span, "PER"]]}
    assert get_counts(score_contents(tmp_path, [build_task(1, text, annotation)], predicted)) == (
        1,
        1,
        1,
    )


@pytest.mark.parametrize("field", ["id", "text"])
def test_label_studio_tasks_pair_by_id_or_text(tmp_path, field):
    gold = [
        build_task(2, "Bob came", build_annotation(text="Bob")),
        build_task(1, "Ann left", build_annotation()),
    ]
    result = score_contents(
        tmp_path, gold, [{field: r[field], "label": r["label"]} for r in (ANN, BOB)]
    )
    assert get_counts(result) == (2, 2, 2)
    assert f"pair by {field}" in format_notes(result)


@pytest.mark.parametrize("annotations", [[], [build_annotation(text="Bob", was_cancelled=True)]])
@pytest.mark.parametrize(
    "predicted", [[ANN, BOB], [BOB, ANN], [ANN], "Ann/B-PER left/O\nBob/B-PER came/O"]
)
def test_label_studio_skipped_tasks_are_not_scored(tmp_path, annotations, predicted):
    gold = [build_task(1, "Ann left", build_annotation()), build_task(2, "Bob came", *annotations)]
    result = score_contents(tmp_path, gold, predicted)
    assert get_counts(result) == (1, 1, 1)
    assert "1 skipped or rejected record" in format_notes(result)


def test_label_studio_empty_annotation_is_scored(tmp_path):
    gold = [{"data": {"text": "Ann left"}, "annotations": [{"result": []}]}]
    assert get_counts(score_contents(tmp_path, gold, ANN)) == (0, 0, 1)


def test_label_studio_multiple_annotations(tmp_path):
    correct, other = build_annotation(), build_annotation(4, 8, "left")
    for task in (
        build_task(1, "Ann left", correct, correct),
        build_task(1, "Ann left", other | {"was_cancelled": True}, correct),
        build_task(1, "Ann left", other, correct | {"ground_truth": True}),
        build_task(1, "Ann left", correct, predictions=[correct, other]),
    ):
        assert get_counts(score_contents(tmp_path, [task], ANN)) == (1, 1, 1)
    with pytest.raises(InputError, match="2 annotations that differ"):
        score_contents(tmp_path, [build_task(1, "Ann left", correct, other)], ANN)


def test_label_studio_json_min_rows_are_merged(tmp_path):
    rows = [ANN | {"annotation_id": 1}, ANN | {"annotation_id": 2}, BOB | {"annotation_id": ""}]
    assert get_counts(score_contents(tmp_path, rows, [ANN, BOB])) == (1, 1, 1)
    rows[1]["label"] = []
    with pytest.raises(InputError, match="task 1 has several annotations that differ"):
        score_contents(tmp_path, rows, [ANN, BOB])


def test_label_studio_region_without_labels_is_rejected(tmp_path):
    region = {"type": "taxonomy", "value": {"start": 0, "end": 3, "taxonomy": [["PER"]]}}
    with pytest.raises(InputError, match="'taxonomy' has no labels"):
        score_contents(tmp_path, [build_task(1, "Ann left", {"result": [region]})], ANN)


def test_format_option_disables_detection(tmp_path):
    rows = "Ann Lee\tB-PER I-PER\nBob left\tB-PER O"
    predicted = "Ann/B-PER Lee/I-PER\nBob/O left/O"
    options = {"format": "sentence-tags", "predicted_format": "slash"}
    assert get_counts(score_contents(tmp_path, rows, predicted, **options)) == (1, 2, 1)
    with pytest.raises(InputError, match="line 1: not JSON"):
        score_contents(tmp_path, rows, predicted, format="json")
    with pytest.raises(InputError, match=r"format must be one of conll, .* got 'xml'"):
        score_contents(tmp_path, rows, predicted, format="xml")
