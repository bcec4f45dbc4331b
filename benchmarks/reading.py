"""Time and memory of reading segmented text and dictionaries, and of aligning altered text."""

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from benchmarks.measure import (
    SEGBENCH,
    Figures,
    format_command_time,
    get_data_directory,
    time_interleaved,
)
from pipelines.formats.words.reader import read_segmented
from scorers import WordScorer

_LONG_LINE = 10_000_000
_DICTIONARY_WORDS = 1_000_000

# The peak in /proc starts afresh in a new program, where getrusage's starts at the parent's size.
_READER = """
import pathlib, re, sys, time
from pipelines.corpora.sighan import Sighan
from segmenters.files.dictionary import read_dictionary
from pipelines.formats.words.reader import read_segmented
kind, path = sys.argv[1:]
start = time.perf_counter()
if kind == "corpus":
    Sighan(name=path, provider=path).load()
else:
    read_dictionary(path) if kind == "dictionary" else read_segmented(path, kind)
seconds = time.perf_counter() - start
print(seconds, re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


def _format_bmes(words: Sequence[str]) -> str:
    tags = "".join("S" if len(word) == 1 else f"B{'M' * (len(word) - 2)}E" for word in words)
    return "".join(map("{}\t{}\n".format, "".join(words), tags, strict=True))


_WRITERS: dict[str, Callable[[Sequence[str]], str]] = {
    "plain": "  ".join,
    "pos": lambda words: "/n  ".join(words) + "/n",
    "bmes": _format_bmes,
    "columns": lambda words: "\tNN\n".join(words) + "\tNN\n",
    "conllu": lambda words: "".join(
        f"{index}\t{word}\t{word}\tNOUN\tNN\t_\t0\troot\t_\t_\n"
        for index, word in enumerate(words, 1)
    ),
    "jsonl": lambda words: json.dumps({"words": words}, ensure_ascii=False),
    "ctb": lambda words: f"<S ID=1>\n{' '.join(words)}\n</S>",
}


def _measure_reader(kind: str, path: Path | str) -> str:
    command = [sys.executable, "-c", _READER, kind, str(path)]
    seconds, kilobytes = subprocess.check_output(command, text=True).split()
    return f"{float(seconds) * 1000:,.1f} ms, {int(kilobytes) / 1024:,.0f} MB"


def _time_formats(sentences: Sequence[Sequence[str]], path: Path, quick: bool) -> Figures:
    rows = []
    for format, write in _WRITERS.items():
        written = [write(words) + "\n" for words in sentences]
        corpus = "".join(written).encode()
        row = [f"`{format}`"]
        for content, copies in [(written[0].encode(), 1), (corpus, 1), (corpus, 10)][: 3 - quick]:
            with path.open("wb") as file:
                file.writelines([content] * copies)
            row.append(_measure_reader(format, path))
        rows.append(row)
    return Figures(
        "Reading segmented text",
        "PKU's training set is written in each format and read back in a new process. Each cell "
        "gives the time of the reading, without imports, and the peak memory of the process.",
        ["Format", "One sentence", "PKU", "10 × PKU"][: 4 - quick],
        rows,
    )


def _time_large_inputs(sentences: Sequence[Sequence[str]], path: Path, quick: bool) -> Figures:
    length, count = (size // (10 if quick else 1) for size in (_LONG_LINE, _DICTIONARY_WORDS))
    rows = [["`corpus=pku`, with its splits and word list", _measure_reader("corpus", "pku")]]
    text = " ".join(map(" ".join, sentences)) + " "
    path.write_text((text * (length // len(text) + 1))[:length], "utf-8")
    rows.append([f"One line of {length:,} characters", _measure_reader("plain", path)])
    # Four digits in base 3000, spelled in Chinese characters, make distinct words.
    words = [
        "".join([chr(0x4E00 + index // 3000**digit % 3000) for digit in range(4)])
        for index in random.Random(0).sample(range(3000**4), count)
    ]
    for shape, ending in [("word", ""), ("word frequency tag", " 17 n"), ("word,frequency", ",17")]:
        path.write_text(f"{ending}\n".join(words) + ending, "utf-8")
        rows.append(
            [f"{count:,} dictionary lines as `{shape}`", _measure_reader("dictionary", path)]
        )
    return Figures(
        "Reading a corpus, a long line and a large dictionary",
        "Each input is read in a new process. A cell gives the time of the reading, without "
        "imports, and the peak memory of the process. The line repeats PKU's training set. "
        "The dictionary's words are random.",
        ["Input", "Time and memory"],
        rows,
    )


def _time_alignment(sentences: Sequence[Sequence[str]], path: Path, quick: bool) -> Figures:
    sample = random.Random(0).random
    rows = []
    for size in (1, len(sentences) // 10, len(sentences))[: 3 - quick]:
        gold = list(map(" ".join, sentences[:size]))
        altered = [
            " ".join(word if sample() > 0.05 else "☃" for word in words)
            for words in sentences[:size]
        ]
        for name, lines in (("gold.txt", gold), ("altered.txt", altered)):
            path.with_name(name).write_text("\n".join(lines), "utf-8")
        seconds = time_interleaved(
            {
                "same text": partial(WordScorer().score, gold, gold),
                "aligned": partial(WordScorer(align=True).score, gold, altered),
            },
            rounds=2,
        )
        command = [SEGBENCH, "score", "words", "gold.txt", "altered.txt", "--align"]
        characters = sum(len(word) for words in sentences[:size] for word in words)
        cells = [f"{value:.3f}" for value in seconds.values()]
        rows.append(
            [f"{characters:,}", *cells, format_command_time(command, path.parent, rounds=2)]
        )
    return Figures(
        "Scoring a tool that alters characters",
        "The gold is the start of PKU's training set. In the prediction, one word in twenty is "
        "replaced by a symbol. Each cell is the better of two times, in seconds. The command's "
        "peak memory in megabytes follows in brackets.",
        ["Characters", "Python, unaltered text", "Python, `align=True`", "`score words --align`"],
        rows,
    )


def build_tables(quick: bool) -> list[Figures]:
    """`quick` leaves out ten times PKU, and shrinks the line and the dictionary to a tenth."""
    training = get_data_directory() / "icwb2-data" / "training" / "pku_training.utf8"
    sentences = [line.split() for line in read_segmented(training) if line]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "input")
        return [
            table(sentences, path, quick)
            for table in (_time_formats, _time_large_inputs, _time_alignment)
        ]
