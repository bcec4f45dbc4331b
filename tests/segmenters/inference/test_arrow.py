import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from segmenters import MaximumMatching, SegmenterError
from segmenters.checks import EDGE_CASES, GRAPHEMES
from segmenters.inference import arrow
from segmenters.inference.offsets import split_spans

MODEL = MaximumMatching(dictionary=["春天", "大学", "学生", "大学生"], keep_whole=["a b"])
TEXTS = [None, *EDGE_CASES, None, *GRAPHEMES, "大学生\n春天\n", "a\nb é", None]
TEXT_LISTS = st.lists(st.text("春天大学生 \n\0aé𠮷\ufeff", max_size=12), max_size=12)


def cut_each(texts, cut=MODEL.cut):
    return [None if text is None else cut(text) for text in texts]


@pytest.mark.parametrize(
    "build_column",
    [
        pa.array,
        lambda texts: pa.array(texts, pa.large_string()),
        lambda texts: pa.array(texts, pa.string_view()),
        lambda texts: pa.array(texts).dictionary_encode(),
        lambda texts: pa.array(texts).dictionary_encode(null_encoding="encode"),
        lambda texts: pa.array(["春"] * 11 + texts + ["天"])[11:-1],
        lambda texts: pa.array(["春"] * 11 + texts, pa.large_string())[11:],
        lambda texts: pa.chunked_array([texts[:1], [], texts[1:5], texts[5:]], pa.string()),
        lambda texts: pd.Series(texts, index=range(5, 5 + len(texts))),
        lambda texts: pd.Series(texts, dtype=object).fillna(np.nan),
        lambda texts: pd.Series(texts, dtype="string").astype(object),
        pl.Series,
        lambda texts: pl.Series(texts, dtype=pl.Categorical),
        list,
    ],
)
def test_segment_arrow_equals_cut_for_each_column_type(build_column):
    column = build_column(TEXTS)
    words = MODEL.segment_arrow(column)
    words.validate(full=True)
    assert words.type == pa.list_(pa.string())
    assert isinstance(words, pa.ChunkedArray) == isinstance(column, pa.ChunkedArray)
    assert words.to_pylist() == cut_each(TEXTS)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.nulls(2), [None, None]),
        (pd.Series([np.nan]), [None]),
        (pl.Series([None]), [None]),
        (pd.Series(["春天", None], dtype="category"), [["春天"], None]),
        (pa.array(["", ""]), [[], []]),
        (pa.array([], pa.string()), []),
        (pa.chunked_array([], pa.string()), []),
    ],
)
def test_segment_arrow_keeps_its_type_without_text(column, expected):
    words = MODEL.segment_arrow(column)
    assert (words.to_pylist(), words.type) == (expected, pa.list_(pa.string()))


def test_segment_arrow_ignores_bytes_under_a_null():
    buffers = [pa.py_buffer(b"\x02"), *pa.array([b"\xf0x", b"a"], pa.large_binary()).buffers()[1:]]
    words = MODEL.segment_arrow(pa.Array.from_buffers(pa.large_string(), 2, buffers))
    assert (words.to_pylist(), words.values.to_pylist()) == ([None, ["a"]], ["a"])


@given(TEXT_LISTS, st.sets(st.integers(0, 11)), st.integers(1, 40), st.sampled_from([1, 3]))
def test_segment_arrow_equals_cut_in_each_mode(texts, null_indices, batch_bytes, jobs):
    texts = [None if index in null_indices else text for index, text in enumerate(texts)]
    modes = [({}, MODEL.cut), ({"search": True}, MODEL.cut_for_search)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arrow, "_BATCH_BYTES", batch_bytes)
        for options, cut in [*modes, ({"query": True}, MODEL.cut_query)]:
            words = MODEL.segment_arrow(pa.array(texts, pa.string()), jobs=jobs, **options)
            assert words.to_pylist() == cut_each(texts, cut)


def test_segment_arrow_chunks_a_result_above_the_offset_limit(monkeypatch):
    monkeypatch.setattr(arrow, "_BATCH_BYTES", 30)
    monkeypatch.setattr(arrow, "_MAX_ARRAY_BYTES", 200)
    words = MODEL.segment_arrow(pa.array(["春天大学生"] * 40))
    assert words.to_pylist() == [["春天", "大学生"]] * 40
    assert words.num_chunks > 1 and all(chunk.nbytes <= 200 for chunk in words.chunks)
    with pytest.raises(SegmenterError, match="split the row"):
        MODEL.segment_arrow(pa.array(["春天" * 40]))


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("春天", "got one str"),
        (pa.table({"text": ["春天"]}), "whole Table"),
        (pl.DataFrame({"text": ["春天"]}), "whole DataFrame"),
        (pa.array([1]), "int64"),
        (pa.array([b"a"]), "binary"),
        (pd.Series(["春天", 1]), "got a Series"),
        (None, "got a NoneType"),
        (pa.array([b"a", b"\xe6\x98"]).view(pa.string()), "not valid UTF-8"),
    ],
)
def test_segment_arrow_rejects_what_is_not_text(column, message):
    with pytest.raises(SegmenterError, match=message):
        MODEL.segment_arrow(column)


@given(TEXT_LISTS)
def test_split_spans_indexes_the_encoded_texts(texts):
    spans = MODEL.spans_for_search("\n".join(texts))
    units = [("codepoint", "utf-32-le", 4), ("utf16", "utf-16-le", 2), ("utf8", "utf-8", 1)]
    for unit, codec, size in units:
        tokens = [
            [text.encode(codec)[start * size : stop * size].decode(codec) for start, stop in pairs]
            for text, pairs in zip(texts, split_spans(texts, spans, unit), strict=True)
        ]
        assert tokens == cut_each(texts, MODEL.cut_for_search)
