"""Each segmenter through `segbench cut` and `segbench run`, from process start to exit."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import SEGBENCH, Figures, format_command_time, time_command
from benchmarks.models import SENTENCE, load_pku, load_raw_lines

_SYSTEMS = ("fmm", "fastcrf")
_CELL = "A cell gives the seconds, with the peak megabytes in brackets."


def build_tables(quick: bool) -> list[Figures]:
    """Time the commands; if `quick`, with a tenth of the large file."""
    with TemporaryDirectory() as name:
        directory = Path(name)
        return [
            _time_runs(directory, _SYSTEMS),
            _time_line_commands(directory, _SYSTEMS),
            _time_large_file(directory, 10**8 if quick else 10**9),
        ]


def _time_runs(directory: Path, systems: tuple[str, ...]) -> Figures:
    sizes = {
        "one": (load_pku().scored[:1], load_pku().scored[1:2]),
        "pku": (load_pku().whole_train, load_pku().scored),
    }
    sizes["ten"] = load_pku().whole_train * 10, load_pku().scored * 10
    for size, splits in sizes.items():
        for role, sentences in zip(("train", "test"), splits, strict=True):
            (directory / f"{size}.{role}").write_text("\n".join(sentences), encoding="utf-8")

    def time_run(system: str, size: str) -> str:
        corpus = "corpus=files", f"corpus.train={size}.train", f"corpus.test={size}.test"
        overrides = f"segmenter={system}", *corpus, "cache=false", f"hydra.run.dir={system}-{size}"
        return format_command_time(
            [SEGBENCH, "run", *overrides], directory, rounds=2 if size == "one" else 1
        )

    return Figures(
        "`segbench run`",
        "The command reads, trains, segments, scores, audits and logs to MLflow, with no cache. "
        f"{_CELL}",
        ["System", "One sentence", "PKU", "Ten times PKU"],
        [[system, *(time_run(system, size) for size in sizes)] for system in systems],
    )


def _time_line_commands(directory: Path, systems: tuple[str, ...]) -> Figures:
    text = "\n".join([*load_raw_lines("pku"), ""])
    texts = {"one": SENTENCE, "pku": text, "ten": text * 10}
    texts["line"] = (text.replace("\n", "") * 60)[: 10**7]
    for size, content in texts.items():
        (directory / size).write_text(content, encoding="utf-8")

    commands = {system: [SEGBENCH, "cut", "--model", f"{system}-pku"] for system in systems}
    for arguments in ("cut", "cut --search", "cut --query", "tag", "keywords"):
        commands[f"`{arguments}`"] = [SEGBENCH, *arguments.split()]
    commands["`python -m jieba`"] = [sys.executable, "-m", "jieba", "-q"]

    def time_cut(name: str, size: str) -> str:
        if "-m" in commands[name] and size == "line":
            return ""
        return format_command_time(
            [*commands[name], size], directory, rounds=5 if size == "one" else 1
        )

    return Figures(
        "`segbench cut`, `tag` and `keywords`",
        f"The first rows cut with the PKU models, and the others use the defaults. {_CELL}",
        ["System", "One sentence", "PKU's test set", "Ten times that", "One line of 10 M"],
        [[system, *(time_cut(system, size) for size in texts)] for system in commands],
    )


def _time_large_file(directory: Path, size: int) -> Figures:
    block = "\n".join([*load_raw_lines("pku"), *load_raw_lines("msr"), ""]).encode()
    with (directory / "large").open("wb") as file:
        for _ in range(size // len(block) + 1):
            file.write(block)

    def time_row(system: str) -> list[str]:
        command = [SEGBENCH, "cut", "--model", f"{system}-pku", "large", "--jobs"]
        rounds = [[time_command([*command, jobs], directory) for jobs in "12"] for _ in range(2)]
        (one, _), (two, peak) = map(min, zip(*rounds, strict=True))
        return [system, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}", f"{peak:.0f}"]

    return Figures(
        f"`segbench cut` on a file of {size / 1e9:g} GB",
        "The file repeats the PKU and MSR test sets, the output is discarded, and the "
        "better of two rounds counts.",
        ["System", "Seconds", "With `--jobs 2`", "Speed-up", "Peak MB with two"],
        list(map(time_row, _SYSTEMS)),
    )
