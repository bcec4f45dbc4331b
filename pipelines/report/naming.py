"""Names for rows and sections, and descriptions of a run's data."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from pipelines.messages.terminal import escape_control_characters
from pipelines.runs.naming import (
    SEED_KEYS,
    Choices,
    find_varying_settings,
    format_assignments,
    format_settings,
    strip_common_prefix,
)
from pipelines.runs.run_directory import Run

DATA_PREFIXES = ("corpus.", "train_corpus.")
_READER_KEYS = ("corpus.format", "corpus.encoding")
_TRAINING_PREFIXES = ("train_corpus.", "corpus.train_fraction")
_GOLD_PREFIXES = ("pipeline.gold", "pipeline.key", "pipeline.ref", "pipeline.tags")
_DEFAULT_ASSIGNMENTS = ("train_fraction=1", "=null")
_TASK_NAMES = {
    "segmentation": "Word segmentation",
    "tagging": "Part-of-speech tagging",
    "ner": "Named entity recognition",
    "coref": "Coreference",
    "gap": "Pronoun resolution (GAP)",
    "mt": "Translation",
}


def get_settings(run: Run) -> dict[str, str]:
    """Return the settings of `run` as text, without seeds, file formats or unused training data."""
    is_pretrained = run.status == "finished" and not get_training_corpus(run)
    return {
        key: value
        for key, value in format_settings(run.job.settings).items()
        if key not in SEED_KEYS
        and not key.endswith(_READER_KEYS)
        and not (is_pretrained and key.startswith(_TRAINING_PREFIXES))
    }


def get_seed(run: Run) -> str:
    """Return the seeds of `run` as a sortable key."""
    return str([run.job.settings.get(key) for key in SEED_KEYS])


def name_rows(sections: Sequence[Sequence[Run]]) -> list[list[tuple[str, str]]]:
    """Name rows by the settings that differ.

    A setting that distinguishes rows in one section is named in all, so that a name denotes the
    same system throughout.

    Args:
        sections: One run of each row of each section.

    Returns:
        For each row, its unique name and its name without the data settings.
    """
    all_runs = [run for runs in sections for run in runs]
    parameters = _find_choices_by_system(all_runs, ("segmenter.", "tagger."))
    data = {k: v for runs in sections for k, v in _find_choices(runs, DATA_PREFIXES).items()}
    section_systems = [{run.job.system for run in runs} for runs in sections]
    # Output files of different test sets, such as WMT's, have one prefix for each test set.
    is_disjoint = sum(map(len, section_systems)) == len(parameters)
    names = []
    for runs in sections:
        peers = [r for r in all_runs if r.job.pipeline == runs[0].job.pipeline]
        systems = strip_common_prefix(run.job.system for run in (runs if is_disjoint else peers))
        local = _find_choices_by_system(runs, ("",))
        short_names, segmenters = [], []
        for run in runs:
            system, choices = systems[run.job.system], parameters[run.job.system]
            short_names.append(_name_run(system, run, {**choices, **data, **local[run.job.system]}))
            segmenters.append(_name_run(system, run, choices))
        pairs = list(zip(short_names, map(describe_training, runs), strict=True))
        name_counts = Counter(name for name, _ in set(pairs))
        full_names = [
            f"{name} on {text}" if name_counts[name] > 1 else name for name, text in pairs
        ]
        names.append(list(zip(_number_duplicates(full_names), segmenters, strict=True)))
    return names


def name_sections(runs: Sequence[Run]) -> list[str]:
    """Return a unique title for each section, given `runs`, which has one run of each."""
    base_titles, titles = list(map(_get_base_title, runs)), []
    for title, run in zip(base_titles, runs, strict=True):
        peers = [peer for peer, other in zip(runs, base_titles, strict=True) if other == title]
        choices = _find_choices(peers, (*DATA_PREFIXES, "scorer."))
        choices = choices or _find_choices(peers, _GOLD_PREFIXES)
        titles.append(", ".join([title, *format_assignments(get_settings(run), choices)]))
    return _number_duplicates(list(map(escape_control_characters, titles)))


def name_failed_run(run: Run, runs: Sequence[Run]) -> str:
    """Return a name that distinguishes `run` among `runs`, by seed too."""
    job = run.job
    peers = [
        peer for peer in runs if (peer.job.system, peer.job.dataset) == (job.system, job.dataset)
    ]
    name = _name_run(job.system, run, _find_choices(peers, ("",)))
    if len({str(peer.job.settings.get("seed")) for peer in peers}) > 1:
        name += f" seed={job.settings.get('seed')}"
    return escape_control_characters(f"{name} on {job.dataset}")


def get_task_name(run: Run) -> str:
    """Return the display name of the task of `run`."""
    return _TASK_NAMES.get(run.job.pipeline) or escape_control_characters(run.job.pipeline)


def describe_test_set(run: Run) -> str:
    """Return the data set of `run`, and the split that was scored."""
    split = run.metadata.get("split")
    part = "cross-validated" if run.metadata.get("folds") else split and f"{split} split"
    return escape_control_characters(f"{run.job.dataset} ({part})" if part else run.job.dataset)


def get_training_corpus(run: Run) -> str | None:
    """Return the corpus that `run` trained on; None for a pretrained system."""
    is_trained = any(dataset.role == "train" for dataset in run.datasets)
    return run.metadata.get("train_dataset") if is_trained else None


def is_in_domain(run: Run) -> bool:
    """Return whether `run` trained on the corpus that it was scored on."""
    name = run.job.settings.get("train_corpus.name", run.job.dataset)
    return bool(get_training_corpus(run)) and name == run.job.dataset


def describe_training(run: Run) -> str:
    """Return all training data of `run`; empty if the run only scored a file."""
    metadata = run.metadata
    corpus = get_training_corpus(run)
    node = "train_corpus" if "train_corpus.name" in run.job.settings else "corpus"
    if corpus and (fraction := run.job.settings.get(f"{node}.train_fraction", 1)) != 1:
        corpus = f"{100 * fraction:g}% of {corpus}"
    if corpus and metadata.get("folds") and node == "corpus":
        corpus += f" in {metadata['folds']} folds"
    raw = metadata.get("raw_characters") and "raw text"
    teacher = metadata.get("teacher") and f"teacher {metadata['teacher']}"
    parts = filter(None, [metadata.get("base"), corpus, raw, teacher])
    return escape_control_characters(" + ".join(parts)) or "outside data" * ("track" in metadata)


def _get_base_title(run: Run) -> str:
    qualifiers = [run.job.pipeline] * (run.job.pipeline != "segmentation")
    if run.metadata.get("folds"):
        qualifiers.append("cross-validated")
    elif run.metadata.get("split") == "dev":
        qualifiers.append("dev")
    return run.job.dataset + f" ({', '.join(qualifiers)})" * bool(qualifiers)


def _name_run(system: str, run: Run, choices: Choices) -> str:
    assignments = format_assignments(get_settings(run), choices)
    parts = [part for part in assignments if not part.endswith(_DEFAULT_ASSIGNMENTS)]
    return escape_control_characters(" ".join([system, *parts]))


def _find_choices_by_system(runs: Iterable[Run], prefixes: tuple[str, ...]) -> dict[str, Choices]:
    groups = defaultdict(list)
    for run in runs:
        groups[run.job.system].append(run)
    return {system: _find_choices(group, prefixes) for system, group in groups.items()}


def _find_choices(runs: Sequence[Run], prefixes: tuple[str, ...]) -> Choices:
    return find_varying_settings(list(map(get_settings, runs)), prefixes)


def _number_duplicates(names: Sequence[str]) -> list[str]:
    """Number equal names, such as those of one config run on a file that changed."""
    name_counts, used, unique = Counter(names), set(names), []
    for name in names:
        if name_counts[name] > 1:
            candidates = (f"{name} ({number})" for number in range(1, 2 * len(names) + 1))
            name = next(candidate for candidate in candidates if candidate not in used)
            used.add(name)
        unique.append(name)
    return unique
