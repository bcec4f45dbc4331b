"""Validation of text whose format was not declared, before it is read as plain words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pipelines.formats.json_records import is_json
from pipelines.formats.words.paragraphs import LABEL
from pipelines.formats.words.parts_of_speech import MARKUP, TAGGED_WORD
from pipelines.formats.words.position_tags import is_character_row, parse_inline_tags
from pipelines.messages.errors import InputError
from segmenters.files.characters import HAN
from segmenters.files.tables import find_separator
from segmenters.text.validation import find_unsegmented_word

_SAMPLE_LINES = 300
_SAMPLE_CHARACTERS = 300
_MAX_MEAN_WORD_LENGTH = 7  # Above the threshold for training, since gold may be one long name.
_STRAY_TAB_FRACTION = 0.02

_HAN_CHARACTER = re.compile(HAN)
_CONLL_ROW = re.compile(r"\d+ \S+ .*(?<= )(?:_|[A-Z]+|-)(?: |$)|# ?(?:sent_id|text) ?= ")
_TREE = re.compile(r"\( ?\(?[A-Z][A-Z-]* \(")
_SEPARATOR = re.compile(rf"[^|](\|)[^|]+\|[^|]|{HAN} ?([/,]) ?{HAN}{{1,4}} ?\2 ?{HAN}{{1,4}} ?\2")
_INNER_SPACE = re.compile(r"\S +\S")
_SPACE_BETWEEN_HAN = re.compile(f"{HAN} +{HAN}")
_ROW_ID = re.compile(r"[\w.-]{0,40}\d", re.ASCII)


# The index of the first offending line in the sample, the message, and the setting and value that
# read the file.
type Finding = tuple[int, str, str, str]


def check_plain(lines: Sequence[str], path: Path, *, gold: bool) -> None:
    """Reject text that looks like another format, and gold that is not segmented.

    Args:
        lines: The lines of the file, with single spaces between words.
        path: The file's path, for the error message.
        gold: Whether the file is gold.

    Raises:
        InputError: With the setting that reads the file, and the one that skips this check.
    """
    filled = [line_number for line_number, line in enumerate(lines, 1) if line]
    size = min(len(filled), _SAMPLE_LINES)
    line_numbers = [filled[step * len(filled) // size] for step in range(size)]
    sample = [lines[line_number - 1][:_SAMPLE_CHARACTERS] for line_number in line_numbers]
    if finding := _detect_other_format(sample) or (gold and _detect_unsegmented(sample)):
        index, message, setting, value = finding
        hint = f"set {_format_setting(setting, value, gold)}; " if value else ""
        override = f"to read it as it is, set {_format_setting('format', 'plain', gold)}"
        raise InputError.at(path, line_numbers[index], f"{message}; {hint}{override}")


@dataclass
class TabCheck:
    """Detects tabs that separate words with spaces, or columns, before whitespace is collapsed."""

    sample: list[str] = field(default_factory=list)
    has_tab: bool = False
    has_space: bool = False

    def record_block(self, block: str) -> str:
        """Record the whitespace in `block`, a chunk of the file, and return it unchanged."""
        self.sample += map(str.strip, block.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES])
        self.has_tab |= "\t" in block
        self.has_space = self.has_space or (" " in block and bool(_INNER_SPACE.search(block)))
        return block

    def validate(self, path: Path, *, gold: bool) -> None:
        """Raise InputError if the file `path`, which may be `gold`, has two plausible readings."""
        if not (self.has_tab and self.has_space):
            return
        rows = [line.split("\t") for line in self.sample if "\t" in line or " " in line]
        tab_rows = [cells for cells in rows if len(cells) > 1]
        # A space between two Chinese characters shows that spaces separate words too.
        spaces_separate = any(map(_SPACE_BETWEEN_HAN.search, self.sample))
        if 2 * sum(map(_has_extra_column, tab_rows)) > len(rows):
            hint = "its first column seems to be an id or the unsegmented text, so remove it"
        elif len(tab_rows) > _STRAY_TAB_FRACTION * len(rows) and not spaces_separate:
            hint = f"if only tabs separate words, set {_format_setting('separator', 'tab', gold)}"
        else:
            return
        override = (
            f"if any whitespace separates words, set {_format_setting('format', 'plain', gold)}"
        )
        raise InputError(f"{path} has both tabs and spaces between words; {hint}; {override}")


def _has_extra_column(cells: list[str]) -> bool:
    first, *rest = (cell.replace(" ", "") for cell in cells)
    return len(rest) == 1 and (first == rest[0] or bool(_ROW_ID.fullmatch(first)))


def _detect_other_format(sample: list[str]) -> Finding | None:
    if is_json(sample):
        return 0, "this looks like JSON", "format", "jsonl"
    for matches, min_fraction, description, format in (
        (_CONLL_ROW.match, 0.5, "CoNLL-U", "conllu"),
        (_is_character_line, 0.05, "characters with position tags", "bmes"),
        (_is_tagged, 0.05, "words with part-of-speech tags", "pos"),
        (MARKUP.match, 0.05, "Chinese Treebank markup", "ctb"),
        (_TREE.match, 0.3, "bracketed trees, which no format reads", ""),
    ):
        indices = [index for index, line in enumerate(sample) if matches(line)]
        # One or two lines may match by chance.
        if indices and len(indices) > min(
            max(2, min_fraction * len(sample)), (len(sample) - 1) / 2
        ):
            return indices[0], f"this looks like {description}", "format", format
    rows = [line for line in sample if not line.isascii()]
    if len(rows) > 1 and find_separator(rows, is_character_row, 0.5):
        return 0, "this looks like characters with position tags", "format", "bmes"
    if len(rows) > 1 and find_separator(rows, _is_word_row, 0.6):
        return 0, "this looks like a word and its labels on each line", "format", "columns"
    separators = [match[1] or match[2] for match in map(_SEPARATOR.search, sample) if match]
    if len(separators) > len(sample) / 2:
        return (
            0,
            f"the words seem to be separated by {separators[0]}",
            "separator",
            f"'{separators[0]}'",
        )
    return None


def _detect_unsegmented(sample: list[str]) -> Finding | None:
    if word := find_unsegmented_word([*dict.fromkeys(sample)], _MAX_MEAN_WORD_LENGTH):
        index = next(index for index, line in enumerate(sample) if word in line)
        return index, "the text is not segmented: gold needs spaces between its words", "", ""
    chinese = [line for line in sample if _HAN_CHARACTER.search(line)]
    if len(chinese) >= 20 and not any(" " in line for line in sample):
        return 0, "the text is not segmented, or has one word on each line", "format", "columns"
    words = {word for line in chinese for word in line.split() if _HAN_CHARACTER.search(word)}
    if len(words) >= 100 and max(map(len, words)) == 1:
        return 0, "the text is not segmented into words: every character stands alone", "", ""
    return None


def _is_character_line(line: str) -> bool:
    positions = "".join(tag[0] for _, tag in parse_inline_tags(line.split())).upper()
    return not line.isascii() and bool(re.search("B(?:M*E|I)|SSS", positions))


def _is_tagged(line: str) -> bool:
    tokens = line.split()
    tagged = [token for token in tokens if TAGGED_WORD.fullmatch(token) and "://" not in token]
    return len(tagged) >= 0.75 * len(tokens) and not all(map(str.isascii, tagged))


def _is_word_row(cells: list[str]) -> bool:
    if _HAN_CHARACTER.search(cells[0]):
        return len(cells) > 1 and all(map(LABEL.fullmatch, cells[1:]))
    # In other scripts the word may contain spaces, and its syllables may be as short as a label.
    return len(cells) > 1 and cells[-1].isupper() and bool(LABEL.fullmatch(cells[-1]))


def _format_setting(setting: str, value: str, gold: bool) -> str:
    group, prefix = ("corpus", "--") if gold else ("segmenter", "--predicted-")
    return f"{group}.{setting}={value} in a run, or {prefix}{setting} {value}"
