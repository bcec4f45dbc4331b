"""Groups runs into sections by gold and scorer, and into rows by parameters and training data."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from pipelines.messages.errors import InputError
from pipelines.messages.terminal import escape_control_characters
from pipelines.report import naming
from pipelines.report.leaderboard import (
    DEFAULT_OPTIONS,
    VOCABULARY_KEY,
    FailedRun,
    Leaderboard,
    Row,
    Section,
    TableOptions,
)
from pipelines.report.metrics import get_columns, load_metrics, resolve_metrics, select_metrics
from pipelines.report.significance import add_significance
from pipelines.runs.run_directory import Run
from scorers.base import Counts
from scorers.significance import DEFAULT_RESAMPLES

_MAX_FULLY_RESAMPLED_SECTIONS, _MIN_RESAMPLES = 12, 2_000
_UNFINISHED_MESSAGE = "still running, or killed before it could record a status"
_FOLD_SETTINGS = ("corpus.folds", "corpus.split_seed")


def build_leaderboard(runs: Sequence[Run], options: TableOptions = DEFAULT_OPTIONS) -> Leaderboard:
    """Rank and test runs.

    Args:
        runs: Runs in any state. Their order does not affect the result.
        options: Metrics, number format and row labels.

    Raises:
        InputError: `options` names an unknown metric or row, or gives two rows one label.
    """
    runs = sorted(runs, key=lambda run: (run.job.started, run.job.id))
    counts: dict[str, Counts] = {}
    runs_by_test_set, failed = defaultdict(list), []
    for run in runs:
        if run.status != "finished":
            failed.append(run)
            continue
        try:
            run, counts[run.job.id] = load_metrics(run)
            runs_by_test_set[_get_test_set_key(run)].append(run)
        except (InputError, FileNotFoundError) as error:
            failed.append(replace(run, status="failed", error_message=str(error)))

    finished = [run for members in runs_by_test_set.values() for run in members]
    options = options._replace(metrics=resolve_metrics(options.metrics, finished))
    groups = [_group_seeds(members, counts) for members in runs_by_test_set.values()]
    sections = build_sections(sorted(groups, key=lambda rows: _get_sort_key(rows[0][0])), options)
    resample_count = (
        DEFAULT_RESAMPLES if len(groups) <= _MAX_FULLY_RESAMPLED_SECTIONS else _MIN_RESAMPLES
    )
    failed_runs = (
        FailedRun(
            naming.name_failed_run(run, runs), run.status, run.error_message or _UNFINISHED_MESSAGE
        )
        for run in failed
    )
    return Leaderboard(
        tuple(add_significance(section, counts, resample_count) for section in sections),
        tuple(sorted(failed_runs)),
    )


def build_sections(
    groups: Sequence[Sequence[tuple[Run, ...]]], options: TableOptions = DEFAULT_OPTIONS
) -> list[Section]:
    """Name and rank sections, without resampling.

    Args:
        groups: For each section, the runs of each row.
        options: Metrics, number format and row labels.
    """
    first_runs = [[seeds[0] for seeds in group] for group in groups]
    names = naming.name_rows(first_runs)
    labels = _validate_labels(options.labels, [[name for name, _ in rows] for rows in names])
    titles = naming.name_sections([runs[0] for runs in first_runs])
    sections = []
    for title, row_names, group in zip(titles, names, groups, strict=True):
        rows = tuple(
            Row(
                labels.get(name, name),
                runs,
                labels.get(segmenter, segmenter),
                _get_system_key(runs[0]),
            )
            for (name, segmenter), runs in zip(row_names, group, strict=True)
        )
        section = Section(
            title=title, scorer=rows[0].run.build_scorer(), rows=rows, options=options
        )
        sections.append(select_metrics(section))
    return sections


def _validate_labels(
    pairs: Sequence[tuple[str, str]], sections: Sequence[Sequence[str]]
) -> dict[str, str]:
    """Return the labels by row name, given the row names of each section."""
    known = dict.fromkeys(name for names in sections for name in names)
    labels: dict[str, str] = {}
    for name, label in pairs:
        if name not in known:
            raise InputError(f"--label: no row is named {name!r}; the rows are {list(known)}")
        if name in labels or not label.strip():
            raise InputError(f"--label: expected one non-empty label for {name!r}")
        labels[name] = escape_control_characters(label)
    for names in sections:
        owners: dict[str, str] = {}
        for name in names:
            if (other := owners.setdefault(labels.get(name, name), name)) != name:
                raise InputError(f"--label: {other!r} and {name!r} would have the same label")
    return labels


def _get_test_set_key(run: Run) -> tuple[str, ...]:
    """Identify the gold and the scorer. F1 does not depend on the vocabulary."""
    parts = (f"{key}:{value}" for key, value in run.identity.items() if key != VOCABULARY_KEY)
    return run.build_scorer().task, *sorted(parts)


def _get_sort_key(run: Run) -> tuple:
    is_dev = run.metadata.get("split") == "dev"
    return run.job.pipeline, run.job.dataset, is_dev, _get_test_set_key(run)


def _get_system_key(run: Run) -> tuple:
    """Identify a system by its parameters and the digests of its data, however that was named."""
    fold_settings = _FOLD_SETTINGS if run.metadata.get("folds") else ()
    parameters = sorted(
        (key, value)
        for key, value in naming.get_settings(run).items()
        if not key.startswith(naming.DATA_PREFIXES) or key in fold_settings
    )
    # The last data set is the scored one. A dev split before it was used for early stopping.
    digests = [dataset.digest for dataset in run.datasets if dataset.role in ("train", "raw")]
    digests += [dataset.digest for dataset in run.datasets[:-1] if dataset.role == "dev"]
    return run.job.system, tuple(parameters), tuple(digests)


def _group_seeds(runs: Sequence[Run], counts: Mapping[str, Counts]) -> list[tuple[Run, ...]]:
    """Return each row's runs, one for each seed.

    Repeats of a seed count once. A repeat with another result had other inputs or code, and gets
    a separate row.
    """
    systems: dict[tuple, dict[str, dict[bytes, Run]]] = defaultdict(lambda: defaultdict(dict))
    for run in sorted(runs, key=_get_preference):
        seed = naming.get_seed(run)
        columns = get_columns(counts[run.job.id])
        # OOV counts depend on the corpus's vocabulary, even for identical predictions.
        names = sorted(name for name in columns if not name.startswith(VOCABULARY_KEY))
        systems[_get_system_key(run)][seed][b"".join(columns[name].tobytes() for name in names)] = (
            run
        )
    return [
        tuple(sorted(filter(None, row), key=_get_preference, reverse=True))
        for _, seeds in sorted(systems.items())
        for row in zip_longest(*(seeds[seed].values() for seed in sorted(seeds)))
    ]


def _get_preference(run: Run) -> tuple[bool, bool, int]:
    """Among equivalent runs, the one with the greatest value names the row and supplies OOV."""
    has_default_training = "train_corpus.name" not in run.job.settings
    is_same_corpus = run.metadata.get("train_dataset") == run.job.dataset
    return has_default_training, is_same_corpus, run.metadata.get("train_words", 0)
