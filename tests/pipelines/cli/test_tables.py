import csv
import datetime
import gzip
import io
import json
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pipelines.formats.tables import parquet
from pipelines.formats.tables.source import Source
from segmenters import MaximumMatching
from segmenters.files import limits, lines

MODEL = MaximumMatching(dictionary=["春天", "大学生"])
CUT = ("cut", "--model", "model")
CSV = 'id,text,price\n1,这个手机很好用,15\n2,"物流太慢,差评",200\n3,买了2,300\n'
JSONL = '{"id": 1, "text": "手机很好用"}\n{"id": 2, "text": "\\u7269\\u6d41\\u592a\\u6162"}\n'


@pytest.fixture
def cut_table(run_main, tmp_path):
    """Writes a file, and runs `cut --column text` on it."""
    MODEL.save(tmp_path / "model")

    def run_cut(name, content, *options, status=0, column=("--column", "text")):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return run_main(*CUT, name, *options, *column, status=status)

    return run_cut


def encode_parquet(table, **options):
    pq.write_table(table, stream := io.BytesIO(), **options)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("reviews.csv", CSV, ()),
        ("REVIEWS.CSV.GZ", gzip.compress(CSV.replace(",", ";").encode(), mtime=0), ()),
        ("reviews.tsv", "Reviews\n\nid\ttext\n1\t好\n", ()),
        ("reviews.jsonl", JSONL, ("--jsonl",)),
        ("reviews.parquet", encode_parquet(pa.table({"id": [1], "text": ["好"]})), ()),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_table_without_column_is_rejected_with_its_columns(name, content, options, cut_table):
    result = cut_table(name, content, *options, column=(), status=1)
    assert "--column" in result.err and "'id', 'text'" in result.err and not result.out


def test_format_overrides_suffix(cut_table):
    assert cut_table("a.csv", "春天,来", "--format=text", column=()).out == "春天 , 来\n"
    assert cut_table("a.txt", "text\n春天来", "--format=csv").out == "text,words\n春天来,春天 来\n"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.csv",
            '\ufeffid,text,x\r\n"007","春天\r\n来,""a""",""\r\n\r\n08,,1.50',
            '\ufeffid,text,x,words\r\n"007","春天\r\n来,""a""","","春天 来 , "" a """\r\n\r\n'
            "08,,1.50,\r\n",
        ),
        ("a.csv", "id; Text \r1;春天来\r", "id; Text ;words\r1;春天来;春天 来\r"),
        ("a.csv", ";text\n0;来\n", ";text;words\n0;来;来\n"),
        ("a.csv", '"";"text"\n"1";"来"\n', '"";"text";words\n"1";"来";来\n'),
        ("a.tsv", ",text\n0,来\n", ",text,words\n0,来,来\n"),
        ("a.csv", "标题,,\n\nid,text\n1,来\n", "标题,,\n\nid,text,words\n1,来,来\n"),
        ("a.csv", "text\n春天，来\n", "text,words\n春天，来,春天 ， 来\n"),
        ("a.csv", "Text,text\na,b\n", "Text,text,words\na,b,b\n"),
        ("a.csv", "text,id\n来\n", "text,id,words\n来,,来\n"),
        ("a.csv", "id,text", "id,text,words\n"),
        ("a.csv", "text\n =春天\n＠来\n", "text,words\n =春天,'= 春天\n＠来,'＠ 来\n"),
        ("a.tsv", 'text\n来"a"\n"a"来\n', 'text\twords\n来"a"\t来 " a "\n"a"来\t""" a "" 来"\n'),
        ("a.tsv", 'id\ttext\n1\t"来\n春天"\n', 'id\ttext\twords\n1\t"来\n春天"\t来 春天\n'),
        (
            "a.jsonl",
            '\ufeff{"n":1.10,"text":"\\u6625天来"} \r\n\n{"text":null}\n{}\n{"text":"\\ud83d"}',
            '{"n":1.10,"text":"\\u6625天来", "words": ["春天", "来"]} \r\n\n'
            '{"text":null, "words": null}\n{"words": null}\n'
            '{"text":"\\ud83d", "words": ["\\ud83d"]}\n',
        ),
        ("a.jsonl", "", ""),
    ],
)
def test_rows_are_copied_verbatim_with_one_more_cell(name, content, expected, cut_table):
    assert cut_table(name, content).out == expected


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(
    st.lists(st.lists(st.text('春天a0 ,"\t\r\n', max_size=5), min_size=3, max_size=3), max_size=5),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(1, 9),
)
def test_csv_round_trips_through_csv_module(cut_table, monkeypatch, rows, quoting, chunk_bytes):
    monkeypatch.setattr(lines, "_CHUNK_BYTES", chunk_bytes)
    rows = [["1", *row] for row in rows]
    csv.writer(stream := io.StringIO(), quoting=quoting).writerows([["i", "a", "text", "b"], *rows])
    _, *actual = csv.reader(io.StringIO(cut_table("a.csv", stream.getvalue()).out, newline=""))
    assert actual == [[*row, " ".join(MODEL.cut(row[2]))] for row in rows]


def test_legacy_encoding_is_written_as_utf8_with_bom(cut_table):
    options = "--encoding=gbk", "--separator=/", "--output-column=词", "--output=b.csv"
    cut_table("a.csv", "text\n春天来\n".encode("gbk"), *options)
    assert Path("b.csv").read_text("utf-8") == "\ufefftext,词\n春天来,春天/来\n"


def test_no_quoting_resolves_ambiguous_tsv(cut_table):
    content = 'id\ttext\n1\t"来\n2\t来"\n'
    assert "--no-quoting" in cut_table("a.tsv", content, status=1).err
    expected = 'id\ttext\twords\n1\t"来\t" 来\n2\t来"\t来 "\n'
    assert cut_table("a.tsv", content, "--no-quoting").out == expected


def test_jsonl_option_adds_offsets_to_each_record(cut_table):
    content, added = '{"text": "𠮷来"}', {"words": ["𠮷", "来"], "offsets": [[0, 2], [2, 3]]}
    options = "--jsonl", "--offset-unit=utf16"
    assert json.loads(cut_table("a.jsonl", content, *options).out) == {"text": "𠮷来", **added}
    nested = cut_table("a.jsonl", content, *options, "--output-column=cut")
    assert json.loads(nested.out) == {"text": "𠮷来", "cut": added}


def test_jobs_preserve_row_order(cut_table):
    rows = [f"{index:07},春天{index}来" for index in range(30_000)]
    output = cut_table("a.csv", "\n".join(["id,text", *rows]), "--jobs=3").out
    assert output.splitlines()[1:] == [f"{row},春天 {int(row[:7])} 来" for row in rows]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "id,body\n1,text\n", (), "no columns that match 'text'; its columns are 'id'"),
        ("a.csv", "text,text\na,b\n", (), "2 columns that match"),
        ("a.csv", "", (), "no column names"),
        ("a.csv", "text,words\n", (), "--output-column"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,a,b\n', (), "a.csv, line 4: expected 2 cells"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', (), "a.csv, line 2: a quoted cell is not closed"),
        ("a.csv", b"text\ra\r\xff\r", (), "a.csv, line 3: not valid utf-8"),
        ("a.csv", CSV, ("--jsonl",), "keeps its format"),
        ("a.csv", CSV, ("a.csv",), "one table at a time"),
        ("a.csv", CSV, ("--output=b.parquet",), "not converted"),
        ("a.csv", CSV, ("--output=b.XLSX",), "cannot write .xlsx; the output is csv"),
        ("a.csv", CSV, ("--output=b.csv.zst",), "cannot write .zst"),
        ("a.csv", CSV, ("--offset-unit=utf8",), "needs --jsonl"),
        ("a.txt", CSV, (), "--format"),
        ("a.jsonl", '{"body": "a"}', (), "its columns are 'body'"),
        ("a.jsonl", '{"text": "a"}\n{"text": 1}', (), "line 2: the value of 'text'"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', (), "line 2: not JSON"),
        ("a.jsonl", '{"text": "a"}\n{"text": "", "words": 1}', (), "line 2: a column 'words'"),
        ("a.json", '[{"text": "a"}]', (), "line 1: each line must hold one JSON object"),
        ("a.parquet", CSV, (), "not valid Parquet"),
    ],
)
def test_error_names_cause_and_leaves_no_output(name, content, options, message, cut_table):
    output = () if any(option.startswith("--output=") for option in options) else ("--output=b",)
    result = cut_table(name, content, *options, *output, status=1)
    assert message in result.err
    assert not list(Path().glob("*b")) and not list(Path().glob(".b*"))


@pytest.mark.parametrize(
    ("mode", "cell", "value"), [("skip", "", "null"), ("replace", "a �", '["a", "�"]')]
)
def test_on_error_keeps_every_row(mode, cell, value, cut_table):
    result = cut_table("a.csv", b'id,text\n1,"a\n\xff"\n2,a,b\n3,c\n', "--on-error", mode)
    assert result.out == f'id,text,words\n1,"a\n�",{cell}\n2,a,b\n3,c,c\n'
    assert "2 invalid lines, first at a.csv, line 2" in result.err
    result = cut_table("a.jsonl", b'{"text": "a\xff"}\n{"te\n', "--on-error", mode)
    assert result.out == f'{{"text": "a�", "words": {value}}}\n{{"te\n'
    assert "2 invalid lines, first at a.jsonl, line 1" in result.err


def test_line_above_limit_is_rejected(cut_table, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 1 << 17)
    result = cut_table("a.csv", "text\n" + "a" * (1 << 18), status=1)
    assert "line 2: longer than the limit" in result.err


def test_progress_counts_compressed_bytes(tmp_path):
    size, counts = (tmp_path / "a.gz").write_bytes(gzip.compress(b"a\n" * 200_000)), []
    source = Source(str(tmp_path / "a.gz"), on_progress=counts.append)
    assert len(list(source.read_verbatim_lines())) == 200_000 and sum(counts) == size


@pytest.mark.parametrize("row_count", [0, 300])
def test_parquet_keeps_types_values_and_metadata(row_count, cut_table, monkeypatch):
    monkeypatch.setattr(parquet, "_MAX_BATCH_ROWS", 7)
    monkeypatch.setattr(parquet, "_ROW_GROUP_BYTES", 4000)
    columns = {
        "id": ["007", None, ""] * 100,
        "text": pa.array(["春天\n来", None, ""] * 100).dictionary_encode(),
        "price": [Decimal("1.50")] * 300,
        "time": pa.array([1] * 300, pa.timestamp("ns", "Asia/Shanghai")),
        "nested": [{"a": [datetime.date(2020, 1, 1)]}] * 300,
    }
    metadata = {b"owner": b"shop", b"org.apache.spark.sql.parquet.row.metadata": b"{}"}
    content = encode_parquet(pa.table(columns, metadata=metadata)[:row_count], row_group_size=200)
    cut_table("a.parquet", content, "--output=b.parquet", "--jobs=2")
    expected, actual = pq.read_table("a.parquet"), pq.read_table("b.parquet")
    assert actual.drop_columns("words").schema == expected.schema
    assert all(
        actual[name].combine_chunks().equals(expected[name].combine_chunks()) for name in columns
    )
    assert actual["words"].to_pylist() == [["春天", "来"], None, []] * (row_count // 3)
    assert actual.schema.metadata == {b"owner": b"shop"}


INT96_COLUMNS = {
    "us": pa.array([datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1), None]),
    "ns": pa.array([1_700_000_000_123_456_789, 1, None], pa.timestamp("ns")),
}


@pytest.mark.parametrize("unit", INT96_COLUMNS)
def test_parquet_keeps_int96_timestamps(unit, cut_table):
    times = INT96_COLUMNS[unit]
    nested = pa.ListArray.from_arrays([0, 1, 3, 3], pa.StructArray.from_arrays([times], ["time"]))
    table = pa.table({"text": ["来"] * 3, "time": times, "nested": nested})
    content = encode_parquet(table, use_deprecated_int96_timestamps=True)
    cut_table("a.parquet", content, "--output=b.parquet")
    assert pq.read_metadata("b.parquet").schema[1].physical_type == "INT96"
    actual = pq.read_table("b.parquet", coerce_int96_timestamp_unit=unit)
    assert actual.drop_columns("words").equals(table)


def test_parquet_with_int96_timestamps_that_fit_no_unit_is_rejected(cut_table):
    table = pa.table({"text": ["来"] * 3, **INT96_COLUMNS})
    content = encode_parquet(table, use_deprecated_int96_timestamps=True)
    assert "copied exactly" in cut_table("a.parquet", content, "--output=b.parquet", status=1).err


def test_parquet_needs_text_column_and_output(cut_table):
    content = encode_parquet(pa.table({"text": [1]}))
    assert "--output" in cut_table("a.parquet", content, status=1).err
    result = cut_table("a.parquet", content, "--output=b.parquet", status=1)
    assert "column 'text'" in result.err and "int64" in result.err
    assert not Path("b.parquet").exists()


def test_parquet_batches_stay_small_when_long_cells_repeat(tmp_path):
    pq.write_table(pa.table({"text": ["a" * 100_000] * 200}), tmp_path / "a.parquet")
    batches = list(parquet.ParquetTable(Source(str(tmp_path / "a.parquet")), "text").read_batches())
    assert sum(map(len, batches)) == 200 and max(batch.nbytes for batch in batches) < 3e6
