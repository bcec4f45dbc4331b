"""`segbench score`: scores files that any tool wrote."""

import argparse
import gc
import importlib
from typing import Any

# Each task is a module of this package with `configure(parser)` and `execute(arguments)`.
TASKS = {
    "words": "word-level precision, recall and F1",
    "pos": "joint F1 of words and part-of-speech tags, and tag accuracy",
    "ner": "entity-level precision, recall and F1",
    "coref": "coreference scores",
    "gap": "GAP's F1 by gender, and the bias ratio",
    "mt": "BLEU, chrF, TER, WER and CER",
    "human": "rank systems by human ratings, and correlate metrics with them",
}


class _TaskParser(argparse.ArgumentParser):
    """Imports its task only when it is chosen, to keep startup fast."""

    def parse_known_args(self, *args: Any, **kwargs: Any) -> Any:
        task = importlib.import_module(f"{__name__}.{self.get_default('task')}")
        self.set_defaults(run=task.execute)
        task.configure(self)
        return super().parse_known_args(*args, **kwargs)


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    tasks = parser.add_subparsers(required=True, metavar="TASK", parser_class=_TaskParser)
    for name, summary in TASKS.items():
        tasks.add_parser(name, help=summary, description=summary).set_defaults(task=name)


def execute(arguments: argparse.Namespace) -> None:
    """Run the command with the parsed `arguments`."""
    # Scoring allocates many objects and few cycles. Garbage collection, during the run and at
    # exit, would take a third of a translation's time.
    gc.disable()
    try:
        arguments.run(arguments)
    finally:
        gc.freeze()
        gc.enable()
