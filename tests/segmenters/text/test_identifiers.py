"""What counts as an identifier."""

import pytest

from segmenters.kernels.code_points import to_code_points
from segmenters.text.identifiers import find_identifiers


@pytest.mark.parametrize(
    "identifier", ["6222 0202 0011 2233", "138\u30001234\u30005678", "010-6275", "redd.it/abc"]
)
def test_identifier_is_found_across_separators(identifier):
    text = f"共 12 个，见 {identifier} 吧"
    is_identifier = find_identifiers(to_code_points(text))
    assert "".join(text[i] for i in is_identifier.nonzero()[0]) == "".join(identifier.split())
