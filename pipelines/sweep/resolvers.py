"""The OmegaConf resolvers that segbench's configs use."""

import logging
import operator
from functools import cache, partial
from importlib.util import find_spec

from omegaconf import OmegaConf

log = logging.getLogger(__name__)


def register_resolvers() -> None:
    """Register `${segbench.installed:NAME,...}` and `${segbench.add:A,B}` in this process."""
    register = partial(OmegaConf.register_resolver, replace=True, annotation_validation="off")
    register("segbench.installed", _join_installed_packages)
    register("segbench.add", operator.add)


@cache
def _join_installed_packages(*packages: str) -> str:
    """Return a choice sweep over the importable packages."""
    if missing := [name for name in packages if not find_spec(name)]:
        log.info("not installed, so not in the sweep: %s", ", ".join(missing))
    return ",".join(name for name in packages if name not in missing)
