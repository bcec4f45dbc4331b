"""Scores entity files that a test writes."""

import json

from pipelines.tasks.scoring.entities import EntityPipeline
from scorers import EntityScorer


def score_contents(directory, gold, predicted=None, scheme="auto", **options):
    """Write each annotation to a file, as JSON unless it is a string, and score the files."""
    for role, content in (("gold", gold), ("predicted", predicted)):
        if content is not None:
            text = content if isinstance(content, str) else json.dumps(content)
            (directory / role).write_bytes(text.encode())
            options[role] = str(directory / role)
    return EntityPipeline(**options).score_files(EntityScorer(scheme=scheme)).score


def get_counts(score):
    return tuple(score.metrics[name] for name in ("correct", "gold", "predicted"))


def format_json_lines(*records):
    return "\n".join(map(json.dumps, records))
