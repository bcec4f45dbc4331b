import pytest

from pipelines.report import page as report_page
from pipelines.report import write_comparison

GOLD = ["𠮷 大学 生活 很 好", "他 才 能 来", "大学生 用 ＡＩ", "很 好"]
FORWARD = ["𠮷 大学生 活 很 好", "他 才能 来", "大学生 用 ＡＩ", "很 好"]
BACKWARD = ["𠮷 大学 生活 很 好", "他 才能 来", "大学生 用 Ａ Ｉ", "很 好"]


@pytest.fixture
def two_systems(make_run):
    return [
        make_run("fmm", gold=GOLD, predicted=FORWARD),
        make_run("bmm", gold=GOLD, predicted=BACKWARD),
    ]


def get_sentence_numbers(page):
    return [int(text.split()[1]) for text in page.locator(".sentence > p").all_inner_texts()]


def get_row_texts(page):
    return [
        " ".join(row.locator(".word").all_text_contents()) for row in page.locator(".row").all()
    ]


def test_explorer_filters_and_searches(two_systems, open_report, tmp_path):
    write_comparison(two_systems, tmp_path)
    page = open_report(tmp_path)
    assert get_sentence_numbers(page) == [1, 3, 2, 4]
    page.select_option("[name=order]", "text")
    for choice, sentences in {
        "Any error": [1, 2, 3],
        "Over-split": [3],
        "Under-split": [2],
        "Crossing": [1],
        "Overlapping ambiguity": [1],
        "Combination ambiguity": [2],
        "OOV word": [3],
        "Invented word": [],
        "All sentences": [1, 2, 3, 4],
    }.items():
        page.select_option("[name=filter]", label=choice)
        assert get_sentence_numbers(page) == sentences, choice

    for query, sentences in {"大学": [1, 3], "ai": [3], "没有": [], "学 生活": [1]}.items():
        page.fill("[name=search]", query)
        assert get_sentence_numbers(page) == sentences, query
    assert page.inner_text(".status") == "1 of 4 sentences match."
    assert get_row_texts(page) == [GOLD[0], BACKWARD[0], FORWARD[0]]
    assert page.locator(".row").first.locator("mark").all_inner_texts() == list("学生活")
    assert page.locator(".word.error-3").all_text_contents() == ["大学生", "活"]
    lefts = page.locator(".row").evaluate_all(
        "rows => rows.map(row => [...row.querySelectorAll('.word > *')].map(c => c.offsetLeft))"
    )
    assert lefts[0] == lefts[1] == lefts[2]

    page.select_option("[name=filter]", label="Crossing")
    page.uncheck(".explorer [title=fmm] input")
    assert get_sentence_numbers(page) == []

    page.select_option(".patterns select", label="fmm")
    page.click(".patterns tbody:visible button:has-text('大学生活')")
    assert get_row_texts(page) == [GOLD[0], BACKWARD[0], FORWARD[0]]

    page.click(".legend >> text=fmm")
    assert {mark.get_attribute("id") for mark in page.locator(".faded").all()} == {"system-0"}


def test_sections_matrix_and_long_sentences_at_phone_width(make_run, open_report, tmp_path):
    long = ["他 才 能 来 " * 20 + "很 好"] * 8
    runs = [make_run("good", notes=["A reconstruction."]), make_run("poor", range(40))]
    runs.append(make_run("other", gold=long, dataset="zh", predicted=[s[:-2] + "好" for s in long]))
    write_comparison(runs, tmp_path)
    page = open_report(tmp_path)
    page.set_viewport_size({"width": 360, "height": 740})
    assert (
        "ahead of poor. The difference is significant"
        in page.locator(".conclusion").first.inner_text()
    )
    assert "A reconstruction." in page.inner_text("#leaderboard")
    assert page.inner_text(".matrix .better").startswith(f"+{1 - runs[1].metrics['f1']:.4f}")

    page.click(".tabs >> text=zh")
    assert page.locator(".matrix").is_hidden()
    card = page.locator(".sentence:visible").first
    assert card.locator(".error-2").all_text_contents() == ["很好"]
    card.locator("button").click()
    page.click(".more:visible")
    assert page.locator(".sentence:visible").count() == 8
    assert page.inner_text(":focus > p").startswith("Sentence 7")
    assert card.locator("[title=Gold] .word").all_text_contents() == long[0].split()
    assert page.inner_text(".analysis:visible h3 .scope >> nth=0") == "zh"
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_error_pattern_link_filters_the_explorer_and_supports_history(
    make_run, open_report, tmp_path
):
    gold = ["银杏树 好", "银杏树 高", "有 银杏树", "银杏树 下"]
    good = ["银杏 树 好", "银杏树 高", "有银杏树", "银杏 树 下"]
    poor = ["银杏树好", "银 杏树 高", "有 银 杏树", "银 杏树 下"]
    systems = {"good": good, "poor": poor}
    write_comparison(
        [make_run(name, gold=gold, predicted=systems[name]) for name in systems], tmp_path
    )
    page = open_report(tmp_path)

    def get_state():
        first_error = page.locator(".patterns tbody:visible td >> nth=2").locator(".words > *")
        return (
            page.input_value(".patterns select"),
            " ".join(first_error.all_inner_texts()),
            page.input_value("[name=search]"),
            sorted(get_sentence_numbers(page)),
        )

    page.click(".patterns tbody:visible button >> nth=0")
    assert get_state() == ("good", "银杏 树", "", [1, 4])
    page.select_option(".patterns select", "poor")
    page.fill("[name=search]", "好")
    before = get_state()
    assert before == ("poor", "银 杏树", "好", [1])
    page.click(".patterns tbody:visible button >> nth=0")
    after = get_state()
    assert after == ("poor", "银 杏树", "", [2, 3, 4])

    for step, expected in [(page.go_back, before), (page.go_forward, after), (page.reload, after)]:
        step()
        assert get_state() == expected
    page.goto("about:blank")
    page.go_back()
    assert get_state() == after


def test_heading_layout_and_color_schemes(make_run, open_report, tmp_path):
    settings = {"train_corpus.name": "gsd", "train_corpus.train_fraction": 0.5}
    long = ["中华人民共和国香港特别行政区基本法委员会 的 会议"] * 3
    metadata = {"gold": long, "split": "dev", "train_dataset": "gsd"}
    runs = [
        make_run("a", [0], settings, **metadata),
        make_run("b", [], settings, leaks=["Seen."], **metadata),
    ]
    write_comparison(runs, tmp_path)
    page = open_report(tmp_path)
    assert page.inner_text("h1") == "Word segmentation on toy (dev split), trained on 50% of gsd"
    assert page.inner_text(".conclusion").startswith("a has F1")
    assert page.inner_text(".conclusion").endswith("Leaked, and so not ranked: b.")
    labels = page.locator("svg text").all_text_contents()
    assert "b (leaked)" in labels and "b" not in labels

    page.set_viewport_size({"width": 390, "height": 740})
    edges = page.locator(".patterns .words > :visible").evaluate_all(
        "words => words.map(word => word.getBoundingClientRect().right)"
    )
    assert 0 < max(edges) < 390

    def get_brightness(selector, style):
        color = page.locator(selector).first.evaluate(f"node => getComputedStyle(node).{style}")
        return int(color.removeprefix("rgb(").split(",")[0])

    for scheme, is_dark in (("light", False), ("dark", True)):
        page.emulate_media(color_scheme=scheme)
        assert (get_brightness("figure", "backgroundColor") < 64) == is_dark
        assert (get_brightness("svg text:text-is('a')", "fill") > 192) == is_dark


def test_html_escapes_user_text(make_run, open_report, tmp_path):
    name = "_<u>$x^$</u>&amp;"
    gold = ["</script><u>一 <!--<script> {{7*7}} \"'\\ &lt;"]
    runs = [
        make_run(name, [0], gold=gold, dataset=name, notes=[name]),
        make_run("b", error_message=name),
    ]
    write_comparison(runs, tmp_path)
    page = open_report(tmp_path)
    assert page.locator("u").count() == 0
    assert name in page.locator("svg text").all_text_contents()
    assert page.locator("[title=Gold] .word").all_text_contents() == gold[0].split()


def test_explorer_is_truncated_at_the_byte_limit_with_a_notice(make_run, tmp_path, monkeypatch):
    monkeypatch.setattr(report_page, "MAX_EXPLORER_BYTES", 1690)
    write_comparison([make_run("fmm")], tmp_path)
    assert "only the first 30 of the 60 sentences" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "cause"), [("", "has no predictions"), ("改\n", "differ from the gold")]
)
def test_edited_predictions_disable_only_the_error_analysis(two_systems, tmp_path, text, cause):
    (two_systems[0].directory / "predictions.txt").write_text(text, "utf-8")
    write_comparison(two_systems, tmp_path)
    html = (tmp_path / "report.html").read_text("utf-8")
    assert cause in html
    assert "Significance tests" in html


def test_report_renders_when_every_run_failed(make_run, open_report, tmp_path):
    assert (
        write_comparison([make_run("bert", error_message="no GPU")], tmp_path).get_best_scores()
        == {}
    )
    assert "bert on toy (failed): no GPU" in open_report(tmp_path).inner_text("#failed-runs")


def test_cause_filter_marks_only_errors_with_that_cause(make_run, open_report, tmp_path):
    gold = ["他 才 能 来 银杏树"]
    systems = {"a": ["他 才能 来 银杏 树"], "b": ["他 才 能 来 银 杏 树"]}
    write_comparison(
        [make_run(name, gold=gold, predicted=systems[name]) for name in systems], tmp_path
    )
    page = open_report(tmp_path)
    for cause, expected in {
        "Combination ambiguity": ["才能", ""],
        "OOV word": ["银杏树", "银杏树"],
        "All sentences": ["", ""],
    }.items():
        page.select_option("[name=filter]", label=cause)
        marks = (page.locator(f".row[title={name}] mark").all_text_contents() for name in systems)
        assert list(map("".join, marks)) == expected


def test_system_has_one_color_in_learning_curve_and_leaderboard(make_run, open_report, tmp_path):
    runs = [
        make_run(system, range(errors), {"corpus.train_fraction": size}, train=[train])
        for system, error_counts in (("fmm", (0, 5)), ("hmm", (10, 20)))
        for errors, size, train in zip(error_counts, (1, 0.5), ("他 来", "他"), strict=True)
    ]
    write_comparison(runs, tmp_path)
    page = open_report(tmp_path)
    badges = page.locator(".leaderboard .badge").evaluate_all(
        "nodes => nodes.map(node => node.style.backgroundColor)"
    )
    legend = page.locator("#experiments [id^=legend] [id^=line2d] > path").evaluate_all(
        "nodes => nodes.map(node => node.style.stroke)"
    )
    assert legend == badges[::2]
    assert len(set(badges)) == 4
