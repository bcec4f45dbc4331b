"""Readers for part-of-speech-tagged text and for Chinese Treebank markup."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from pipelines.messages.errors import InputError

_TAG = r"[A-Za-z][A-Za-z0-9+$-]{0,15}(?:_\d+)?"
# A word, its tag, and the ends of the bracketed compounds that it closes: 电台/n]nt or 电台/n]/nt
TAGGED_WORD = re.compile(rf"(.+?)[/_]({_TAG}|[,.:()/]|``|'')((?:\]/?{_TAG}){{0,8}})")
_READING = re.compile(r"(?<=.)\{[a-z0-9]{2,24}\}$")
_LINE_ID = re.compile(r"\d{8}-\d\d-\d{3}-\d{3}(?:/m)?(?: |$)")

# Some releases ran their markup through the tokenizer, which gave `< HEADLINE >`.
_METADATA_NAME = r"HEADER|DOC(?:ID|NO|TYPE)|DATE|(?:DATE|END)_?TIME|POSTER|POSTDATE"
MARKUP = re.compile(
    rf"< ?/? ?(?:{_METADATA_NAME}|S|P|DOC\w*|HEAD\w*|DATE\w*|BODY|TEXT|TURN|seg|segment|su|post\w*"
    r"|msg|\?xml)(?: [A-Za-z][^<>]*| )?/?>|< ?/? ?QUOTE(?: [^<>]*)?>",
    re.IGNORECASE,
)
_ANY_MARKUP = re.compile(r"</?[A-Za-z][\w-]*(?: [^<>]*)?>")
# The content of these elements is not text. A quotation's attribute may span several lines.
_METADATA = re.compile(rf"< ?({_METADATA_NAME})(?: [^<>]*)?>|< ?QUOTE [^<>]*$", re.IGNORECASE)


def parse_treebank(lines: Sequence[str], path: Path) -> list[str]:
    """Return the sentences in the `lines` of the Chinese Treebank `.seg` file `path`."""
    return [text for _, text in _strip_markup(lines, path)]


def parse_pos(lines: Sequence[str], path: Path) -> list[str]:
    """Return the sentences of `word/POS` or `word_POS` `lines` from `path`, without their tags."""
    return [" ".join(words) for words, _ in iterate_tagged_sentences(lines, path)]


def iterate_tagged_sentences(
    lines: Sequence[str], path: Path
) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    """Yield the words and the tags of each sentence. A bracketed compound yields its parts.

    Args:
        lines: Stripped lines of `word/POS` or `word_POS` tokens, separated by single spaces.
        path: The file's path, for error messages.

    Raises:
        InputError: If a token has no tag.
    """
    split_token = cache(_split_token)
    for line_number, line in _strip_markup(lines, path):
        if line_id := _LINE_ID.match(line):
            line = line[line_id.end() :]
        if not (tokens := line.split()):
            continue
        words, tags, closing_counts = zip(*map(split_token, tokens), strict=True)
        if "" in words:
            token = tokens[words.index("")]
            message = f"{token[:40]!r} is neither word/POS nor word_POS, as the format pos requires"
            raise InputError.at(path, line_number, message)
        yield _remove_brackets(words, closing_counts) if "]" in line else words, tags


def _split_token(token: str) -> tuple[str, str, int]:
    """Return the word ("" if the token is invalid), the tag and the number of closing brackets."""
    match = TAGGED_WORD.fullmatch(token)
    return (_READING.sub("", match[1]), match[2], match[3].count("]")) if match else ("", "", 0)


def _remove_brackets(words: Sequence[str], closing_counts: Sequence[int]) -> list[str]:
    """Remove the opening brackets that a later tag closes. Any other bracket is text."""
    opened: list[int] = []
    closed: Counter[int] = Counter()
    for index, (word, closing_count) in enumerate(zip(words, closing_counts, strict=True)):
        opened += [index] * (len(word[:-1]) - len(word[:-1].lstrip("[")))
        for _ in range(min(closing_count, len(opened))):
            closed[opened.pop()] += 1
    return [word[closed[index] :] for index, word in enumerate(words)]


def _strip_markup(lines: Sequence[str], path: Path) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines of text, without markup and document metadata."""
    closing: re.Pattern[str] | None = None
    opening_line = 0
    for line_number, line in enumerate(lines, 1):
        if closing or "<" in line:
            parts = []
            start = 0
            while match := (closing or _METADATA).search(line, start):
                if closing:
                    closing = None
                else:
                    parts.append(line[start : match.start()])
                    end = f"< ?/ ?{match[1]} ?>" if match[1] else ">"
                    closing, opening_line = re.compile(end, re.IGNORECASE), line_number
                start = match.end()
            text = " ".join(parts if closing else [*parts, line[start:]])
            line = "" if _ANY_MARKUP.fullmatch(text) else " ".join(MARKUP.sub(" ", text).split())
        if line:
            yield line_number, line
    if closing:
        raise InputError.at(path, opening_line, "this element is never closed")
