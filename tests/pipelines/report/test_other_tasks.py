"""The page for entities, translations, coreference and GAP, from new and from format 1 runs."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from pipelines.report import write_comparison
from pipelines.report.span_errors import read_span_errors
from pipelines.runs.evaluation import Evaluation
from pipelines.runs.run_directory import Run
from scorers import EntityScorer, Tagging, TranslationScorer, WordScorer

STORED = Path(__file__).parents[2] / "stored" / "format_1"


@pytest.fixture
def make_scored_run(make_run):
    def write_run(name, scorer, gold, predicted, texts=None, notes=()):
        score = scorer.score(gold, predicted)
        return make_run(name, evaluation=Evaluation(scorer, score, (), texts or {}, notes=notes))

    return write_run


def get_card_texts(page):
    return [
        card.locator(".row > p").all_text_contents() for card in page.locator(".sentence").all()
    ]


def get_table_cells(page, title):
    rows = page.locator("figure:visible", has=page.locator(f"h3:text-is('{title}')")).locator("tr")
    return [row.locator("th, td").all_text_contents() for row in rows.all()]


def test_entity_report_shows_error_types_confusions_sentences_and_warnings(
    make_scored_run, open_report, tmp_path
):
    tokens = [["Ann", "left", "New", "York"], ["Bo", "<u>sang"], ["Cy", "ran"]]
    gold = Tagging([["B-PER", "O", "B-LOC", "I-LOC"], ["B-PER", "O"], ["B-PER", "O"]], tokens)
    good = [["B-PER", "O", "B-LOC", "I-LOC"], ["B-LOC", "O"], ["B-PER", "O"]]
    poor = [["O", "O", "O", "B-LOC"], ["B-PER", "B-LOC"], ["B-PER", "O"]]
    warning = "1,283 tokens differ from the gold's"
    runs = [
        make_scored_run("good", EntityScorer(list_sentences=True), gold, good),
        make_scored_run("poor", EntityScorer(list_sentences=True), gold, poor, notes=(warning,)),
    ]
    write_comparison(runs, tmp_path)
    page = open_report(tmp_path)
    assert page.inner_text("h1") == "Named entity recognition on toy"
    assert f"[1] {warning}" in page.inner_text("#leaderboard")

    assert get_table_cells(page, "Confusion matrix") == [
        ["", "LOC", "PER"],
        ["LOC", "1", ""],
        ["PER", "1", "2"],
    ]
    page.select_option(".confusion select", "poor")
    assert get_table_cells(page, "Confusion matrix")[2:] == [
        ["PER", "", "2", "1"],
        ["(none)", "1", "", ""],
    ]

    page.select_option("[name=order]", "text")
    first, second = get_card_texts(page)
    assert first == ["AnnPER left New YorkLOC"] * 3
    assert page.locator(".span.boundary").all_text_contents() == ["YorkLOC"]
    assert page.locator(".span.missed").all_text_contents() == ["AnnPER"]
    assert second == ["BoPER <u>sang", "BoLOC <u>sang", "BoPER <u>sangLOC"]
    page.select_option("[name=filter]", label="Wrong type")
    assert get_card_texts(page) == [second]

    page.click("summary")
    expected_counts = [
        ["Wrong type", "1", "0"],
        ["Wrong boundary", "0", "1"],
        ["Both wrong", "0", "0"],
    ]
    assert get_table_cells(page, "Errors by type")[1:4] == expected_counts


def test_translations_are_sorted_by_disagreement(make_scored_run, open_report, tmp_path):
    references = ["the cat sat on the mat", "it rains in the north today"]
    systems = {"a": [references[0], "it rains up north today"], "b": [references[0], "sun"]}
    runs = [
        make_scored_run(
            name,
            TranslationScorer(),
            references,
            lines,
            {"gold.txt": "\n".join([*references, ""]), "predictions.txt": "\n".join([*lines, ""])},
        )
        for name, lines in systems.items()
    ]
    write_comparison(runs, tmp_path)
    page = open_report(tmp_path)
    assert get_card_texts(page) == [[references[1], systems["a"][1], "sun"], [references[0]] * 3]
    assert get_table_cells(page, "Length")[1:4] == [
        ["Tokens", "11", "7"],
        ["Reference tokens", "12", "12"],
        ["Length ratio", "0.917", "0.583"],
    ]
    assert "4-gram" in page.locator("svg text").all_text_contents()
    headings, first = (
        page.locator(f".leaderboard tr >> nth={row}").locator("th, td").all_text_contents()
        for row in (0, 1)
    )
    cells = dict(zip(headings, first, strict=True))
    assert cells["TER % ↓"] == cells["WER % ↓"] == "16.67"
    assert "lower is better" in page.inner_text("#leaderboard")


def test_format_1_runs_show_their_stored_details(open_report, tmp_path):
    write_comparison([Run.open(STORED / task) for task in ("coref", "gap", "mt", "ner")], tmp_path)
    page = open_report(tmp_path)
    documents = get_table_cells(page, "CoNLL F1 of the hardest documents")[1:]
    assert sorted(name for name, _ in documents) == ["bookshop_0", "ferry_0"]
    assert "B-cubed" in page.locator("svg text:visible").all_text_contents()
    assert "These runs stored no text" in page.inner_text(".analysis:visible")
    page.click(".tabs >> text=(gap)")
    assert "Wrong link, feminine" in page.locator("svg text:visible").all_text_contents()
    page.click(".tabs >> text=(mt)")
    assert page.locator(".sentence:visible").count() == 6
    page.click(".tabs >> text=(ner)")
    assert ["8", "Wrong type", "Huế LOC", "Huế PER"] in get_table_cells(page, "Examples")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("tone", ["Tone", "ｔｏｎｅ"]),
        ("that  one", ["that one"]),
        ("生活 好", ["生 活好"]),
        ("用ai", ["用 AI"]),
        ("(a", ["(a"]),
    ],
)
def test_translation_search_respects_word_spacing_and_highlights(
    make_scored_run, open_report, tmp_path, query, expected
):
    lines = ["take that one", "𠮷 Tone (a ｔｏｎｅ", "生 活好 用 AI"]
    texts = {"predictions.txt": "\n".join([*lines, ""])}
    write_comparison([make_scored_run("a", TranslationScorer(), lines, lines, texts)], tmp_path)
    page = open_report(tmp_path)
    page.fill("[name=search]", query)
    assert page.locator(".sentence").count() == 1
    assert page.locator(".sentence mark").all_text_contents() == expected


@pytest.fixture
def make_file_run(segbench, tmp_path):
    """Scores files through `segbench run`, and returns the run."""

    def run_pipeline(task, suffix, gold, predicted):
        for name, text in (("gold", gold), ("system", predicted)):
            (tmp_path / f"{name}.{suffix}").write_text(text, "utf-8")
        files = [f"pipeline.gold=gold.{suffix}", f"pipeline.predicted=system.{suffix}"]
        segbench("run", f"pipeline={task}", *files, "tracking=none", f"hydra.run.dir={task}")
        return Run.open(tmp_path / task)

    return run_pipeline


def test_wrong_mentions_are_shown_in_their_text(make_file_run, open_report, tmp_path):
    words = ["Ann", "met", "old", "Bo", ".", "She", "saw", "him", "and", "her", "dog", "."]
    gold = [[[0, 0], [5, 5], [9, 9]], [[2, 3], [7, 7]]]
    predicted = [[[0, 0], [5, 5], [7, 7]], [[2, 3], [10, 10]]]
    documents = (
        json.dumps({"doc_key": "story", "sentences": [words], "clusters": clusters})
        for clusters in (gold, predicted)
    )
    header = "ID\tText\tPronoun\tPronoun-offset\tA\tA-offset\tA-coref\tB\tB-offset\tB-coref\n"
    example = "t-1\tAnn met Bo and she left.\tshe\t15\tAnn\t0\tTRUE\tBo\t8\tFALSE\n"
    runs = [
        make_file_run("coref", "jsonl", *documents),
        make_file_run("gap", "tsv", header + example, "t-1\tFALSE\tTRUE\n"),
    ]
    write_comparison(runs, tmp_path / "report")
    page = open_report(tmp_path / "report")

    def get_spans(error_type):
        return page.locator(f".span.{error_type}:visible").all_text_contents()

    assert "only 1 document" in page.locator(".conclusion").first.inner_text()
    assert page.inner_text(".sentence:visible > p") == "story, passage 1"
    assert get_spans("cluster") == ["him#1 Ann; gold: #2 old Bo"]
    assert get_spans("missed") == ["her#1"]
    assert get_spans("spurious") == ["dog#2 old Bo"]
    page.click(".tabs >> text=(gap)")
    assert (get_spans("missed"), get_spans("spurious")) == (["AnnA"], ["BoB"])
    assert page.locator(".confusion").count() == 0


def test_coreference_documents_are_split_after_sentences_and_outside_mentions(make_run):
    tokens = ["word"] * 24 + ["."]
    gold = [[[0, 0], [24, 26]], [[50, 50], [99, 99]]]
    document = {"tokens": tokens * 4, "gold": gold, "predicted": []}
    scorer = WordScorer()
    score = replace(
        scorer.score(["他"], ["他"]), details={"documents": ["d"], "clusters": [document]}
    )
    passages = read_span_errors(
        make_run("a", evaluation=Evaluation(scorer, score, (), {}))
    ).passages
    assert [len(passage.text.split()) for passage in passages] == [50, 25, 25]
    texts = [passage.text[span.start : span.stop] for passage in passages for span in passage.gold]
    assert texts == ["word", ". word word", "word", "."]


def test_confusion_matrix_depends_on_details_and_not_on_the_task(make_run, tmp_path):
    scorer = WordScorer()
    score = replace(scorer.score(["他 来"], ["他来"]), details={"confusion": {"NOUN": {"VERB": 7}}})
    write_comparison([make_run("tagger", evaluation=Evaluation(scorer, score, (), {}))], tmp_path)
    assert '<td class="worse">7</td>' in (tmp_path / "report.html").read_text("utf-8")
