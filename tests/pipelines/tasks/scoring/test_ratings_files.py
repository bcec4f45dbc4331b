"""Files of human ratings, as evaluation campaigns and spreadsheets save them."""

import contextlib
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.cli.main import main
from pipelines.formats.ratings import parse_ratings
from pipelines.messages.errors import InputError
from scorers import Rating, ScoreError, rank_language_pairs

CASES = Path(__file__).with_name("translation_cases")


def parse_text(text, name="r", **options):
    return parse_ratings(text.split("\n"), Path(name), **options)


@pytest.fixture
def run_human(capsys):
    def run(case, *options, status=0):
        [path] = (CASES / case).iterdir()
        assert main(["score", "human", str(path), "--resamples=20", *options]) == status
        return capsys.readouterr()

    return run


def test_mqm_scores(run_human):
    printed = run_human("human-mqm", "--json")
    metrics = json.loads(printed.out)["metrics"]
    assert (metrics["system/A/score"], metrics["system/B/score"]) == (-1, -5)
    assert metrics["missing_scores"] == 2
    assert "skipped 2 missing scores" in printed.err


def test_control_rows(run_human):
    printed = run_human("human-control-rows", "--json")
    result = json.loads(printed.out)
    assert [row["system"] for row in result["ranking"]] == ["A", "B"]
    assert result["metrics"]["system/A/score"] == pytest.approx(5 / 30.8**0.5)
    assert "left out 3 quality-control rows" in printed.err


def test_language_pairs(run_human):
    result = json.loads(run_human("human-language-pairs", "--json").out)
    rows = [(row["pair"], row["system"], row["score"]) for row in result["ranking"]]
    assert rows == [("eng-deu", "A", 92), ("eng-deu", "B", 82), ("eng-zho", "A", 22)]
    assert result["metrics"]["pair/eng-deu/system/B/score"] == 82
    assert re.match(
        r"(?s)eng-deu\nsystem.*\nB .*\neng-zho\n", run_human("human-language-pairs").out
    )
    alone = json.loads(run_human("human-language-pairs", "--pair=ENG_ZHO", "--json").out)
    assert alone["metrics"]["system/A/score"] == 22
    assert "has eng-deu, eng-zho" in run_human("human-language-pairs", "--pair=x", status=1).err
    assert (
        "--pair" in run_human("human-language-pairs", "--outputs=A", "--reference=r", status=1).err
    )


@pytest.mark.parametrize(
    "text",
    [
        "system,segment,rater,score\nA,7,r,-1.5",
        'Ratings, May\n\nScore;Annotator ID;SYS;seg_id;note\n-1,5;r;A;7.0;"two\nlines"\n;;;;',
        "system\tline\tjudge\trating\nＡ\t7.0E+00\tr\t－１．５",
        "SYS SID RAW.SCR Z.SCR WorkerId \nA 007 50 −1.5 r ",
        "system,seg_id,rater,MQM score,type,source,target\nA,7,r,-1.5,news,Ein Satz.,A line.",
    ],
)
def test_layouts(text):
    assert parse_text(text) == [Rating("A", "7", -1.5, "r")]


@pytest.mark.parametrize("score", ["", "None", "NaN", "N/A", "#N/A", "NA", "null", "-"])
def test_missing_scores(score):
    assert parse_text(f"system,segment,score,rater\nA,1,{score},") == [Rating("A", "1", None)]


@pytest.mark.parametrize(
    ("column", "genuine", "control"),
    [
        ("itemType", "tgt", "bad"),
        ("type", "SYSTEM", "BAD_REF"),
        ("Type", "REPEAT", "REF"),
        ("is_control", "", "TRUE"),
        ("doc_id", "news.1", "news.1#bad2"),
    ],
)
def test_spellings_of_control_rows(column, genuine, control):
    ratings = parse_text(f"system,segment,score,{column}\nA,1,90,{genuine}\nA,1,5,{control}")
    assert [rating.score for rating in ratings if not rating.control] == [90]


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("lp", "EN_DE"),
        ("Language pair,target_lang", "en → de,de"),
        ("tgt_lang,src_lang", "de,en"),
        ("Input.src,Input.trg", "en,de"),
        ("source,target", "en,de"),
    ],
)
def test_spellings_of_language_pairs(columns, cells):
    assert parse_text(f"system,segment,score,{columns}\nA,1,9,{cells}")[0].pair == "en-de"


def test_mqm_penalties_need_their_direction():
    text = "system seg_id mqm_score\nA 1 0\nB 1 5"
    with pytest.raises(InputError, match="--better lower"):
        parse_text(text)
    assert [rating.score for rating in parse_text(text, better="lower")] == [0, -5]
    assert [rating.score for rating in parse_text(text, better="higher")] == [0, 5]


def test_seg_score_rows_are_numbered_in_order():
    ratings = parse_text("A\tNone\nA\t-1\nB\t-2\nB\t-3", "zh-en.mqm.seg.score")
    found = {(rating.system, rating.segment): rating.score for rating in ratings}
    assert found == {("A", "1"): None, ("A", "2"): -1, ("B", "1"): -2, ("B", "2"): -3}


def test_documents_may_number_their_own_segments():
    ratings = parse_text("system doc segment score\nA x 1 5\nA y 1 6")
    assert [rating.segment for rating in ratings] == ["x/1", "y/1"]


def test_rating_above_header_is_rejected():
    with pytest.raises(InputError, match="line 1: expected a header"):
        parse_text("A,1,5\nsystem,segment,score\nA,2,6")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("TGT;x;;2;3", "the system is empty"),
        ("TGT;;A;2;3", "the language is empty"),
        ("odd;x;A;2;3", "cannot tell if 'odd' marks quality control"),
        ("TGT;x;A;2;good", "not a plain number"),
        ("TGT;x;A;2;1,234", "decimal comma or a thousands"),
        ("TGT;x;A;n/a;3\nTGT;x;A;3;3", "not an integer, unlike the others"),
        ("TGT;x;A;2;1e99", "exceeds the limit"),
        ("TGT;x;a;2;3", "was spelled 'A' before"),
        ("TGT;x;A;2;3;4", "expected 5 columns"),
        ('TGT;x;A;2;"3', "not a table row"),
    ],
)
def test_invalid_rating_reports_line(row, message):
    with pytest.raises(InputError, match=f"r, line 3: .*{message}"):
        parse_text(f"type;lp;system;segment;score\nTGT;x;A;1;3\n{row}")


@given(
    st.sampled_from(sorted(CASES.glob("human-*/*"))),
    st.lists(st.tuples(st.integers(0, 999), st.sampled_from(["", *'\n\t ,"7', "null"]))),
)
def test_corrupt_ratings_give_ranking_or_input_error(path, edits):
    fragments = re.findall(r"\w+|\W", path.read_text())
    for index, fragment in edits[:4]:
        fragments[index % len(fragments)] = fragment
    with contextlib.suppress(InputError, ScoreError):
        rankings = rank_language_pairs(parse_text("".join(fragments)), resamples=5)
        assert all(ranking.standings for ranking in rankings.values())


@pytest.mark.parametrize("ending", ["1.5,2.5", "news,False,1.5,2.5", 'news,False,"[1,2]",1.5,2.5'])
def test_appraise_exports_have_no_header(ending):
    rows = ["ann,A,1,TGT,eng,deu,90", "ann,A,1,BAD,eng,deu,5", "ann,B,1,TGT,eng,ces,70"]
    assert set(parse_text("\n".join(f"{row},{ending}" for row in rows))) == {
        Rating("A", "1", 90, "ann", "eng-deu"),
        Rating("A", "1", None, None, "eng-deu", True),
        Rating("B", "1", 70, "ann", "eng-ces"),
    }


def test_document_level_ratings_are_excluded(caplog):
    ratings = parse_text("system,itemId,score,isDocScore\nA,1,90,False\nA,2,10,True")
    assert [rating.score for rating in ratings] == [90]
    assert "left out 1 rating of whole documents" in caplog.text


@pytest.mark.parametrize("name", ["QC", "quality_control"])
def test_control_column_aliases(name):
    ratings = parse_text(f"system,segment,score,{name}\nA,1,90,0\nA,1,10,1")
    assert [rating.score for rating in ratings if not rating.control] == [90]


MQM_ERRORS = """system,doc,doc_id,seg_id,rater,category,severity
alpha,d1,1,1,r1,No-error,No-error
alpha,d1,2,2,r1,Fluency/Grammar,Minor
beta,d1,1,1,r1,Accuracy/Mistranslation,Major
beta,d1,2,2,r1,Accuracy/Mistranslation,Major
beta,d1,2,2,r1,Fluency/Grammar,Minor
"""


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ("", [], -5.5),
        ("beta,d1,2,2,r2,No-error,No-error", [], -4),
        ("beta,d1,2,2,r1,Found,HOTW-test", [], -5.5),
        ("beta,d2,1,1,r1,Other,Critical", ["--severity-weight", "critical=10"], -7),
    ],
)
def test_mqm_errors_are_summed_by_rater_and_averaged(tmp_path, capsys, rows, options, expected):
    (tmp_path / "errors").write_text(MQM_ERRORS + rows)
    assert main(["score", "human", str(tmp_path / "errors"), "--json", *options]) == 0
    metrics = json.loads(capsys.readouterr().out)["metrics"]
    assert (metrics["system/alpha/score"], metrics["system/beta/score"]) == (-0.5, expected)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("Fluency/Punctuation,minor", -0.1),
        ("Fluency/Punctuation,MAJOR", -5),
        ("Non-translation!,Major", -25),
        ("Source error,Major", 0),
        ("Style/Awkward,Neutral", 0),
        ("No-error,", 0),
    ],
)
def test_mqm_weights(cells, expected):
    text = f"system,globalSegId,category,severity\nA,1,{cells}"
    assert parse_text(text) == [Rating("A", "1", expected)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MQM_ERRORS + "beta,d1,2,2,r1,Other,Critical", "line 7: .*--severity-weight"),
        (MQM_ERRORS + "beta,d1,2,2,r1,Other,", "line 7: the severity '' has no weight"),
        ("system,seg_id,severity,score\nA,1,major,-5\nA,1,minor,-1", "line 3: .*on line 2"),
    ],
)
def test_ambiguous_mqm_errors_are_rejected(text, message):
    with pytest.raises(InputError, match=message):
        parse_text(text)
