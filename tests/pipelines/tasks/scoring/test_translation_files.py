"""Translations as the field stores them give the plain files' score, or an error."""

import contextlib
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pipelines.cli.main import main
from pipelines.messages.errors import InputError
from pipelines.tasks.scoring.translation import TranslationPipeline
from scorers import TranslationScorer, correlate_metrics, rank_systems

CASES = Path(__file__).with_name("translation_cases")
SCORER = TranslationScorer()
OUTPUT = ["R&D is < 5% of it", "The cat sat down", 'He said "no"']
GOLD = ["R&D is < 5% of all", "The cat sat", 'She said "no"']


@pytest.mark.parametrize(
    ("case", "options", "expected"),
    [
        ("mt-sgml", [], {"bleu": 0}),
        ("mt-jsonl", [], {"bleu": 0}),
        ("mt-jsonl", ["--key", "src"], {"bleu": 100}),
        ("mt-thai", [], {"bleu": 73.75}),
        ("mt-lowercase-chrf", ["--lowercase"], {"bleu": 100, "chrf": 30.8}),
        ("mt-lowercase-chrf", ["--lowercase", "--max-order=6"], {"bleu": 0, "6-gram/total": 0}),
    ],
)
def test_structured_files_give_expected_score(capsys, case, options, expected):
    output, reference = map(str, sorted((CASES / case).iterdir()))
    assert main(["score", "mt", output, "--reference", reference, "--json", *options]) == 0
    printed = capsys.readouterr()
    metrics = json.loads(printed.out)["metrics"]
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, abs=0.05)
    assert ("equals the gold" in printed.err) == ("src" in options)


@pytest.fixture
def pipeline(tmp_path):
    def build(output, *references, **options):
        paths = [tmp_path / name for name in ("out", "ref", "ref2")[: 1 + len(references)]]
        for path, text in zip(paths, (output, *references), strict=True):
            path.write_text(text, "utf-8")
        return TranslationPipeline(predicted=str(paths[0]), gold=[*map(str, paths[1:])], **options)

    return build


def escape_xml(text):
    return text.replace("&", "&amp;").replace("<", "&lt;").replace('"', "&#34;")


def format_documents(texts, template, step=1, write=escape_xml):
    """Two documents, each of which numbers its segments from 1."""
    parts = []
    for name, document_texts in [("a", texts[:2]), ("b", texts[2:])][::step]:
        segments = [
            f'<seg id="{n}">{write(text)}</seg>\n' for n, text in enumerate(document_texts, 1)
        ]
        parts.append(template.format(name=name, segments="".join(segments[::step])))
    return "".join(parts)


def format_sgml(texts, kind, system="s", **options):
    template = f'<doc sysid="{system}" docid="{{name}}">\n<p>\n{{segments}}</p>\n</doc>\n'
    return f'<{kind} setid="t">\n{format_documents(texts, template, **options)}</{kind}>\n'


def format_xml(*versions):
    """WMT's layout, from pairs of an element with its attributes and its texts."""
    body = ""
    for name, part in (("a", slice(2)), ("b", slice(2, None))):
        body += f'<doc id="{name}">\n'
        for tag, texts in (('src lang="de"', ["Quelle"] * 3), *versions):
            segments = (
                f'<seg id="{n}">{escape_xml(t)}</seg>' for n, t in enumerate(texts[part], 1)
            )
            body += f"<{tag}><p>{''.join(segments)}</p></{tag.split()[0]}>\n"
        body += "</doc>\n"
    return f'<?xml version="1.0"?>\n<dataset id="t">\n{body}</dataset>\n'


def format_jsonl(texts, key, step=1, **others):
    records = [{"id": n, "src": "Quelle", key: text, **others} for n, text in enumerate(texts)]
    return "\n".join(map(json.dumps, records[::step]))


def format_iwslt(texts, kind):
    template = "<doc docid='{name}'><url>a?b&c</url><title>A talk</title>\n{segments}</doc>"
    body = format_documents(texts, template, write=lambda text: f" <![CDATA[{text}]]>\n")
    head = '<?xml version="1.0"?><!DOCTYPE mteval SYSTEM "absent.dtd"><!-- <seg>x</seg> -->'
    return f"{head}\n<mteval><{kind}>{body}</{kind}></mteval>"


def to_nist_style(text):
    capitals = re.sub(r"</?(?:seg|doc|p)\b|docid", lambda tag: tag[0].upper(), text)
    return re.sub(r'id="(\d)"', r"id=\1", capitals)


HYP, REF = 'hyp system="A" language="en"', 'ref lang="en" translator="X"'
PLAIN = "\n".join(OUTPUT), "\n".join(GOLD)
LAYOUTS = {
    "SGML in another order": (format_sgml(OUTPUT, "tstset", step=-1), format_sgml(GOLD, "refset")),
    "SGML without escapes": (
        format_sgml(OUTPUT, "tstset", write=str),
        to_nist_style(format_sgml(GOLD, "refset")),
    ),
    "plain against SGML": (PLAIN[0] + "\n\n", format_sgml(GOLD, "refset")),
    "SGML against plain": (format_sgml(OUTPUT, "tstset"), PLAIN[1]),
    "bare segments": (format_documents(OUTPUT, "{segments}"), format_documents(GOLD, "{segments}")),
    "IWSLT": (format_iwslt(OUTPUT, "tstset"), format_iwslt(GOLD, "refset")),
    "inline tags": (format_sgml(OUTPUT, "tstset").replace("cat", "<b x='>'>cat</b><x/>"), PLAIN[1]),
    "XML": (format_xml((HYP, OUTPUT)), format_xml((REF, GOLD))),
    "XML against SGML": (format_xml((HYP, OUTPUT)), format_sgml(GOLD, "refset")),
    "both in one file": (format_xml((REF, GOLD), (HYP, OUTPUT)),) * 2,
    "JSON in another order": (
        format_jsonl(OUTPUT, "translation", -1),
        format_jsonl(GOLD, "Reference"),
    ),
    "JSON with the gold beside": (
        format_jsonl(OUTPUT, "mt", ref="x"),
        format_jsonl(GOLD, "ref", mt="x"),
    ),
    "JSON with a document": (
        format_jsonl(OUTPUT, "hyp", -1),
        format_jsonl(GOLD, "ref", doc_id="d"),
    ),
    "JSON arrays": (json.dumps(OUTPUT, indent=1), json.dumps([{"ref": text} for text in GOLD])),
    "JSON against XML": (format_jsonl(OUTPUT, "text"), format_xml((REF, GOLD))),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(pipeline, layout):
    score, lines = pipeline(*LAYOUTS[layout]).score(SCORER)
    plain = SCORER.score(GOLD, OUTPUT)
    assert (lines, score.metrics, score.signature) == (OUTPUT, plain.metrics, plain.signature)


def test_keys_choose_the_text(pipeline):
    many = format_xml(
        (HYP, GOLD), ('hyp system="B"', OUTPUT), (REF, GOLD), ('ref lang="fr"', OUTPUT)
    )
    nested = format_jsonl([{"de": "x", "en": text} for text in GOLD], "translation")
    for files, keys in [
        ((many, many), {"predicted_key": "B", "gold_key": "en"}),
        ((PLAIN[0], format_sgml(GOLD, "srcset")), {"gold_key": "src"}),
        ((format_jsonl(OUTPUT, "Llama", text="x"), many), {"key": "Llama", "gold_key": "X"}),
        ((format_jsonl(OUTPUT, "a", b="x"), nested), {"key": "a", "gold_key": "translation.en"}),
    ]:
        read = pipeline(*files, **keys).read()
        assert (read.hypotheses, read.references) == (OUTPUT, list(zip(GOLD)))


def test_one_of_several_references_may_be_incomplete(pipeline):
    for references in (
        [format_xml((REF, GOLD), ('ref translator="Y"', ["p", "q"]))],
        [format_sgml(GOLD, "refset") + format_sgml(["p", "q"], "refset", "t")],
        [format_jsonl([[GOLD[0], "p"], [GOLD[1], "q"], GOLD[2]], "references")],
        [format_sgml(GOLD, "refset"), "p\nq\n\n"],
    ):
        read = pipeline(PLAIN[0], *references).read()
        assert read.references == list(zip(GOLD, ["p", "q", ""], strict=True))


@pytest.mark.parametrize("output", [PLAIN[0], format_xml((HYP, OUTPUT))], ids=["plain", "xml"])
def test_document_without_references_is_skipped_with_note(pipeline, output):
    score, lines = pipeline(output, format_xml((REF, GOLD[:2]))).score(SCORER)
    assert lines == OUTPUT[:2]
    assert score.details["notes"] == ["left out 1 segment with a source but no reference, in b"]


@pytest.mark.parametrize(
    ("files", "note"),
    [
        ((format_xml((REF, OUTPUT)), PLAIN[1]), "no system's output, so its reference was scored"),
        (LAYOUTS["inline tags"], "left out 3 tags"),
        (LAYOUTS["JSON with the gold beside"], "read the key mt of .*out, and not ref"),
        (LAYOUTS["JSON against XML"], "pair in order"),
        (
            (PLAIN[0], format_jsonl(GOLD, "ref"), format_jsonl(GOLD[:2], "ref")),
            "ref2 lacks 1 segment",
        ),
    ],
    ids=range(5),
)
def test_reader_reports_its_choices(pipeline, files, note):
    assert re.search(note, "\n".join(pipeline(*files).score_files(SCORER).notes))


def test_text_that_looks_like_markup(pipeline):
    assert pipeline("<seg>a <unk> b</seg>", "x").read().hypotheses == ["a <unk> b"]
    assert pipeline("<b>Hi</b> &amp;", "x").read().hypotheses == ["<b>Hi</b> &amp;"]
    assert pipeline("<seg>a</seg>", "x", format="text").read().hypotheses == ["<seg>a</seg>"]


@pytest.mark.parametrize(
    ("output", "reference", "message"),
    [
        (
            format_sgml(OUTPUT[:2], "tstset"),
            format_sgml(GOLD, "refset"),
            "lacks 1 .*segment 1 of document b",
        ),
        (
            format_sgml(OUTPUT, "tstset"),
            format_sgml(GOLD[:2], "refset"),
            "out, line 10: .*no reference for",
        ),
        ("<seg id=1>a</seg>\n" * 2, "<seg id=1>a</seg>", "line 2: .*for a further segment 1"),
        ("a\nb", format_sgml(GOLD, "refset"), "2 hypotheses but 3 references"),
        (
            format_xml((HYP, GOLD), ('hyp system="B"', GOLD)),
            PLAIN[1],
            "systems: A, B; .*--predicted-key",
        ),
        (
            PLAIN[0],
            format_xml((REF, GOLD), ('ref lang="fr"', GOLD)),
            "languages: en, fr; .*--gold-key",
        ),
        (PLAIN[0], format_sgml(GOLD, "srcset"), "has no reference"),
        (format_sgml(OUTPUT, "tstset")[:-30], PLAIN[1], "out, line 10: .*never closed"),
        ("<seg>a</seg>\n\nb\n", "a", "out, line 3: text outside"),
        ('<?xml version="1.0"?>\n<xliff>a</xliff>', "a\nb", "without a <seg>"),
        ("<tmx>\n<tuv><seg>a</seg></tuv></tmx>", "a", "line 2: TMX"),
        ('<?xml?><!DOCTYPE d [\n<!ENTITY e "b">]><seg>&e;</seg>', "a", "line 2: declared entities"),
        (format_jsonl(OUTPUT, "mine", translation="x"), PLAIN[1], "mine, translation; .*--key"),
        (format_jsonl(OUTPUT, "hyp", output="x"), PLAIN[1], "hyp, output; .*--key"),
        (format_jsonl(OUTPUT, "reference"), PLAIN[1], "--key"),
        (format_jsonl(["a", None], "mt"), "a\nb", "out, line 2: mt must be one string"),
        (format_jsonl(OUTPUT[:2], "mt"), format_jsonl(GOLD, "ref"), "lacks 1 segment: segment 2"),
        ("id,source,translation\n1,a,b", "a\nb", "out, line 1: this is a table"),
        ("<doc>\n<seg>" + "a" * 100_001 + "</seg>", "a", "line 2: .*limit of 100,000"),
        ("a", format_jsonl([["a"] * 201], "refs"), "line 1: .*up to 200"),
        ("a", format_xml(*((f"ref refid={n}", GOLD) for n in range(200))), "limit of 200"),
        (*LAYOUTS["XML"][::-1], "ref has no reference, only src, hyp A"),
        ("{'mt': 'a'}", "a", "out, line 1: not JSON.*--format text"),
    ],
    ids=range(23),
)
def test_errors_report_file_and_line(pipeline, output, reference, message):
    with pytest.raises(InputError, match=message):
        pipeline(output, reference).score(SCORER)


FRAGMENTS = ["", "\n", " ", "<", ">", "/", '"', "&", "seg", "[", "{", "null", "7", "<!--"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    files=st.sampled_from(list(LAYOUTS.values())),
    role_index=st.integers(0, 1),
    edits=st.lists(st.tuples(st.integers(0, 999), st.sampled_from(FRAGMENTS)), max_size=3),
)
def test_corrupt_file_gives_complete_pairs_or_input_error(pipeline, files, role_index, edits):
    fragments = [re.findall(r"\w+|\W", text) for text in files]
    for index, fragment in edits:
        fragments[role_index][index % len(fragments[role_index])] = fragment
    with contextlib.suppress(InputError):
        read = pipeline(*map("".join, fragments)).read()
        assert len(read.hypotheses) == len(read.references) == len(read.lines) > 0


def test_run_stores_one_segment_per_line(pipeline, segbench, tmp_path):
    pipeline(
        format_jsonl(["a\nb", "c"], "mine", -1), format_jsonl([["", "d\r\ne"], ["f", "g"]], "mine")
    )
    files = "pipeline.gold=ref", "pipeline.predicted=out", "pipeline.key=mine"
    segbench("run", "pipeline=mt", *files, "scorer.max_order=1", "tracking=none")
    [gold] = tmp_path.rglob("gold.txt")
    assert gold.read_text() == "d e\nf\n"
    assert gold.with_name("predictions.txt").read_text() == "a b\nc\n"


def test_metrics_from_stored_counts_need_no_compiler():
    code = "import sys, pipelines.cli.score.human; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Die Katze\tThe cat\nDer Hund\tThe dog\n", "columns"),
        ("<url>a talk</url>\n<talkid>1</talkid>\nThe cat\n", "markup"),
        ("<s> The cat </s>\n", "markup"),
        ("1\n00:00:01,000 --> 00:00:02,000\nThe cat\n", "subtitles"),
    ],
)
def test_structure_around_segments_is_rejected(tmp_path, text, cause):
    (tmp_path / "both").write_text(text)
    files = dict.fromkeys(["gold", "predicted"], str(tmp_path / "both"))
    with pytest.raises(InputError, match=f"{cause}.*--format text"):
        TranslationPipeline(**files).score_files(SCORER)
    assert TranslationPipeline(**files, format="text").score_files(SCORER).score.metrics["ter"] == 0


MISSING = "NO TRANSLATION AVAILABLE"


@pytest.mark.parametrize(
    "references",
    [
        ["\n".join([GOLD[0], MISSING, GOLD[2]])],
        ["\n".join([GOLD[0], text, GOLD[2]]) for text in (f" {MISSING.lower()} ", "")],
        [format_xml((REF, [GOLD[0], MISSING, GOLD[2]]))],
        [format_jsonl([GOLD[0], None, GOLD[2]], "ref")],
    ],
    ids=["text", "two files", "xml", "null"],
)
def test_segment_with_missing_reference_is_skipped_and_counted(pipeline, references):
    score, lines = pipeline(PLAIN[0], *references).score(SCORER)
    assert lines == OUTPUT[::2]
    assert score.metrics == SCORER.score(GOLD[::2], lines).metrics | {"missing_references": 1}
    assert "left out 1 segment with a missing reference" in score.details["notes"][0]


def test_placeholder_is_never_scored_as_text():
    score = SCORER.score([[GOLD[0], MISSING], GOLD[1]], [MISSING, OUTPUT[1]])
    assert score.metrics == SCORER.score(GOLD[:2], ["", OUTPUT[1]]).metrics
    assert len(score.details["notes"]) == 2


def test_correlation_by_line_accounts_for_skipped_segments():
    score = SCORER.score([MISSING, "a b", "a b", "a b"], ["x", "a b", "a x", "x x"])
    ranking = rank_systems([("A", 1, 0), ("A", 2, 3), ("A", 3, 2), ("A", 4, 1)], resamples=5)
    correlations = correlate_metrics(ranking, SCORER, {"A": score}, by_line=True)
    assert correlations["segment"]["wer"] == pytest.approx((-1, -1, 3))
