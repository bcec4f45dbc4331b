"""The Hydra application behind `segbench run`."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from contextvars import ContextVar
from typing import Any

import hydra
import yaml
from hydra.experimental.callback import Callback
from hydra.utils import UNSAFE_DISABLE_EXECUTION_CHECKS
from omegaconf import DictConfig

from pipelines.config.plan import CONFIG_DIRECTORY
from pipelines.messages.errors import InputError, format_user_error
from pipelines.sweep.arguments import Arguments
from pipelines.sweep.config_errors import CONFIG_ERRORS, format_config_error
from pipelines.sweep.driver import Driver
from pipelines.sweep.resolvers import register_resolvers
from pipelines.sweep.session import Session

_driver: ContextVar[Driver] = ContextVar("driver")
# What conf/config.yaml sets, for a primary config that does not include it.
_STANDALONE_OVERRIDES = (
    f"++hydra.callbacks.segbench._target_={__name__}.DriverCallback",
    "hydra/job_logging=none",
    "hydra/hydra_logging=none",
    "hydra.job.name=segbench",
)


class _CallbackError(BaseException):
    """Wraps an exception in a callback, which Hydra would otherwise reduce to a warning."""


class DriverCallback(Callback):
    """Forwards Hydra's events to the driver. These hooks run only in the driver's process."""

    def on_run_start(self, config: DictConfig, **kwargs: Any) -> None:
        with _propagate_errors():
            _driver.get().start(config, is_sweep=False)

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        with _propagate_errors():
            _driver.get().start(config, is_sweep=True)

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        # Hydra calls this hook in a `finally`, so also after a failed start and after Ctrl-C.
        if sys.exception() is None:
            with _propagate_errors():
                _driver.get().score_best_trial(config)


def run_application(argv: Sequence[str]) -> int:
    """Run one job or a sweep.

    Args:
        argv: The arguments after `segbench run`.

    Returns:
        The exit status: 0, or 128 plus the number of the signal that interrupted the command.

    Raises:
        InputError: The config is invalid, a job failed, or logging to MLflow failed.
    """
    register_resolvers()
    arguments = Arguments.parse([*argv, *_infer_arguments(Arguments.parse(argv))])
    with ExitStack() as cleanup:
        session = Session(cleanup)
        driver = Driver(arguments, session, cleanup)
        _driver.set(driver)
        return session.execute(lambda: _call_hydra(arguments.build_argv(), arguments, driver.task))


def _infer_arguments(arguments: Arguments) -> list[str]:
    """Compose the `hydra` node in advance, and return the arguments that it implies."""
    is_inspection = bool(arguments.action_flags) and not arguments.is_multirun
    may_change_mode = arguments.may_set_mode and not arguments.is_multirun
    if is_inspection or not (arguments.config_flags or may_change_mode):
        return []
    with redirect_stdout(io.StringIO()) as output:
        _call_hydra(arguments.build_query_argv(), arguments, lambda config: None)
    node = yaml.load(output.getvalue(), yaml.CSafeLoader)["hydra"]
    inferred = [] if "segbench" in node["callbacks"] else list(_STANDALONE_OVERRIDES)
    # Hydra reads the mode before composition, and rejects one that a config group sets.
    return inferred + ["--multirun"] * (node["mode"] == "MULTIRUN")


def _call_hydra(argv: list[str], arguments: Arguments, task: Callable[..., Any]) -> None:
    # A path and not pkg://conf, which a conf package in the working directory would shadow.
    # The user's configs may name any class, so no whitelist can list the allowed targets.
    decorate = hydra.main(
        str(CONFIG_DIRECTORY), "config", execution_whitelist=UNSAFE_DISABLE_EXECUTION_CHECKS
    )
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors instead of printing them.
    # Only `hydra.main` can run a sweep, and it reads only sys.argv.
    original_argv, sys.argv = sys.argv, ["segbench run", *argv]
    try:
        decorate(task)()
    except _CallbackError as wrapper:
        if not isinstance(cause := wrapper.args[0], CONFIG_ERRORS):
            raise cause from cause.__cause__
        raise InputError(format_config_error(cause, arguments)) from cause
    except CONFIG_ERRORS as error:
        raise InputError(format_config_error(error, arguments)) from error
    except ValueError as error:  # For example, two of Hydra's flags are incompatible.
        raise InputError(format_user_error(error) or str(error)) from error
    finally:
        sys.argv = original_argv


@contextmanager
def _propagate_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise _CallbackError(error) from None
