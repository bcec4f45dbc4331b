"""The jieba package and the dictionary that it ships."""

import importlib
import warnings
from typing import Any


def import_jieba() -> Any:
    """Import jieba without the warnings that compiling it emits."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return importlib.import_module("jieba")


def read_jieba_dictionary() -> tuple[dict[str, int], int]:
    """Return jieba's word frequencies and their total, which counts repeated entries too."""
    with import_jieba().Tokenizer().get_dict_file() as file:
        fields = file.read().decode().split()
    counts = list(map(int, fields[1::3]))
    return dict(zip(fields[::3], counts, strict=True)), sum(counts)
