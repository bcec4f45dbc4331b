"""Reads coreference clusters in any supported format."""

from collections.abc import Sequence
from pathlib import Path

from pipelines.formats.coreference.conll import parse_conll_documents
from pipelines.formats.coreference.corefud import is_conllu, parse_corefud_documents
from pipelines.formats.coreference.document import Document
from pipelines.formats.coreference.json_documents import parse_json_documents
from pipelines.formats.json_records import is_json
from pipelines.messages.errors import InputError
from scorers.errors import Role


def parse_documents(
    lines: Sequence[str], path: Path, role: Role = "gold", key: str | None = None
) -> list[Document]:
    """Detect the format of a file and parse its documents.

    Args:
        lines: The lines of the file.
        path: The file's path, for error messages.
        role: The annotation to read, if the file contains both.
        key: The JSON key of the clusters, or their CoNLL column (-1 or -2).

    Raises:
        InputError: If the file is malformed, or the key is ambiguous.
    """
    if is_json(lines):
        return list(parse_json_documents(lines, path, role, key))
    if not is_conllu(lines):
        return list(parse_conll_documents(lines, path, role, key))
    if key is not None:
        raise InputError(f"{path} is CoNLL-U, so --{role}-key does not apply")
    return list(parse_corefud_documents(lines, path))
