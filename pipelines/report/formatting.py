"""Formats metric names and numbers, identically in every output."""

import math
from collections.abc import Iterable

from pipelines.messages.terminal import escape_control_characters
from pipelines.report import naming
from pipelines.report.leaderboard import COSTS, Difference, Section
from pipelines.report.metrics import is_score
from scorers.significance import Interval

MISSING, LOWER_IS_BETTER = "-", "↓"
_LABELS = {
    "precision": "P",
    "recall": "R",
    "oov_recall": "OOV R",
    "iv_recall": "IV R",
    "train_seconds": "Train s",
    "chars_per_second": "Chars/s",
    "peak_memory_mb": "Peak MB",
    "train_memory_mb": "Train MB",
    "model_mb": "Model MB",
}
_ACRONYMS = ("f1", "bleu", "ter", "wer", "cer", "muc", "lea", "blanc", "oov", "mb")
_SPELLINGS = {
    "conll": "CoNLL",
    "chrf": "chrF",
    "b_cubed": "B-cubed",
    "ceaf_e": "CEAF-e",
    "ceaf_m": "CEAF-m",
    "rate": "rate",
    **{word: word.upper() for word in _ACRONYMS},
}
_ITEM_NOUNS = {"coref": "document", "mt": "segment", "gap": "example"}
_MAX_LIST_ITEMS = 4


def get_label(metric: str) -> str:
    """Return the display name of `metric`."""
    parts = escape_control_characters(metric).split("/")
    words = (word for part in parts for word in ([part] if part in _SPELLINGS else part.split("_")))
    label = " ".join(_SPELLINGS.get(word, word[:1].upper() + word[1:]) for word in words)
    return _LABELS.get(metric, label)


def get_column_label(section: Section, metric: str | None = None) -> str:
    """Return the name of `metric` with its unit in `section`. The default is the ranking metric."""
    metric = metric or section.primary
    if metric in section.scorer.lower_is_better:
        return f"{get_label(metric)} % {LOWER_IS_BETTER}"
    return get_label(metric) + " %" * (get_multiplier(section, metric) != 1)


def get_item_noun(section: Section) -> str:
    """Return the name of the unit that `section` resamples."""
    return _ITEM_NOUNS.get(section.scorer.task, "sentence")


def get_multiplier(section: Section, metric: str) -> float:
    """Return the factor from stored to displayed values of `metric` in `section`."""
    is_ratio = is_score(metric, section.scorer) or metric.endswith("_rate")
    if metric in section.scorer.lower_is_better or (section.options.percent and is_ratio):
        return 100 / _get_scale(section, metric)
    return 1


def _get_scale(section: Section, metric: str) -> float:
    """Return the stored value that means 100%. An undeclared score shares the primary's scale."""
    scorer = section.scorer
    is_undeclared = metric not in scorer.headline and is_score(metric, scorer)
    return scorer.scales.get(scorer.primary if is_undeclared else metric, 1)


def format_metric(
    value: float | None, section: Section, metric: str | None = None, sign: str = ""
) -> str:
    """Format a metric's value, or a difference in it.

    Args:
        value: The stored value; None if it is undefined.
        section: Supplies the scorer's scales and the formatting options.
        metric: The metric's name. The default is the ranking metric.
        sign: "+" to show the sign of a positive value too.
    """
    metric = metric or section.primary
    if value is None:
        return MISSING
    if metric in COSTS:
        return _format_cost(value)
    if isinstance(value, int) and not is_score(metric, section.scorer):
        return f"{value:,}"
    multiplier, digits = get_multiplier(section, metric), section.options.digits
    if digits is None:
        digits = 4 if multiplier * _get_scale(section, metric) == 1 else 2
    return f"{value * multiplier:{sign}z.{digits}f}"


def format_interval(
    interval: Interval | None, section: Section, metric: str, separator: str = "–"
) -> str:
    """Format an `interval` of `metric` in `section`, with `separator` between its bounds."""
    return separator.join(format_metric(x, section, metric) for x in interval or ()) or MISSING


def format_p_value(difference: Difference) -> str:
    """Format the p-value of `difference`, as an inequality if resampling cannot resolve it."""
    value = difference.p_value
    if value < 0.01:
        return "p < 0.01"
    if difference.is_upper_bound:
        return f"p ≤ {math.ceil(1000 * value) / 1000:.3f}"
    return f"p = {value:.{3 if value < 0.1 else 2}f}"


def _format_cost(value: float) -> str:
    """Round to about three significant figures."""
    if 0 < value < 0.005:
        return "<0.01"
    if value >= 1e6:
        return _format_cost(value / 1e6) + "M"
    if value >= 1e4:
        return _format_cost(value / 1e3) + "k"
    return f"{value:z.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def format_list(items: Iterable[str], conjunction: str = "and") -> str:
    """Join distinct `items` as "a, b and c", with `conjunction` last. A long list is truncated."""
    names = list(dict.fromkeys(items))
    if len(names) > _MAX_LIST_ITEMS:
        names[_MAX_LIST_ITEMS - 1 :] = [f"{len(names) - _MAX_LIST_ITEMS + 1} others"]
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def format_heading(*sections: Section) -> str:
    """Return the tasks, test sets and training data of `sections`."""
    tasks = format_list(naming.get_task_name(section.run) for section in sections)
    test_sets = format_list(naming.describe_test_set(section.run) for section in sections)
    sources = (naming.describe_training(row.run) for section in sections for row in section.rows)
    training = format_list(filter(None, sources), "or")
    return f"{tasks} on {test_sets}" + f", trained on {training}" * bool(training)
