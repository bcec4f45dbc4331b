"""Files as users save them give the clean file's score, or an error with its line."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import pipelines
from pipelines.messages.errors import InputError
from pipelines.tasks.scoring.coreference import CoreferencePipeline
from pipelines.tasks.scoring.entities import EntityPipeline
from pipelines.tasks.scoring.gap import GapPipeline
from pipelines.tasks.scoring.translation import TranslationPipeline
from scorers import (
    CoreferenceScorer,
    EntityScorer,
    GapScorer,
    TranslationScorer,
)

SAMPLES = Path(pipelines.__file__).with_name("samples")
TASKS = {
    "ner": (EntityPipeline, EntityScorer()),
    "coref": (CoreferencePipeline, CoreferenceScorer()),
    "gap": (GapPipeline, GapScorer()),
    "mt": (TranslationPipeline, TranslationScorer(ter=False)),
}


def sample(task, name):
    return next((SAMPLES / task).glob(f"{name}.*")).read_text("utf-8")


@pytest.fixture
def score(tmp_path):
    def run(task, gold, predicted=None, **options):
        for name, text in (("gold", gold), ("predicted", predicted)):
            if text is not None:
                (tmp_path / name).write_bytes(text.encode(options.get("encoding", "utf-8")))
                options[name] = str(tmp_path / name)
        pipeline, scorer = TASKS[task]
        return pipeline(**options).score_files(scorer).score

    return run


SAVED = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no last line end": str.rstrip,
    "blank lines at the end": lambda text: text + "\n \n",
    "trailing spaces": lambda text: text.replace("\n", " \n"),
    "trailing tabs": lambda text: text.replace("\n", "\t\n"),
}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("change", SAVED)
def test_score_is_independent_of_encoding_and_line_endings(score, task, change):
    texts = sample(task, "gold"), sample(task, "system-b")
    clean, changed = score(task, *texts), score(task, *map(SAVED[change], texts))
    assert (changed.metrics, changed.signature) == (clean.metrics, clean.signature)


@pytest.mark.parametrize("task", TASKS)
def test_legacy_encoding_requires_setting(score, task):
    texts = sample(task, "gold"), sample(task, "system-b")
    assert score(task, *texts, encoding="gb18030").metrics == score(task, *texts).metrics


@pytest.mark.parametrize(
    "gold",
    [
        "Hà Nội B-LOC\n# O\n\n北 B-LOC\n京 I-LOC",
        "-DOCSTART- -X- -X- O\n\nHà Nội NNP B-NP B-LOC\n# SYM O O\n\n"
        "北 NR B-NP B-LOC\n京 NR I-NP I-LOC",
        "# text = Vitamin B\n1\tHà Nội\tB-LOC\t-\n2\t#\tO\t-\n\n"
        "#id=2\n1\t北\tB-LOC\n2\t京\tI-LOC\t-",
        'My data\nword,tag\n"Hà Nội",B-LOC\n#,O\n,\n北,B-LOC\n京,I-LOC',
        "Hà Nội;b-loc\n#;o\n\n\n北;B-LOC\n京;I-LOC",
        "Hà Nội\t\tB-LOC\n#\tO\n\n北   B-LOC\n京\tI-LOC",
        "Hà Nội B-LOC S\n# O S\n\n北 B-LOC B\n京 I-LOC E",
        "B-LOC\nO\n\nB-LOC\nI-LOC",
        '{"tokens": ["Hà Nội", "#"], "ner_tags": ["B-LOC", "O"]}\n\n'
        '{"Text": "北京", "Tags": "B-LOC I-LOC"}',
    ],
)
def test_entity_layouts(score, gold):
    result = score("ner", gold, "Hà Nội\tB-LOC\n#\tO\n\n北\tB-LOC\n京\tO\n")
    assert [result.metrics[name] for name in ("correct", "gold", "accuracy")] == [1, 2, 0.75]
    assert result.details["notes"] == []


@pytest.mark.parametrize(
    ("both", "columns"),
    [
        ("a NN B-X B-X\nb NN B-X O", {}),
        ("token\tpred\tgold\na\tB-X\tB-X\nb\tO\tB-X", {}),
        ("a B-X B-X\nb O B-X", {"gold_column": -1, "predicted_column": 2}),
        ('{"tags": ["B-X", "B-X"], "predictions": ["B-X", "O"]}', {}),
    ],
)
def test_gold_and_prediction_in_one_file(score, both, columns):
    metrics = score("ner", both, **columns).metrics
    assert (metrics["precision"], metrics["recall"]) == (1, 0.5)


def test_gold_copy_is_not_read_as_prediction(score):
    tags = '{"tags": ["B-X"], "pred": ["O"], "word_ids": [null, 0, 0], "lang": "vi"}'
    metrics = score("ner", tags, tags).metrics
    assert metrics["language/vi/f1"] == metrics["split/f1"] == 0
    clusters = '{"doc_key": "d", "clusters": [[1, 2]], "predicted_clusters": [[1], [2]]}'
    assert score("coref", clusters, clusters).metrics["muc/f1"] == 0


def test_position_digits_are_stripped_from_tokens(score):
    result = score("ner", "北0\tB-LOC\n京1\tI-LOC\n10\tO", "北 O\n京 O\n1 O")
    assert result.details["examples"]["missed"][0]["gold"]["text"] == "北京"


def test_directory_has_one_file_per_language(tmp_path):
    files = {"gold/zh.conll": "北 S-X", "gold/vi/test.txt": "Huế B-X"}
    files |= {"out/zh.txt": "北 S-X", "out/vi/test.txt": "Huế O"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    pipeline = EntityPipeline(gold=str(tmp_path / "gold"), predicted=str(tmp_path / "out"))
    metrics = pipeline.score_files(EntityScorer()).score.metrics
    assert (metrics["language/zh/f1"], metrics["language/vi/f1"]) == (1, 0)
    (tmp_path / "out/zh.txt").unlink()
    with pytest.raises(InputError, match=r"zh\.conll has no file of its name"):
        pipeline.score_files(EntityScorer())


def document(*cells, name="d"):
    rows = [f"w {cell}" for cell in cells]
    return "\n".join([f"#begin document ({name}); part 000", *rows, "#end document\n"])


def test_conll_key_pairs_with_json_response(score):
    key = document("(1|(2)", "(1", "1)", "1)", "(2)").replace("w (1\n", "\n# a note\n# (1\n")
    response = {"doc_key": "d_0", "clusters": [[[0, 3], [1, 2]], [[0, 0], [4, 4]]]}
    assert score("coref", key, json.dumps(response)).metrics["conll_f1"] == 1


GAP = "ID\tPronoun\tA-coref\tB-coref\na\the\tTRUE\tFALSE\n"


@pytest.mark.parametrize(
    "answers",
    ["a,True,True", "a 1 1", '"a";"TRUE";"TRUE"\n;;', "My run\n\nb_coref,id,A-Coref\nyes,a,yes"],
)
def test_gap_layouts(score, answers):
    assert score("gap", GAP, answers).metrics["precision"] == 0.5


def test_gap_notes_gold_passed_as_answers(score):
    assert "equals the gold" in score("gap", GAP, GAP).details["notes"][0]
    assert not score("gap", GAP, "a 1 1").details


@pytest.mark.parametrize(
    ("task", "gold", "predicted", "message"),
    [
        ("ner", "a B-X\n\n# c\nb O\nc I-X", "a O\n\nb O\nc O", "gold, line 5: .*well-formed IOB2"),
        ("ner", "a B-X\nb O", "a B-X\n#b PER", "predicted, line 2: .*PER is not"),
        ("ner", "a O\n\nb O\nc O", "a O\n\n\nb O", "predicted, line 4, against .*gold, line 3"),
        ("ner", "a O\n\nb O", "a O", "predicted, the end, against .*gold, line 3"),
        ("ner", "a O\nb O", "x O\ny O", "predicted, line 1: .*most tokens differ"),
        ("ner", "a\tO\nb\n", "a O\nb O", "gold, line 2: expected 2 columns"),
        ("ner", "a B-X B-X", "a O", "columns 2 and 3; choose one with --gold-column"),
        ("ner", "B-X I-X O\nO O", "O O O\nO O", "a sentence on each line"),
        ("ner", "a B-X", None, "no second column of tags"),
        ("ner", '{"tags": [1]}', "a O", "line 1: .*label ids"),
        ("ner", '{"tags": ["O"], "lang": "x"}\n{"tags": ["O"]}', "O\n\nO", "line 2: no language"),
        ("ner", '{"tags": ["B-\\ud800"]}', "O", "line 1: an escape"),
        ("coref", document("(1"), document("-"), r"gold, line 2: the mention \(1 is never"),
        ("coref", document("(1)"), document("1)"), r"predicted, line 2: 1\) closes no"),
        ("coref", document("(1)"), document("NN"), "predicted, line 2: the last column"),
        ("coref", document("(1)"), document("-")[:-14], "predicted, line 1: .*truncated"),
        ("coref", document("(1)"), document("-", "(1)"), "predicted, line 1: .*2 tokens, but 1"),
        ("coref", document("(1)"), document("-", name="e"), "line 1: the gold has no document e_0"),
        ("coref", document("(1)") * 2, document("-"), "gold, line 4: document d_0 is in"),
        ("coref", document("(1)"), '{"id": "d_0", "clusters": [[[2, 1]]]}', "line 1: .*not a span"),
        ("coref", document("(1)" * 250_001), document("-"), "line 2: .*limit of 250,000"),
        ("gap", GAP, "a\tTRUE\tmaybe", "predicted, line 1: B-coref must be TRUE or FALSE"),
        ("gap", GAP, "a 1 0\na 1 0", "predicted, line 2: .*a second time"),
        ("gap", GAP.replace("he", "it"), "a 1 0", "gold, line 2: .*pronoun 'it'"),
        ("gap", GAP, "b 1 0\nid A-coref B-coref\na 1 0", "predicted, line 2: A-coref must be"),
        ("gap", "a 1 0", GAP, "gold, line 1: expected a header"),
        ("mt", "a\n", "a\nb\n", "2 hypotheses but 1 reference"),
        ("mt", "a\nb\n", "a\n", "1 hypothesis but 2 references"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_report_file_and_line(score, task, gold, predicted, message):
    with pytest.raises(InputError, match=message):
        score(task, gold, predicted)


def test_empty_last_hypothesis_is_kept(score):
    assert score("mt", "a b\nc d\n", "a b\n\n").metrics["wer"] == 0.5


FRAGMENTS = [
    "",
    "\n",
    "\t",
    " ",
    ",",
    '"',
    "#",
    "(",
    ")",
    "|",
    "{",
    "[",
    "B-",
    "O",
    "7",
    "null",
    "北",
]
EDITS = st.lists(st.tuples(st.integers(0, 999), st.sampled_from(FRAGMENTS)), min_size=1, max_size=4)


def edited(text, edits):
    fragments = re.findall(r"\w+|\W", text)
    for index, fragment in edits:
        fragments[index % len(fragments)] = fragment
    return "".join(fragments)


NER_JSON = '{"tokens": ["a"], "tags": ["B-X"], "word_ids": [0], "lang": "x"}'
COREF_JSON = '{"id": "d", "sentences": [["a", "b"]], "clusters": [[[0, 0], [1, 1]]]}'


@pytest.mark.parametrize(
    ("task", "text"),
    [(task, sample(task, "gold")) for task in TASKS] + [("ner", NER_JSON), ("coref", COREF_JSON)],
    ids=[*TASKS, "ner-json", "coref-json"],
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(edits=EDITS, step=st.sampled_from([1, -1]))
def test_corrupt_file_gives_score_or_error_with_path(score, task, text, edits, step):
    try:
        assert json.dumps(
            score(task, *(text, edited(text, edits))[::step]).metrics, allow_nan=False
        )
    except InputError as error:
        assert re.search("/gold|/predicted", str(error))
