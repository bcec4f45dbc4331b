"""The `segbench` command.

Our packages have everyday names. A user's own `pipelines.py` on PYTHONPATH would be imported in
their place, so the command starts outside them.
"""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

_HOME = Path(__file__).parent


def main() -> int:
    if not all(map(_is_ours, ("pipelines", "scorers", "segmenters"))):
        sys.path.insert(0, str(_HOME))
        # A sweep's workers are new processes.
        directories = str(_HOME), os.environ.get("PYTHONPATH")
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, directories))
    from pipelines.cli.main import main as run

    return run()


def _is_ours(package: str) -> bool:
    spec = find_spec(package)
    return spec is not None and spec.origin == str(_HOME / package / "__init__.py")
