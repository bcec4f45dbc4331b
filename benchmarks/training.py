"""Training time and memory on PKU, beside the peers, on one thread.

`python -m benchmarks.training NAME` trains one system, and prints its seconds and F1.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.measure import Figures
from benchmarks.models import FACTORIES, fit_crfsuite, fit_on_pku, load_pku, load_raw_lines
from scorers.words import WordScorer
from segmenters import FastCRF
from segmenters.kernels.code_points import normalize_text

_CRFSUITE, _LTP, _TENFOLD = "sklearn-crfsuite", "LTP", "tenfold"


def build_tables(quick: bool) -> list[Figures]:
    names = ["fastcrf", "svm", *([] if quick else ["crf", _LTP]), _CRFSUITE]
    figures = {name: _run_subprocess(name) for name in names}
    large = _run_subprocess(_TENFOLD)
    return [
        Figures(
            "The whole `fit` on PKU",
            "The time covers all of `fit`, once the kernels have been compiled. Peak "
            "memory is the whole process's. sklearn-crfsuite runs ten n-gram templates at its "
            "quickest setting (`pa`, 10 passes), and LTP its Rust averaged perceptron (10 passes). "
            "Both get width-normalized text.",
            ["System", "Seconds", f"× {_CRFSUITE}", "Peak MB", "F1"],
            [
                [
                    name,
                    f"{seconds:.1f}",
                    f"{figures[_CRFSUITE][0] / seconds:.1f}",
                    f"{mb:.0f}",
                    f"{f1:.4f}",
                ]
                for name, (seconds, mb, f1) in figures.items()
            ],
        ),
        Figures(
            "Ten times as much text",
            "`fastcrf` trains on ten copies of PKU's training text, for all eight epochs.",
            ["Seconds", "Peak MB"],
            [[f"{large[0]:.1f}", f"{large[1]:.0f}"]],
        ),
    ]


def _run_subprocess(name: str) -> list[float]:
    command = [sys.executable, "-m", "benchmarks.training", name]
    completed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return list(map(float, completed.stdout.split()[-3:]))


def _fit_ltp(sentences: Sequence[str]) -> Callable[[str], str]:
    from ltp_extension.perceptron import Algorithm, CWSTrainer

    trainer = CWSTrainer()
    trainer.epoch, trainer.verbose, trainer.algorithm = 10, False, Algorithm("AP")
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "train.txt")
        file.write_text("\n".join(sentences), encoding="utf-8")
        trainer.load_train_data(str(file))
    model = trainer.train()
    return lambda line: " ".join(model.predict(line))


def _measure_training(name: str) -> None:
    splits = load_pku()
    peers = {_CRFSUITE: fit_crfsuite, _LTP: _fit_ltp}
    if name not in peers:
        FACTORIES.get(name, FastCRF)().fit(splits.dev[:20], splits.dev[:2])
    normalized = list(map(normalize_text, splits.whole_train)) if name in peers else []
    start = time.perf_counter()
    if name == _TENFOLD:
        segment: Callable[[str], str] = FastCRF().fit([*splits.whole_train] * 10).delimit
    else:
        segment = peers[name](normalized) if name in peers else fit_on_pku(name).delimit
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    output = [segment(normalize_text(line)) for line in load_raw_lines("pku")]
    score = WordScorer().score(list(map(normalize_text, splits.scored)), output)
    print(seconds, peak, score.metrics["f1"])


if __name__ == "__main__":
    _measure_training(sys.argv[1])
