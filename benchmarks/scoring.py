"""The scorers against their peers, and at three sizes through each interface."""

import random
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import scorers
from benchmarks.measure import (
    SEGBENCH,
    Figures,
    format_command_time,
    get_data_directory,
    time_interleaved,
)
from benchmarks.scoring_inputs import TASKS, load_litbank, load_pku, load_wnut17
from pipelines.tasks.scoring.coreference import CoreferencePipeline
from pipelines.tasks.scoring.entities import EntityPipeline

type Work = Callable[[], object]
_PIPELINES = ("ner", "coref", "gap")


def build_tables(quick: bool) -> list[Figures]:
    """With `quick`, fewer rounds and no tenfold inputs."""
    rounds = 1 if quick else 3
    return [
        _time_peers(5 * rounds),
        _time_large_jobs(rounds),
        _time_by_size((0, 1) if quick else (0, 1, 10)),
    ]


def _time_peers(rounds: int) -> Figures:
    from nervaluate import Evaluator
    from scorch import scores
    from seqeval.metrics import classification_report
    from seqeval.scheme import IOB2

    data = get_data_directory()
    gold, tags = load_wnut17(data)
    keys, responses = load_litbank(data)
    sets = [[list(map(set, annotation[name])) for annotation in (keys, responses)] for name in keys]
    functions = scores.muc, scores.b_cubed, scores.ceaf_m, scores.ceaf_e, scores.blanc
    types = sorted({tag[2:] for sentence in gold for tag in sentence} - {""})
    comparisons: list[tuple[str, str, Work, Work]] = [
        (
            "NER, strict, WNUT17",
            "seqeval",
            lambda: scorers.EntityScorer().score(gold, tags),
            lambda: classification_report(gold, tags, mode="strict", scheme=IOB2, zero_division=0),
        ),
        (
            "NER, lenient, WNUT17",
            "seqeval",
            lambda: scorers.EntityScorer(mode="lenient").score(gold, tags),
            lambda: classification_report(gold, tags, zero_division=0),
        ),
        (
            "NER with the SemEval scores, WNUT17",
            "nervaluate",
            lambda: scorers.EntityScorer(mode="lenient").score(gold, tags),
            lambda: Evaluator(gold, tags, types, loader="list").evaluate(),
        ),
        (
            "Coreference, LitBank",
            "scorch",
            lambda: scorers.CoreferenceScorer().score(keys, responses),
            lambda: [function(*document) for document in sets for function in functions],
        ),
    ]
    rows = []
    for job, peer, candidate, baseline in comparisons:
        best = time_interleaved({"ours": candidate, "theirs": baseline}, rounds)
        times = [f"{1000 * seconds:.1f}" for seconds in best.values()]
        rows.append([job, peer, *times, f"{best['theirs'] / best['ours']:.1f}×"])
    return Figures(
        "Scorers against their peers",
        f"Each time is the best of {rounds} rounds on lists in memory. For NER, segbench makes its "
        "full report with the error analysis, and seqeval its `classification_report`. For "
        "coreference, segbench computes all its metrics, and scorch computes MUC, B-cubed, CEAF-m, "
        "CEAF-e and BLANC on each document.",
        ["Job", "Peer", "segbench (ms)", "Peer (ms)", "Speed-up"],
        rows,
    )


def _time_large_jobs(rounds: int) -> Figures:
    mentions = list(range(50_000))
    shuffled = random.Random(0).sample(mentions, len(mentions))

    def coreference(size: int) -> Work:
        annotations = [
            [[annotation[index : index + size] for index in range(0, len(annotation), size)]]
            for annotation in (mentions, shuffled)
        ]
        return lambda: scorers.CoreferenceScorer().score(*annotations)

    words = scorers.WordScorer()
    gold, predicted = load_pku(get_data_directory())
    first, second = (words.score(gold, annotation).counts for annotation in (predicted, gold))
    cluener = str(get_data_directory() / "ner/cluener/test.json")
    key, response = (
        str(get_data_directory() / f"coref/gum/{n}.conllu") for n in ("key", "response")
    )
    offsets = EntityPipeline(gold=cluener, predicted=cluener)
    corefud = CoreferencePipeline(gold=key, predicted=response)
    by_head = scorers.CoreferenceScorer(match="head")
    jobs: dict[str, Work] = {
        "One document of 50,000 mentions, in clusters of 2": coreference(2),
        "One document of 50,000 mentions, in clusters of 20": coreference(20),
        "Intervals from 10,000 resamples of PKU": lambda: scorers.intervals(words, first),
        "A paired test with its interval on PKU": lambda: scorers.paired_test(words, first, second),
        "Reading and scoring CLUENER's offsets": lambda: offsets.score(scorers.EntityScorer()),
        "Reading eight GUM documents, and matching by head": lambda: corefud.score(by_head),
    }
    return Figures(
        "Costly scoring jobs",
        f"Each time is the best of {rounds} rounds in Python. In the document of 50,000 mentions "
        "the predicted clusters are random, which is the hardest case for CEAF.",
        ["Job", "Seconds"],
        [[job, f"{seconds:.2f}"] for job, seconds in time_interleaved(jobs, rounds).items()],
    )


def _time_pipeline(task: str, files: list[str], directory: Path) -> str:
    if task not in _PIPELINES:
        return "–"
    annotations = (
        f"pipeline.gold={directory / files[0]}",
        f"pipeline.predicted={directory / files[1]}",
    )
    command = [SEGBENCH, "run", f"pipeline={task}", *annotations]
    return format_command_time(command, directory)


def _time_by_size(scales: tuple[int, ...]) -> Figures:
    rows = []
    for task, prepare in TASKS.items():
        for scale in scales:
            with TemporaryDirectory() as name:
                directory = Path(name)
                size, work, arguments = prepare(get_data_directory(), scale, directory)
                in_python = time_interleaved({task: work}, 1 if scale == 10 else 2)[task]
                command = format_command_time([SEGBENCH, "score", task, *arguments], directory)
                pipeline = _time_pipeline(task, arguments[-2:], directory)
            rows.append([task, size, f"{1000 * in_python:.1f}", command, pipeline])
    return Figures(
        "Scorers by size of input",
        "The inputs are one item, the usual test set (PKU, WNUT17, LitBank, GAP, and the ratings "
        "of WMT22 zh-en), and ten copies of that set. Python scores lists in memory. `segbench "
        "score` also starts up and reads the files, and `segbench run` adds intervals, a run "
        "directory and MLflow. Both commands are timed in seconds, with peak MB in brackets.",
        ["Task", "Input", "Python (ms)", "`segbench score`", "`segbench run`"],
        rows,
    )
