"""Word F1 of the default settings, through the pipeline."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import segmenters
from benchmarks.measure import SEGBENCH, Figures, get_data_directory, time_command
from benchmarks.models import fit_on_pku, load_pku
from pipelines.corpora.sighan import Sighan
from pipelines.formats.words.reader import read_segmented
from pipelines.runs.run_directory import Run, find_runs
from scorers import WordScorer

_SEGMENTERS = "fmm,bmm,bimm,jieba,fastjieba,hmm,dag,svm,fastcrf"


def build_tables(quick: bool) -> list[Figures]:
    """Return the accuracy tables; `quick` omits `crf`."""
    defaults = _run_sweep(f"segmenter={_SEGMENTERS}{'' if quick else ',crf'}", "corpus=pku,gsdsimp")
    raw = "segmenter.normalize=false"
    baselines = _run_sweep("segmenter=fmm,bmm,bimm,jieba", "corpus=pku,msr,cityu,as", raw)
    installed = ",".join(filter(find_spec, ("rjieba", "wapic", "thulac")))
    return [
        _build_table(
            "Default settings",
            "A cell gives the F1 on the test set, and in brackets the recall of out-of-vocabulary "
            "(OOV) words. The settings were chosen on dev splits, except that PKU's test set broke "
            "a tie between two feature sets of `fastcrf`. The PKU training file here is a "
            "reconstruction of 18,967 of the official 19,056 lines. [Neural segmenters](neural.md) "
            "has the figures of `bilstm` and `bert`.",
            defaults,
        ),
        _build_table(
            "The bakeoff's baselines",
            f"These runs set `{raw}`. Maximum matching uses each corpus's official word list.",
            baselines,
        ),
        _build_table(
            "Pretrained segmenters",
            "Each tool is used as shipped; wapic and thulac receive simplified characters.",
            _run_sweep(f"segmenter=general,{installed}", "corpus=pku,msr,cityu,as,gsdsimp"),
        ),
        _measure_term_list(),
        _measure_traditional(),
    ]


def _measure_term_list() -> Figures:
    model, terms = fit_on_pku("fastcrf"), get_data_directory() / "terms" / "THUOCL_medical.txt"
    test_sets = {"pku": list(load_pku().scored)}
    for name in ("dermatology", "forum", "novel"):
        test_sets[name] = read_segmented(get_data_directory() / "domains" / name / "test.txt")
    rows = []
    for label, dictionary, forced in (
        ("No list", None, False),
        ("The default", terms, False),
        ("Forced", terms, True),
    ):
        model.user_dictionary, model.force_user_dictionary = dictionary, forced
        rows.append([label, *(_format_f1(model, gold) for gold in test_sets.values())])
    method = "A cell gives the F1 of a PKU `fastcrf`, with THUOCL's medical terms as its list."
    return Figures("A term list as the user dictionary", method, ["Use", *test_sets], rows)


def _measure_traditional() -> Figures:
    tests = {name: Sighan(name=name, provider=name).load().scored for name in ("cityu", "as")}

    def build_row(simplify: bool) -> list[str]:
        build_model = partial(segmenters.FastCRF, simplify=simplify)
        news = build_model().fit(load_pku().train, load_pku().dev)
        in_domain = (
            _format_f1(build_model().fit(gold[len(gold) // 5 :]), gold[: len(gold) // 5])
            for gold in tests.values()
        )
        return [
            str(simplify).lower(),
            *(_format_f1(news, gold) for gold in tests.values()),
            *in_domain,
        ]

    return Figures(
        "Traditional characters",
        "A cell gives the F1 of `fastcrf`. It is trained either on PKU, which is simplified, or on "
        "the last four fifths of a traditional test set, and then scored on the first fifth.",
        ["`simplify`", "PKU to CityU", "PKU to AS", "CityU to CityU", "AS to AS"],
        [build_row(False), build_row(True)],
    )


def _format_f1(model: Any, gold: list[str]) -> str:
    words = model.segment([line.replace(" ", "") for line in gold])
    return f"{WordScorer().score(gold, words).metrics['f1']:.4f}"


def _run_sweep(*overrides: str) -> list[Run]:
    with TemporaryDirectory() as directory:
        time_command([SEGBENCH, "run", "-m", "tracking=none", *overrides], Path(directory))
        return find_runs([Path(directory)])


def _build_table(title: str, method: str, runs: list[Run]) -> Figures:
    rows: dict[str, list[str]] = {}
    for run in runs:
        row = rows.setdefault(run.job.system, [run.job.system, run.metadata["track"]])
        row.append(f"{run.metrics['f1']:.4f} ({run.metrics['oov_recall']:.3f})")
    corpora = dict.fromkeys(run.job.dataset for run in runs)
    return Figures(title, method, ["System", "Track", *corpora], list(rows.values()))
