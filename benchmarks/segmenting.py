"""Segmentation speed through Python, beside the peers, on one thread."""

import copy
import importlib.util
import random
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import rjieba

import segmenters
from benchmarks.chart import draw_chart
from benchmarks.measure import Figures, get_data_directory, time_interleaved
from benchmarks.models import (
    FACTORIES,
    build_jieba,
    cut_each,
    delimit_each,
    fit_on_pku,
    load_pku,
    load_raw_lines,
)
from scorers import WordScorer
from segmenters.adapters import JiebaTokenizer
from segmenters.files.lines import read_lines

type Cut = Callable[[str], list[str]]
_LINE_LENGTHS = (50, 15)


def build_tables(quick: bool) -> list[Figures]:
    """Measure everything; if `quick`, without the models that crfsuite trains, and the chart."""
    models = {name: fit_on_pku(name) for name in FACTORIES if not (quick and name == "crf")}
    models["general"] = segmenters.general()
    peers: dict[str, Cut] = {"rjieba": rjieba.cut, "jieba": build_jieba().lcut}
    if importlib.util.find_spec("wapic"):
        import wapic

        peers["wapic"] = wapic.Segmenter().segment
    lines = load_raw_lines("pku") + load_raw_lines("msr")
    return [
        _measure_text_to_text(models, peers, lines, draws_chart=not quick),
        _measure_calls(models, "".join(lines)),
        _measure_scaling({name: models[name] for name in ("fmm", "dag", "general")}),
        _measure_large_dictionary("\n".join(lines)),
    ]


def _measure_text_to_text(
    models: Mapping[str, Any], peers: Mapping[str, Cut], lines: list[str], *, draws_chart: bool
) -> Figures:
    text, gold = "\n".join(lines), load_pku().scored
    functions = {name: partial(model.delimit, text) for name, model in models.items()}
    functions |= {name: partial(delimit_each, cut, lines) for name, cut in peers.items()}
    seconds = time_interleaved(functions, rounds=7)
    speeds = {name: len(text) / time / 1e6 for name, time in seconds.items()}
    f1 = {
        name: WordScorer().score(gold, function().split("\n")[: len(gold)]).metrics["f1"] or 0
        for name, function in functions.items()
    }
    if draws_chart:
        draw_chart(speeds, f1, peers=list(peers))
    return Figures(
        "Text to text",
        f"Each system segments the PKU and MSR test sets ({len(text):,} characters) on one thread; "
        "the best of seven rounds counts. Ours use `delimit`, and are trained on PKU, except "
        "`fastjieba` and `general`. The peers cut each line and join the words.\n\n"
        "![F1 on PKU against speed](speed.png)",
        ["System", "F1 on PKU", "M chars/s", "× rjieba"],
        [
            [name, f"{f1[name]:.4f}", f"{speed:.1f}", f"{speed / speeds['rjieba']:.2f}"]
            for name, speed in speeds.items()
        ],
    )


def _build_variants(general: Any) -> dict[str, Any]:
    with_entries, with_pattern = copy.copy(general), copy.copy(general)
    with_entries.user_dictionary = next((get_data_directory() / "terms").glob("*medical*"))
    with_pattern.keep_whole = ["#[^#]+#"]
    domain = get_data_directory() / "domains" / "dermatology"
    labelled, raw = read_lines(domain / "labelled.txt"), read_lines(domain / "raw.txt")
    return {
        "general, user dictionary": with_entries,
        "general, a pattern": with_pattern,
        "adapted": segmenters.FastCRF(base=general).fit(labelled, raw=raw),
    }


def _call_each(cut: Cut, lines: list[str]) -> None:
    for line in lines:
        cut(line)


def _measure_calls(models: Mapping[str, Any], text: str) -> Figures:
    general = models["general"]
    names = ("fmm", "bimm", "hmm", "dag", "fastjieba", "fastcrf", "general")
    selected = {name: models[name] for name in names} | _build_variants(general)
    systems: dict[str, tuple[Any, Cut, Cut]] = {
        name: (model.segment, model.cut, rjieba.cut) for name, model in selected.items()
    }
    search, query = (partial(general.segment, **{mode: True}) for mode in ("search", "query"))
    systems["`cut_for_search`"] = search, general.cut_for_search, rjieba.cut_for_search
    systems["`cut_query`"] = query, general.cut_query, rjieba.cut
    systems["jieba's `lcut`"] = None, JiebaTokenizer(general).lcut, rjieba.cut
    inputs = [[text[i : i + size] for i in range(0, len(text), size)] for size in _LINE_LENGTHS]

    def measure_ratio(candidate: Callable[[], object], peer: Callable[[], object]) -> str:
        seconds = time_interleaved({"candidate": candidate, "peer": peer}, rounds=9)
        return f"{seconds['peer'] / seconds['candidate']:.2f}"

    rows = [
        [
            name,
            measure_ratio(partial(segment, inputs[0]), partial(cut_each, peer, inputs[0]))
            if segment
            else "",
            *(
                measure_ratio(partial(_call_each, cut, lines), partial(_call_each, peer, lines))
                for lines in inputs
            ),
        ]
        for name, (segment, cut, peer) in systems.items()
    ]
    return Figures(
        "One call for each line",
        "The same text is split into different lines of 50 or of 15 characters. Each figure is a "
        "multiple of the speed of rjieba's `cut`, or of its `cut_for_search`; the best of nine "
        "rounds counts. The user dictionary is THUOCL's medical list, the adapted model is "
        "dermatology's, and the last three rows use `general`.",
        ["System", "`segment`", *(f"`cut`, {size}" for size in _LINE_LENGTHS)],
        rows,
    )


def _measure_scaling(models: Mapping[str, Any]) -> Figures:
    text = "\n".join([*load_raw_lines("pku"), ""])
    texts = [text, text * 10, (text.replace("\n", "") * 60)[: 10**7]]

    def measure_speed(model: Any, sample: str) -> str:
        seconds = time_interleaved({"": partial(model.delimit, sample)}, rounds=3)[""]
        return f"{len(sample) / seconds / 1e6:.0f}"

    return Figures(
        "Scaling with the text",
        "The speed of `delimit`, in millions of characters a second.",
        ["System", "PKU's test set", "Ten times that", "One line of 10 M characters"],
        [[name, *(measure_speed(model, t) for t in texts)] for name, model in models.items()],
    )


def _measure_large_dictionary(text: str) -> Figures:
    generator, characters = random.Random(0), "".join(text.split())
    words = set(" ".join(load_pku().whole_train).split())
    while len(words) < 10**6:
        words.add("".join(generator.choices(characters, k=generator.randint(2, 5))))
    factories: dict[str, Callable[[], Any]] = {
        "fmm": partial(segmenters.MaximumMatching, dictionary=words),
        "dag": partial(segmenters.DAG, dictionary=words, hmm=False),
        "user dictionary": partial(
            segmenters.MaximumMatching, dictionary=[], user_dictionary=words
        ),
    }

    def measure_row(name: str) -> list[str]:
        build_seconds = time_interleaved({name: lambda: factories[name]().cut("")}, rounds=2)[name]
        cut_seconds = time_interleaved({name: partial(factories[name]().delimit, text)})[name]
        return [name, f"{build_seconds:.2f}", f"{len(text) / cut_seconds / 1e6:.0f}"]

    return Figures(
        "A dictionary of a million words",
        "The dictionary has PKU's words, and random strings of the text's characters.",
        ["Use", "Seconds to build", "M chars/s"],
        list(map(measure_row, factories)),
    )
