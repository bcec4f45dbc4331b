import pytest

from segmenters.files.characters import strip_invisible


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeff北\u200b京\u00ad", "北京"),
        ("\u202a北京\u202c 3\n\u2066上海\u2069", "北京 3\n上海"),
        ("\u200d\u200cabc\u200b\u200d\u200d", "abc"),
        ("北\u200d京\u200dA\u200c,3", "北京A,3"),
        ("👩\u200d💻 می\u200cروم", "👩\u200d💻 می\u200cروم"),
    ],
)
def test_strip_invisible_keeps_only_meaningful_joiners(text, expected):
    assert strip_invisible(text) == expected
