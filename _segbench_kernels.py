"""Compiles and caches the numba kernels of `segmenters` and `scorers`.

It lies outside both packages because they may not import each other.
"""

import hashlib
import inspect
import logging
import os
import shutil
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from types import FunctionType
from typing import Any, override

import numba
import numpy as np
import platformdirs
from numba.core import event

COMPILE_NOTICE = "Compiling kernels. This takes some seconds, once for each install."

_log = logging.getLogger("segbench.kernels")
_kernel_codes: set[object] = set()


def kernel[Function: Callable[..., Any]](function: Function, *, nogil: bool = True) -> Function:
    """Compile a function that Python calls, and cache its machine code on disk.

    Args:
        function: A function in numba's subset of Python. It runs on one thread.
        nogil: Whether a call releases the GIL.

    Returns:
        A numba dispatcher, which compiles or loads the function at its first call.
    """
    dispatcher = numba.njit(nogil=nogil, error_model="numpy")(function)
    compile_signature = dispatcher.compile
    _kernel_codes.add(function.__code__)

    def compile_with_cache(signature: Any) -> Any:
        directory, signature = _enable_cache(dispatcher), _remove_literals(signature)
        try:
            return compile_signature(signature)
        except EOFError, UnpicklingError:  # A cache file is truncated.
            shutil.rmtree(directory, ignore_errors=True)
            return compile_signature(signature)

    dispatcher.compile = compile_with_cache
    return dispatcher


def inline_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call.

    Args:
        function: A function that allocates no array, so that it needs no reference counting.

    Returns:
        A numba dispatcher whose code is inlined into each caller.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    dispatcher = numba.njit(_nrt=False, forceinline=True, **options)(function)
    compile_signature = dispatcher.compile
    dispatcher.compile = lambda signature: compile_signature(_remove_literals(signature))
    return dispatcher


def initialize_without_blas() -> None:
    """Load numba's registries without SciPy's BLAS, which takes a fifth of a command's start-up.

    No kernel of ours uses it. Call this only in our own processes, before any thread starts.
    """
    if "scipy.linalg" not in sys.modules:
        sys.modules["scipy.linalg"] = None  # type: ignore[assignment]
        try:
            numba.core.registry.cpu_target.target_context.refresh()
        finally:
            del sys.modules["scipy.linalg"]


def _remove_literals(signature: Any) -> Any:
    """numba would compile a function again for each constant that a caller passes to it."""
    return tuple(map(numba.types.unliteral, signature)) if type(signature) is tuple else signature


@cache
def _enable_cache(dispatcher: Any) -> Path:
    """Give a kernel a cache directory that is named after all that it is compiled from."""
    package = Path(inspect.getfile(dispatcher.py_func)).parent
    local = package / "__pycache__" if os.access(package, os.W_OK) else None
    root = numba.config.CACHE_DIR or local or platformdirs.user_cache_dir("segbench")
    directory = Path(root, "kernels", _hash_function(dispatcher.py_func)[:16])
    with numba.core.compiler_lock.global_compiler_lock:
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(directory)
        try:
            dispatcher.enable_caching()
        except RuntimeError:
            pass  # No directory is writable, so each process compiles for itself.
        finally:
            numba.config.CACHE_DIR = previous
    return directory


@cache
def _hash_function(function: FunctionType) -> str:
    """Hash a function's file, and the callees, constants and arrays that numba freezes into it.

    numba itself checks only the file that defines a kernel.
    """
    options = function.__name__, numba.config.BOUNDSCHECK
    digest = hashlib.sha256(_hash_file(inspect.getfile(function)) + repr(options).encode())
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, np.ndarray):
            digest.update(value.tobytes())
        elif isinstance(value, int | float | str | tuple | np.generic):
            digest.update(repr(value).encode())
        elif isinstance(callee := getattr(value, "__wrapped__", None), FunctionType):
            digest.update(_hash_function(callee).encode())
    return digest.hexdigest()


@cache
def _hash_file(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


class _CompileListener(event.Listener):
    """Logs the notice once, when the first of our kernels is missing from the cache."""

    has_logged = False

    @override
    def on_start(self, compilation: Any) -> None:
        if not self.has_logged and compilation.data["dispatcher"].__code__ in _kernel_codes:
            self.has_logged = True
            _log.warning(COMPILE_NOTICE)

    @override
    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileListener())
