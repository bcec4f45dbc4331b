from pathlib import Path

import pytest

from segmenters.errors import InputError
from segmenters.files.tables import SEPARATORS, DelimitedFile, find_separator, split_cells

HEADINGS = {"system": ["system", "sys"], "score": ["score"]}


def is_scored(cells):
    return len(cells) > 1 and cells[-1].isdecimal()


def parse_rows(text):
    table = DelimitedFile.find(text.split("\n"), Path("t.csv"), HEADINGS, HEADINGS, is_scored)
    return table and [row for _, row in table]


@pytest.mark.parametrize("separator", SEPARATORS)
def test_find_separator_maximizes_rows(separator):
    lines = ["a title, with; signs", "", *(f"{name}{separator}5" for name in ("甲", '"乙"'))]
    assert find_separator(lines, is_scored) == separator
    assert split_cells(lines[-1], separator) == ["乙", "5"]


def test_find_separator_requires_min_fraction():
    lines = ["1,000", "甲", "乙"]
    assert find_separator(lines, is_scored) == ","
    assert find_separator(lines, is_scored, 0.5) is None
    assert find_separator([], is_scored) is None


def test_title_is_skipped_and_logged(caplog):
    assert parse_rows('My ratings;\n;\nScore;SYS\n5;"a;b"\n') == [{"system": "a;b", "score": "5"}]
    assert "t.csv: skipped the title above line 3: 'My ratings;'" in caplog.text


def test_row_is_never_treated_as_title():
    assert parse_rows("a,5\nsystem,score\nb,6") is None


def test_duplicate_headings_are_rejected():
    with pytest.raises(InputError, match="line 1: two columns are named score"):
        parse_rows("system,score,Score\na,1,2")


def test_bare_quotation_marks_are_tokens():
    assert split_cells('"\t""\t"""\t""""', "\t") == ['"', '""', '"""', '"']
