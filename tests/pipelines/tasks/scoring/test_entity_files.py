"""Entities in each layout give the right score, or an error that names the cause."""

import json
from pathlib import Path

import pytest

from pipelines.messages.errors import InputError
from pipelines.tasks.scoring.entities import EntityPipeline
from scorers import EntityScorer
from scorers.base import EQUALS_GOLD
from tests.pipelines.tasks.scoring.entity_scoring import (
    format_json_lines,
    get_counts,
    score_contents,
)

CASES = Path(__file__).with_name("entity_cases")


def score_case(directory, gold, predicted, **options):
    files = {"gold": str(CASES / directory / gold), "predicted": str(CASES / directory / predicted)}
    return EntityPipeline(**files, **options).score_files(EntityScorer()).score


@pytest.mark.parametrize("key", ["preds", "pred_labels", "predicted_labels", "y_pred"])
def test_prediction_key_is_selected_by_name(key):
    assert get_counts(score_case("unknown-prediction-key", "gold.jsonl", f"{key}.jsonl")) == (
        0,
        2,
        0,
    )


@pytest.mark.parametrize("answer", [["O"], [0], "O", [], [[0, 1, "Y"]], {"tags": ["O"]}, "[]"])
def test_unknown_key_beside_gold_is_ambiguous(tmp_path, answer):
    gold = {"text": "a", "labels": ["B-X"]}
    with pytest.raises(InputError, match=r"labels or mine; choose one with --predicted-key"):
        score_contents(tmp_path, gold, gold | {"Mine": answer})


def test_key_options_select_annotations(tmp_path):
    combined = {"first": ["B-X", "B-X"], "second": ["B-X", "O"], "scores": [0.5, 0.5]}
    assert get_counts(
        score_contents(tmp_path, combined, gold_key="First", predicted_key="second")
    ) == (1, 2, 1)
    with pytest.raises(InputError, match="first or second; choose one with --gold-key"):
        score_contents(tmp_path, combined, combined)
    with pytest.raises(InputError, match="has no key third; it has first, second"):
        score_contents(tmp_path, combined, gold_key="third")


@pytest.mark.parametrize(
    ("combined", "options"),
    [
        ("a B-X B-X\nb O B-X", {"gold_column": -1}),
        ("a B-X B-X\nb O B-X", {"predicted_column": 2}),
        ({"labels": ["B-X", "O"], "answer": ["B-X", "B-X"]}, {"predicted_key": "labels"}),
    ],
)
def test_option_for_one_role_excludes_its_column_or_key(tmp_path, combined, options):
    assert get_counts(score_contents(tmp_path, combined, **options)) == (1, 2, 1)


def test_ids_and_titles_are_not_candidate_keys(tmp_path):
    record = {"sent_id": "s-1", "title": "[News] today", "tags": ["B-X"]}
    assert get_counts(score_contents(tmp_path, record, record)) == (1, 1, 1)


def test_all_nested_layers_are_counted():
    assert get_counts(score_case("nested-layers", "gold2.tsv", "pred2.tsv")) == (1, 2, 1)
    assert get_counts(score_case("nested-layers", "gold.tsv", "gold.tsv")) == (2, 2, 2)
    assert get_counts(score_case("nested-layers", "gold.tsv", "gold2.tsv", gold_column=[2, 3])) == (
        2,
        2,
        2,
    )


def test_layers_may_have_common_type_or_cell(tmp_path):
    columns = "1\tOslo\tB-ORG\tB-ORG\n2\tBank\tI-ORG\tO"
    assert get_counts(score_contents(tmp_path, columns, "Oslo B-ORG|B-ORG\nBank I-ORG")) == (
        2,
        2,
        2,
    )
    outer, inner = ["B-ORG", "I-ORG", "O"], ["B-ORG", "O", "O"]
    record = {"tokens": ["Oslo", "Bank", "."], "ner_tags": outer, "nested_ner_tags": inner}
    for tags in ([outer, inner], [["B-ORG", "B-ORG"], ["I-ORG"], []]):
        assert get_counts(
            score_contents(tmp_path, record, {"tokens": record["tokens"], "tags": tags})
        ) == (2, 2, 2)
    assert get_counts(score_contents(tmp_path, record, record)) == (2, 2, 2)
    assert (
        "columns 3 and 4" in score_contents(tmp_path, columns, "Oslo O\nBank O").details["notes"][0]
    )


def test_word_and_phrase_columns_are_not_layers(tmp_path):
    rows = "北 B-W B-NP B-LOC\n京 I-W I-NP I-LOC\n好 B-W O O\n\n" * 20
    assert get_counts(score_contents(tmp_path, rows, rows)) == (20, 20, 20)


@pytest.mark.parametrize("output", ["a B-X B-X\nb B-X O", "a B-X B-X\nb O B-X"])
def test_gold_copy_column_is_not_a_layer(tmp_path, output):
    result = score_contents(tmp_path, "a B-X\nb B-X", output)
    assert get_counts(result) == (1, 2, 1)
    assert "repeats the gold" in result.details["notes"][0]


@pytest.mark.parametrize(
    ("directory", "gold", "predicted", "entities"),
    [
        ("slash-tags", "gold.txt", "gold.txt", 2),
        ("word-vs-syllable", "gold.conll", "pred.conll", 1),
        ("word-vs-syllable", "pred.conll", "gold.conll", 1),
        ("bios", "gold.txt", "gold.txt", 2),
        *(("other-layouts", f.name, f.name, 1) for f in sorted(CASES.glob("other-layouts/*"))),
    ],
)
def test_common_formats_are_detected(directory, gold, predicted, entities):
    result = score_case(
        directory, gold, predicted, labels="O,B-PER" if gold == "ids.jsonl" else None
    )
    assert get_counts(result) == (entities,) * 3
    assert result.details["notes"] == [EQUALS_GOLD]


def test_encoded_surrogates_are_invalid_utf8():
    with pytest.raises(InputError, match=r"line 2: .*UTF-8") as raised:
        score_case("surrogates", "gold.conll", "gold.conll")
    assert "gb" not in str(raised.value).partition("line 2")[2].lower()


TEXT = "Ann Lee left Oslo"
GOLD = "Ann\tB-PER\nLee\tI-PER\nleft\tO\nOslo\tB-LOC\n"
SPANS = [(0, 7, "PER", "Ann Lee"), (13, 17, "ORG", "Oslo")]
TAGGED = list(zip(TEXT.split(), ["B-PER", "L-PER", "O", "U-ORG"], strict=True))


def build_objects(*keys):
    return [{k: value for k, value in zip(keys, span, strict=False) if k} for span in SPANS]


STUDIO = [
    dict(each, labels=[each["labels"]]) for each in build_objects("start", "end", "labels", "text")
]
RESULT = [{"result": [*({"value": value} for value in STUDIO), {"type": "relation"}]}]
LAYOUTS = {
    "cluener": {"text": TEXT, "label": {t: {text: [[a, b - 1]]} for a, b, t, text in SPANS}},
    "doccano": {"id": 1, "data": TEXT, "label": [span[:3] for span in SPANS], "Comments": []},
    "doccano relations": {
        "text": TEXT,
        "entities": build_objects("start_offset", "end_offset", "label"),
        "relations": [{"from_id": 1}],
    },
    "spacy pairs": [[TEXT, {"entities": [span[:3] for span in SPANS]}]],
    "spacy pair": [TEXT, {"entities": [span[:3] for span in SPANS]}],
    "spacy document": {
        "text": TEXT,
        "ents": build_objects("start", "end", "label"),
        "tokens": [{"id": 0, "start": 0, "end": 3}],
    },
    "spacy span group": {"text": TEXT, "spans": {"sc": build_objects("start", "end", "label")}},
    "prodigy": {"text": TEXT, "spans": build_objects("start", "end", "label"), "answer": "accept"},
    "label studio": [{"data": {"body": TEXT}, "annotations": RESULT, "predictions": []}],
    "label studio model": [
        {"data": {"text": TEXT}, "annotations": [{"result": []}], "predictions": RESULT}
    ],
    "label studio short": [{"text": TEXT, "label": STUDIO, "annotator": 1, "lead_time": 2.5}],
    "transformers": {
        "text": TEXT,
        "entities": build_objects("start", "end", "entity_group", "word"),
    },
    "float and string offsets": {
        "text": TEXT,
        "spans": [{"start": float(a), "end": str(b), "label": t} for a, b, t, _ in SPANS],
    },
    "listed": {"text": TEXT, "entities": build_objects("", "", "type", "text")},
    "listed without the text": {"entities": build_objects("", "", "Type", "Entity")},
    "listed by type": {"text": TEXT, "output": {"PER": ["Ann Lee"], "ORG": ["Oslo"], "X": []}},
    "a model's answer": {
        "response": f"```json\n{json.dumps(build_objects('', '', 'type', 'text'))}```"
    },
    "indented": json.dumps(
        [{"text": TEXT, "spans": build_objects("start", "end", "label")}], indent=2
    ),
    "bare types": "Ann PER\nLee PER\nleft O\nOslo ORG",
    "suffixes": "Ann,PER_B\nLee,PER_I\nleft,O\nOslo,ORG_B",
    "slashes": "Ann_Lee/B-PER left/O Oslo/B-ORG",
    "bars": "Ann|PER Lee|PER left|O Oslo|ORG",
    "a word on each line": "Ann/B-PER\nLee/I-PER\nleft/O\nOslo/B-ORG",
    "an empty column": "1,,Ann,B-ＰＥＲ\n2,,Lee,I-PER\n3,,left,O\n4,,Oslo,B-ORG",
    "ids": "Ann 1\nLee 2\nleft 0\nOslo LABEL_3",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_scores_against_conll_gold(tmp_path, layout):
    result = score_contents(
        tmp_path, GOLD, LAYOUTS[layout], labels=["O", "B-PER", "I-PER", "B-ORG"]
    )
    assert get_counts(result) == (1, 2, 2)
    assert result.metrics["boundary_only/f1"] == 1
    assert result.details["notes"] == []


def test_spacy_corpus_scores_against_offsets(tmp_path):
    sentence = {"tokens": [{"orth": token, "ner": tag} for token, tag in TAGGED]}
    assert (
        get_counts(
            score_contents(
                tmp_path, [{"paragraphs": [{"sentences": [sentence]}]}], LAYOUTS["doccano"]
            )
        )[0]
        == 2
    )


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_brat_directories(tmp_path, end):
    span = f"{3 + len(end)} {7 + len(end)}"
    files = {
        "gold/a.txt": f"Ann{end}Oslo and Bergen",
        "gold/a.ann": f"T1\tPER 0 3\tAnn\nT2\tLOC {span}\tOslo\nR1\tIn Arg1:T1 Arg2:T2\n",
        "gold/b.txt": "Lee",
        "gold/b.ann": "T1\tPER 0 3\tLee",
        "gold/annotation.conf": "[entities]",
        "out/a.ann": f"T1\tLOC {span}\tOslo\nT2\tX 0 1;2 3\tA n\n#1\tAnnotatorNotes T1\tok",
        "out/b.ann": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    pipeline = EntityPipeline(gold=str(tmp_path / "gold"), predicted=str(tmp_path / "out"))
    result = pipeline.score_files(EntityScorer()).score
    assert get_counts(result) == (1, 3, 2)
    assert not any(name.startswith("language/") for name in result.metrics)
    assert "1 entity is discontinuous" in result.details["notes"][0]
    (tmp_path / "out/b.ann").write_text("\nT1\tPER 0 2\tLee")
    with pytest.raises(InputError, match=r"b\.ann, line 2: .*give 'Le', not 'Lee'"):
        pipeline.score_files(EntityScorer())


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ({"text": TEXT, "label": {"PER": {"Le": [[4, 6]]}}}, "line 1: .*give 'Lee', not 'Le'"),
        ({"text": TEXT, "label": [[13, 18, "LOC"]]}, "13 to 18 is not a span of its 17 characters"),
        ({"label": [[0, 3, "PER"]]}, "the offsets their text"),
        ({"tokens": TEXT.split(), "entities": [[0, 2, "PER"]]}, "needs a text, not tokens"),
        ({"text": "Ann Lee left Rome", "label": []}, "has 'Rome' where the gold has 'Oslo'"),
        ([{"data": {"text": TEXT}, "annotations": [*RESULT, {"result": []}]}], "has 2 annotations"),
        ({"text": TEXT, "entities": [{"text": "Ann"}]}, "has no type"),
        ({"text": TEXT, "prediction": "Sorry, I cannot"}, "neither tags nor JSON"),
        ('[{"tags": ["O"]},\n{"tags": [O]}]', "line 2: not JSON"),
        ('[{"tags": ["O"]},', "one array that ends the file"),
        ("Ann 1\nLee 1\nleft 0\nOslo 0", "line 1: 1 has no name; .*--labels"),
        ("Ann/B-PER Lee left/O Oslo/O", "line 1: 'Lee' is not word/TAG"),
        ("Ann B-PER O\nLee I-PER O\nleft O O\nOslo B-LOC O", "choose one with --predicted-column"),
        ("Ann B-PER B-PER\nLee I-PER I-PER\nleft O O\nOslo O O", "one with --predicted-column"),
    ],
)
def test_invalid_or_ambiguous_predictions_are_rejected(tmp_path, predicted, message):
    with pytest.raises(InputError, match=message):
        score_contents(tmp_path, GOLD, predicted)


def test_entity_whitespace_is_trimmed_with_note(tmp_path):
    result = score_contents(tmp_path, GOLD, {"text": TEXT, "label": [[0, 8, "PER"]]})
    assert get_counts(result) == (1, 2, 1)
    assert "whitespace at the edges of 1 predicted entity" in result.details["notes"][0]


def test_row_of_bare_types_is_not_a_header(tmp_path):
    rows = "list CLASS\nis O\nword TYPE"
    assert get_counts(
        score_contents(tmp_path, rows.replace("word", "int"), "word tag\n" + rows)
    ) == (2, 2, 2)


def test_parts_of_speech_are_not_bare_types(tmp_path):
    with pytest.raises(InputError, match=r"line 1: .*NNP is not an entity tag"):
        score_contents(tmp_path, "Ann NNP\nleft VBD", "Ann NNP\nleft VBD")


def test_command_aligns_words_with_characters(segbench, tmp_path):
    files = {
        "gold": "南 B-LOC\n京 M-LOC\n市 E-LOC\n长 O\n\n去 O\n北 B-LOC\n京 E-LOC",
        "words": "南京/B-LOC 市长/O\n去/O 北京/B-LOC",
        "ids": '{"y": [1, 2, 3, 0], "x": [0]}\n{"y": [0, 1, 3], "x": [0]}',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    process = segbench("score", "ner", "gold", "words", "--against", "gold", "--json")
    result = json.loads(process.stdout)
    assert (result["metrics"]["f1"], result["metrics"]["unreachable_rate"]) == (0.5, 0.5)
    assert result["comparison"]["difference"] == -0.5
    assert f"gold: {EQUALS_GOLD}" in process.stderr
    options = "--format=conll", "--predicted-format=json", "--offset-unit=codepoint"
    options += "--predicted-key=y", "--labels=O,B-LOC,M-LOC,E-LOC", "--gold-column=2", "--json"
    assert '"f1": 1.0' in segbench("score", "ner", "gold", "ids", *options).stdout[:70]


def test_signature_equals_stored_run():
    stored = Path(__file__).parents[3] / "stored/format_1/ner/result.json"
    result = json.loads(stored.read_text("utf-8"))
    score = EntityPipeline().score_files(EntityScorer()).score
    assert score.signature == result["signature"]
    assert result["metrics"]["f1"] == score.metrics["f1"]


def test_cluener(data, tmp_path):
    text = (data / "ner/cluener/test.json").read_text("utf-8")
    rows = []
    for record in map(json.loads, text.splitlines()):
        tags = ["O"] * len(record["text"])
        for name, mentions in record["label"].items():
            for start, last in (span for spans in mentions.values() for span in spans):
                tags[start : last + 1] = [f"B-{name}", *[f"I-{name}"] * (last - start)]
        rows.append(json.dumps({"tags": tags}))
    result = score_contents(tmp_path, text, "\n".join(rows))
    assert (len(result.counts.values), *get_counts(result)) == (1343, 3072, 3072, 3072)


def test_uner_words_score_against_characters(data, tmp_path):
    words = (data / "ner/uner-zh/zh_gsdsimp-ud-test.iob2").read_text("utf-8")
    lines = []
    for row in (line.split("\t") for line in words.splitlines() if not line.startswith("#")):
        word, tag = row[1:3] or ("", "")
        tags = [tag, *[tag.replace("B-", "I-")] * len(word)]
        lines += [f"{c}\t{t}" for c, t in zip(word, tags, strict=False)] or [""]
    assert (
        get_counts(score_contents(tmp_path, "\n".join(lines), words)) == (words.count("\tB-"),) * 3
    )


TWO_SENTENCES = "Ann B-PER\nLee I-PER\nleft O\nOslo B-LOC\n\nRain O\n"


@pytest.mark.parametrize(
    "first",
    [
        [{"text": "Ann Lee", "type": "PER"}],
        [["Ann Lee", "PER"]],
        [{"entity_group": "PER", "score": 0.9, "word": "ann lee", "start": 0, "end": 7}],
        [
            {
                "text": "Ann Lee",
                "label_": "PER",
                "start": 0,
                "end": 2,
                "start_char": 0,
                "end_char": 7,
            }
        ],
    ],
)
def test_record_may_be_a_list_of_entities(tmp_path, first):
    assert get_counts(score_contents(tmp_path, TWO_SENTENCES, format_json_lines(first, []))) == (
        1,
        2,
        1,
    )
    assert get_counts(
        score_contents(
            tmp_path, "a O\n\nb O\n\n" + TWO_SENTENCES, format_json_lines([], [], first, [])
        )
    ) == (
        1,
        2,
        1,
    )


@pytest.mark.parametrize(
    "predicted",
    [
        format_json_lines(["B-PER", "I-PER", "O", "O"], ["O"]),
        format_json_lines(
            {"pred": {"PER": [{"text": "Ann Lee", "start": 0, "end": 7}]}}, {"pred": {}}
        ),
        format_json_lines(
            {"ner_tags": ["B-PER", "I-PER", "O", "O"], "langs": [], "spans": ["PER: Ann Lee"]},
            {"ner_tags": ["O"], "langs": [], "spans": []},
        ),
        "Ann Lee left Oslo\tB-PER I-PER O O\t\nRain\tO\n",
        "Ann\tB-NP B-PER\nLee\tI-NP I-PER\nleft\tB-VP O\nOslo\tB-NP O\n\nRain\tB-NP O\n",
        [[["Ann", "B-PER"], ["Lee", "I-PER"], ["left", "O"], ["Oslo", "O"]], [["Rain", "O"]]],
        [[{"text": "Ann Lee", "type": "PER"}], []],
        "text_a\tlabel\nAnn\2Lee\2left\2Oslo\tB-PER\2I-PER\2O\2O\n\nRain\tO\n",
    ],
)
def test_layouts_of_taggers_and_data_sets(tmp_path, predicted):
    assert get_counts(score_contents(tmp_path, TWO_SENTENCES, predicted)) == (1, 2, 1)


def test_missing_tags_error_has_line_number(tmp_path):
    with pytest.raises(InputError, match=r"line 2: expected a sentence, a tab, and a tag for each"):
        score_contents(
            tmp_path, TWO_SENTENCES, "Ann Lee left Oslo\tB-PER I-PER O O\nRain fell\tO\n"
        )


def test_token_offsets_are_rejected_as_entities(tmp_path):
    tokens = [{"entity": "B-PER", "word": "Ann", "start": 0, "end": 3}]
    with pytest.raises(InputError, match="B-PER is the tag of a token"):
        score_contents(tmp_path, TWO_SENTENCES, format_json_lines(tokens, []))


def test_reordered_records_pair_by_id(tmp_path):
    gold = [
        {"id": n, "text": name, "ner": [[0, 3, "PER"]]} for n, name in enumerate(["Ann", "Bob"])
    ]
    answers = [{"id": "1", "entities": [["Bob", "PER"]]}, {"id": "0", "entities": []}]
    result = score_contents(tmp_path, gold, answers)
    assert get_counts(result) == (1, 2, 1)
    assert "pair by id" in result.details["notes"][0]
    assert [row["text"] for row in result.details["sentences"]] == ["Ann"]
