import csv
import io
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

from pipelines.report.exports import (
    render_csv,
    render_latex,
    render_markdown,
    render_summary_latex,
    render_summary_markdown,
)
from pipelines.report.formatting import format_metric, format_p_value
from pipelines.report.ranking import build_leaderboard
from pipelines.report.tables import build_footer, build_tables
from pipelines.report.terminal import print_leaderboard, print_run

MARKUP = "=1+1 <b>[red]粗|体*_`&amp;$x$ 100% \\input{a} #~^\x1b[2J"
ESCAPED = MARKUP.replace("\x1b", "\\x1b")


@pytest.fixture
def leaderboard(make_run):
    metadata = {"provider": "pku", "notes": ["A reconstruction."], "parallel": True}
    runs = [make_run("bilstm" * 9, range(seed), {"seed": seed}, **metadata) for seed in (1, 2)]
    return build_leaderboard(
        [*runs, make_run("fmm", range(30), **metadata), make_run("bert", error_message="no GPU")]
    )


@pytest.fixture
def markup_leaderboard(make_run):
    return build_leaderboard(
        [make_run(MARKUP, dataset=MARKUP, notes=[MARKUP]), make_run("b", error_message=MARKUP)]
    )


def find_numbers(text):
    return sorted(re.findall(r"\d+(?:\.\d+)?", re.sub(r"\x1b\[[\d;]*m", "", text)))


def test_csv_has_unrounded_values_and_statuses(leaderboard):
    best, worse, published, failed = csv.DictReader(io.StringIO(render_csv(leaderboard)))
    row = leaderboard.sections[0].best
    assert (best["status"], best["seeds"], best["note"]) == ("best", "2", "A reconstruction.")
    assert [float(best[key]) for key in ("f1", "f1_sd", "f1_low", "f1_high")] == [
        row.get_mean("f1"),
        row.get_stdev("f1"),
        *leaderboard.sections[0].get_interval(row),
    ]
    assert (worse["rank"], worse["status"], worse["oov_recall"]) == ("2", "worse", "")
    assert (published["status"], published["rank"], published["f1"]) == ("published", "", "0.95")
    assert (failed["status"], failed["note"]) == ("failed", "no GPU")


@pytest.mark.parametrize("render", [render_markdown, render_latex])
def test_exports_include_notes_references_and_failed_runs(leaderboard, render):
    text = render(leaderboard)
    for part in ("A reconstruction.", "SIGHAN 2005 best (published)", "no GPU", "other jobs ran"):
        assert part in text


def test_leak_is_marked_in_each_table(make_run, capsys):
    leaked = make_run("cheat", leaks=["It saw the test set."])
    leaderboard = build_leaderboard([leaked, make_run("good", [1]), make_run("poor", range(30))])
    printed = [render_markdown(leaderboard), render_latex(leaderboard)]
    for output in (lambda: print_leaderboard(leaderboard), lambda: print_run(leaked)):
        output()
        printed.append(capsys.readouterr().out)
    for text in printed:
        (line,) = (line for line in text.splitlines() if "cheat (leaked)" in line)
        assert "*" not in line and "textbf" not in line
        assert "Leaked: It saw the test set." in text
    best, _, last = csv.DictReader(io.StringIO(render_csv(leaderboard)))
    assert (best["name"], best["status"]) == ("good", "best")
    assert (last["status"], last["rank"], last["p_value"]) == ("leaked", "", "")


def test_summary_has_systems_by_test_sets(make_run):
    south = {"gold": ["大学 生活", "很 好"] * 20, "dataset": "south"}
    runs = [
        *(make_run("a"), make_run("a", range(20), **south)),
        *(make_run("b_2", [0]), make_run("b_2", range(2), **south)),
        *(make_run("c", range(30)), make_run("c", leaks=["Seen."], **south)),
    ]
    leaderboard = build_leaderboard(runs)
    assert render_summary_markdown(leaderboard).splitlines()[:5] == [
        "| System | south | toy | Mean |",
        "| :-- | --: | --: | --: |",
        r"| b\_2 | **0.9620** | 0.9895\* | **0.9758** |",
        "| a | 0.5714 | **1.0000** | 0.7857 |",
        "| c | 1.0000 (leaked) | 0.6154 | - |",
    ]
    row = r"b\_2 & \textbf{0.9620} & 0.9895{*} & \textbf{0.9758} \\"
    assert row in render_summary_latex(leaderboard).splitlines()
    assert render_summary_latex(build_leaderboard(runs[::2])) == ""


def test_summary_mean_never_mixes_training_fractions(make_run):
    south = {"gold": ["大学 生活", "很 好"] * 20, "dataset": "south"}
    whole, tenth = ({"corpus.train_fraction": fraction} for fraction in (1.0, 0.1))
    runs = [make_run("a", [], whole), make_run("a", [0], tenth, train=["他"])]
    runs.append(make_run("a", [], tenth, train=["他"], **south))
    assert render_summary_markdown(build_leaderboard(runs)).splitlines()[2:4] == [
        r"| a train\_fraction=0.1 | **1.0000** | 0.9895\* | 0.9948 |",
        "| a | - | **1.0000** | - |",
    ]


def test_format_metric_never_prints_negative_zero(leaderboard):
    assert [format_metric(-1e-6, leaderboard.sections[0], sign=sign) for sign in ("", "+")] == [
        "0.0000",
        "+0.0000",
    ]


def test_footnotes_are_deduplicated_and_referenced(make_run):
    runs = [
        make_run("a", notes=["Old.", "Partial.", "Tiny."]),
        make_run("b", notes=["Old.", "Partial."]),
        make_run("c", gold=["你 好"], dataset="zh", notes=["Tiny.", "Old."]),
    ]
    leaderboard = build_leaderboard(runs)
    assert build_footer(leaderboard)[:3] == ["Note: Old.", "[1] Partial.", "[2] Tiny."]
    (table,) = build_tables(leaderboard.sections)
    marked = {title: [line.name for line in lines] for _, title, lines in table.blocks}
    assert marked == {"toy [1]": ["a [2]", "b"], "zh [2]": ["c"]}


def test_reference_requires_the_same_training_data(make_run):
    subset = make_run("a", settings={"corpus.train_fraction": 0.5}, provider="pku")
    cross_corpus = make_run("b", provider="pku", train_dataset="msr")
    assert "SIGHAN" not in render_csv(build_leaderboard([subset, cross_corpus, make_run("c")]))


def test_terminal_keeps_every_digit_at_80_columns(leaderboard, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    print_leaderboard(leaderboard)
    piped = capsys.readouterr().out
    row = leaderboard.sections[0].rows[1]
    cells = [f"{row.get_mean(metric):.4f}" for metric in ("precision", "recall", "f1")]
    line = next(line for line in piped.splitlines() if "fmm" in line).split()
    assert line[1:4] == cells
    assert line[-6:] == ["toy", "closed+norm", "~12.3", "~4.56M", "789", "1.50"]

    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_leaderboard(leaderboard)
    narrow = re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out)
    assert find_numbers(narrow) == find_numbers(piped)
    assert max(map(cell_len, narrow.split("Note:")[0].splitlines())) <= 80


def test_print_run_avoids_heavy_imports(make_run):
    run = make_run("fmm", [1], notes=["A reconstruction."])
    script = (
        "import sys, pathlib, pipelines.runs.run_directory, pipelines.report.terminal as terminal;"
        "terminal.print_run(pipelines.runs.run_directory.Run.open(pathlib.Path(sys.argv[1])));"
        "assert not {'matplotlib', 'jinja2'} & set(sys.modules)"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, run.directory], encoding="utf-8"
    )
    assert f"{run.metrics['f1']:.4f}" in printed
    assert "A reconstruction." in printed


def test_user_text_is_escaped_in_the_terminal(markup_leaderboard, capsys):
    print_leaderboard(markup_leaderboard)
    printed = capsys.readouterr().out
    assert "\x1b" not in printed
    assert printed.count(ESCAPED) == 5


def test_user_text_is_escaped_in_csv(markup_leaderboard):
    row, failed = csv.DictReader(io.StringIO(render_csv(markup_leaderboard)))
    cells = {row[key] for key in ("section", "dataset", "name", "system", "trained_on", "note")}
    assert cells == {failed["note"]} == {"'" + ESCAPED}


def test_user_text_is_escaped_in_markdown(markup_leaderboard):
    tokens = (
        MarkdownIt().enable(["table", "strikethrough"]).parse(render_markdown(markup_leaderboard))
    )
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text"}
    assert sum(ESCAPED in child.content for child in inline) == 5


def test_user_text_is_escaped_in_latex(markup_leaderboard):
    body = render_latex(markup_leaderboard).split("\n", 1)[1]
    assert "\\input" not in body
    assert not re.search(r"(?<!\\)[%$#_^~<>|]", body)
    rows = [line for line in body.splitlines() if " & " in line]
    assert len({len(re.findall(r"(?<!\\)&", row)) for row in rows}) == 1


def get_headings(runs):
    return list(build_tables(build_leaderboard(runs).sections)[0].columns.values())


def test_crossing_rate_is_shown_if_a_system_was_not_trained_on_the_scored_corpus(make_run):
    in_domain = [make_run("a"), make_run("b", settings={"train_corpus.name": "toy"})]
    assert "Crossing rate % ↓" not in get_headings(in_domain)
    for run in (make_run("c", trained=False), make_run("d", settings={"train_corpus.name": "x"})):
        assert "Crossing rate % ↓" in get_headings([*in_domain, run])


def test_costs_measured_differently_are_omitted(make_run):
    old = make_run("jieba", [1], {"segmenter.name": "jieba"}, trained=False)
    old = replace(old, metadata={k: v for k, v in old.metadata.items() if k != "memory_scope"})
    leaderboard = build_leaderboard([make_run("fmm"), old])
    rows = build_tables(leaderboard.sections)[0].blocks[0].rows
    assert [list(row.cells.values())[-4:] for row in rows] == [
        ["12.3", "4.56M", "789", "1.50"],
        ["-", "4.56M", "-", "-"],
    ]
    assert "Peak MB is omitted" in render_markdown(leaderboard)
    record = list(csv.DictReader(io.StringIO(render_csv(leaderboard))))[1]
    assert (record["peak_memory_mb"], record["legacy_peak_memory_mb"]) == ("", "789")


def test_summary_gives_mean_and_stdev_over_seeds(make_run):
    south = {"gold": ["大学 生活", "很 好"] * 20, "dataset": "south"}
    toy_runs, south_runs = (
        [make_run("crf", range(seed * 3), {"seed": seed}, **test_set) for seed in (1, 2, 3)]
        for test_set in ({}, south)
    )
    scores = np.array([[run.metrics["f1"] for run in runs] for runs in (south_runs, toy_runs)])
    expected = [f"{x.mean():.4f} ± {x.std(ddof=1):.4f}" for x in (*scores, scores.mean(axis=0))]
    leaderboard = build_leaderboard([*toy_runs, *south_runs])
    markdown = render_summary_markdown(leaderboard)
    assert re.findall(r"[\d.]+ ± [\d.]+", markdown) == expected
    assert "mean ± sample SD over 3 seeds" in markdown
    assert expected[0].replace("±", r"$\pm$") in render_summary_latex(leaderboard)


def test_summary_matches_a_system_across_names(make_run):
    south = {"gold": ["大学 生活", "很 好"] * 20, "dataset": "south"}
    runs = [
        make_run("crf", [0]),
        make_run("crf", [0], {"train_corpus.name": "toy"}),
        make_run("crf", range(20), {"train_corpus.name": "toy"}, train_dataset="toy", **south),
        make_run("crf", [], train=["大学"], **south),
    ]
    assert render_summary_markdown(build_leaderboard(runs)).splitlines()[2:5] == [
        "| crf | **1.0000** | **0.9895** | **0.9948** |",
        r"| crf train\_corpus=toy | 0.5714 | **0.9895** | 0.7805 |",
        "",
    ]


def test_smallest_possible_p_value_is_printed_as_a_bound(make_run):
    runs = [make_run("crf", range(3 * index), {"segmenter.c2": index}) for index in range(15)]
    (section,) = build_leaderboard(runs).sections
    near, far = (section.compare_with_best(section.rows[index]) for index in (1, -1))
    assert format_p_value(far) == "p ≤ 0.011"
    assert format_p_value(near).startswith("p = ")


@pytest.mark.parametrize(
    ("sentence_count", "warning"),
    [(2, "only 2 sentences, so no difference can be"), (10, "little power"), (20, None)],
)
def test_small_test_set_gets_a_warning(make_run, sentence_count, warning):
    gold = ["他 来"] * sentence_count
    runs = [make_run("good", gold=gold), make_run("poor", range(20), gold=gold)]
    warnings = [line for line in build_footer(build_leaderboard(runs)) if "too small" in line]
    assert [warning in line for line in warnings] == [True] * bool(warning)
