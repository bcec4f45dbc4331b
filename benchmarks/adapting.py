"""What adapting costs, and how good the suggestions are.

`python -m benchmarks.adapting` prints the F1 table of docs/adapting.md. Its teachers take minutes.
"""

import random
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate, islice
from pathlib import Path

import segmenters
from benchmarks.measure import SEGBENCH, Figures, get_data_directory, time_command, time_interleaved
from pipelines.formats.words.reader import read_segmented
from scorers.words import WordScorer
from segmenters.adaptation.active_learning import rank_by_uncertainty
from segmenters.adaptation.label_errors import find_label_errors
from segmenters.adaptation.sample import take_prefix
from segmenters.adaptation.word_discovery import discover_words
from segmenters.base import Segmenter
from segmenters.files.lines import read_lines

NAMES = ("novel", "dermatology", "forum", "gsdsimp")
_DISTILLED = ("dermatology", "forum")
_ROUNDS, _SEEDS = 3, 3


@dataclass(frozen=True)
class Domain:
    """`pool` is the gold of the raw text, where there is one."""

    raw: list[str]
    labelled: list[str]
    test: list[str]
    pool: list[str]

    def compute_f1(self, model: Segmenter) -> float:
        predicted = model.segment(map(remove_spaces, self.test))
        return WordScorer().score(self.test, predicted).metrics["f1"] or 0.0


def remove_spaces(sentence: str) -> str:
    return "".join(sentence.split())


@cache
def load_domain(name: str) -> Domain:
    data = get_data_directory()
    if name == "gsdsimp":
        pool = read_segmented(data / "ud/zh_gsdsimp-train.txt")
        test = read_segmented(data / "ud/zh_gsdsimp-ud-test.conllu", "conllu")
        return Domain([*map(remove_spaces, pool)], pool[::13][:300], test, pool)
    directory = data / "domains" / name
    labelled, test = (read_segmented(directory / file) for file in ("labelled.txt", "test.txt"))
    if name == "forum":
        pool = [*filter(None, read_segmented(directory / "train.txt"))]
        return Domain([*map(remove_spaces, pool)], labelled, test, pool)
    return Domain(read_lines(directory / "raw.txt"), labelled, test, [])


def build_tables(quick: bool) -> list[Figures]:
    base = segmenters.general()
    return [_measure_costs(quick), _evaluate_suggestions(base, NAMES[2:3] if quick else NAMES)]


def _measure_costs(quick: bool) -> Figures:
    import rjieba

    domain, rows = load_domain("dermatology"), []
    lines, megabytes = (domain.raw[:1000], 1) if quick else (domain.raw, 100)
    text = "\n".join(lines)
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        (directory / "raw.txt").write_text(text, encoding="utf-8")
        (directory / "fixed.txt").write_text("\n".join(domain.labelled), encoding="utf-8")
        _write_large(directory / "large.txt", text, megabytes)
        for inputs, options in {
            f"{len(text):,} raw characters": ["--raw", "raw.txt"],
            "Those and 300 sentences": ["--raw", "raw.txt", "--labelled", "fixed.txt"],
            f"{megabytes} MB of raw text": ["--raw", "large.txt"],
        }.items():
            seconds, peak = time_command(
                [SEGBENCH, "adapt", *options, "--output", "mine"], directory
            )
            model = segmenters.load(directory / "mine")
            times = time_interleaved(
                {
                    "segbench": partial(model.delimit, text),
                    "rjieba": lambda: [" ".join(rjieba.cut(line)) for line in lines],
                }
            )
            speed = times["rjieba"] / times["segbench"]
            rows.append([inputs, f"{seconds:.1f}", f"{peak:.0f}", f"{speed:.2f}"])
    return Figures(
        "What adapting costs",
        "Each row is the whole command `segbench adapt` on dermatology, once the default model is "
        "in the cache. The large file holds random clauses of that text, so no line is repeated. "
        "The last column is the speed at which the new model cuts text, on one thread.",
        ["Given", "Seconds", "Peak MB", "× rjieba"],
        rows,
    )


def _write_large(path: Path, text: str, megabytes: int) -> None:
    clauses, rng = re.findall(r"[^，。\n]+[，。]", text), random.Random(0)
    with path.open("wb") as file:
        while file.tell() < megabytes * 10**6:
            file.write("".join([*rng.choices(clauses, k=4), "\n"]).encode())


def _evaluate_suggestions(base: Segmenter, names: tuple[str, ...]) -> Figures:
    rows = [["`sentences`: F1 gained over a random choice"], ["`words`: gold words of the top 100"]]
    rows.append(["`fixes`: planted errors in the top 100 lines"])
    for domain in map(load_domain, names):
        gold = set(" ".join([*domain.pool, *domain.labelled, *domain.test]).split())
        top = islice(discover_words(base, domain.raw).new_words, 100)
        rows[0].append(f"{_measure_active_learning_gain(base, domain):+.3f}" if domain.pool else "")
        rows[1].append(str(sum(word in gold for word in top)))
        rows[2].append(str(_count_detected_errors(domain.pool)) if domain.pool else "")
    return Figures(
        "How good the suggestions are",
        "For `sentences`, three rounds each label as many characters as 100 average lines have, "
        "and adapt on the labels alone; the random choice is the mean of three seeds. A gold word "
        "is one that occurs in the domain's labelled text. The novel and dermatology have gold "
        "for only a small part of their raw text, so their counts are lower bounds. For `fixes`, "
        "one random boundary label is flipped in every 20th line of the training set.",
        ["Suggestion", *names],
        rows,
    )


def _measure_active_learning_gain(base: Segmenter, domain: Domain) -> float:
    gold = dict(zip(domain.raw, domain.pool, strict=True))
    budget = 100 * sum(map(len, gold)) // len(gold)

    def label_lines(lines: Iterable[str], characters: int) -> list[str]:
        return [gold[line] for line in take_prefix(lines, characters)]

    model = base
    chosen: list[str] = []
    for _ in range(_ROUNDS):
        chosen += label_lines(rank_by_uncertainty(model, [*gold]), budget)
        model = segmenters.FastCRF(base=base).fit(chosen)
    random_samples = [
        label_lines(random.Random(seed).sample([*gold], len(gold)), _ROUNDS * budget)
        for seed in range(_SEEDS)
    ]
    scores = [
        domain.compute_f1(segmenters.FastCRF(base=base).fit(sample)) for sample in random_samples
    ]
    return domain.compute_f1(model) - sum(scores) / _SEEDS


def _count_detected_errors(sentences: list[str]) -> int:
    lines, planted, rng = list(sentences), set(), random.Random(0)
    for index in range(0, len(lines), 20):
        text, boundaries = (
            remove_spaces(lines[index]),
            set(accumulate(map(len, lines[index].split()))),
        )
        if len(text) > 1:
            boundaries ^= {rng.randrange(1, len(text))}
            lines[index] = "".join(
                c + " " * (offset in boundaries) for offset, c in enumerate(text, 1)
            ).strip()
            planted.add(lines[index])
    top = islice(dict.fromkeys(error.sentence for error in find_label_errors(lines)), 100)
    return len(planted.intersection(top))


def _print_accuracy() -> None:
    base = segmenters.general()
    print("domain | general | raw text | and labels | and the teacher")
    for name in NAMES:
        domain = load_domain(name)
        models = [base, segmenters.FastCRF(base=base).fit(raw=domain.raw)]
        for teacher in (None, "bert_cpu") if name in _DISTILLED else (None,):
            model = segmenters.FastCRF(base=base, teacher=teacher)
            models.append(model.fit(domain.labelled, raw=domain.raw))
        print(name, *(f"{domain.compute_f1(model):.3f}" for model in models), sep=" | ", flush=True)


if __name__ == "__main__":
    _print_accuracy()
