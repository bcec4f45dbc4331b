"""An adapter that exposes another library's function or class as a segmenter."""

import pkgutil
import re
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from segmenters.base import Segmenter
from segmenters.errors import SegmenterError, require
from segmenters.files.characters import HAN
from segmenters.inference.external_words import call_tool, compute_word_ends
from segmenters.kernels.code_points import (
    CodePoints,
    Constraints,
    WordEnds,
    to_code_points,
    to_text,
)
from segmenters.storage.model_directory import SavedModel
from segmenters.training.inputs import Training

# Each is (function, arguments, method, method_arguments). Other arguments could name files.
_TRUSTED_CALLS: tuple[tuple[Any, ...], ...] = (
    ("jieba.cut", {}, None, {}),
    ("jieba.lcut", {}, None, {}),
    ("rjieba.cut", {}, None, {}),
    ("wapic.Segmenter", {}, "segment", {}),
    ("thulac.thulac", {"seg_only": True}, "cut", {"text": True}),
)


@dataclass(kw_only=True, eq=False, repr=False)
class External(Segmenter):
    """Calls an external tool on each line.

    The call is `function(line, **arguments)`, or with `method`,
    `function(**arguments).method(line, **method_arguments)`. It must return the words, or one
    string with whitespace between them. `Segmenter` describes the inherited attributes.

    Attributes:
        function: The dotted path of a function or class, such as `rjieba.cut`.
        arguments: Keyword arguments for `function`.
        method: The method to call on the object that `function` returns, which is created once.
        method_arguments: Keyword arguments for `method`.
        package: The package to install, for the error message if `function` cannot be imported.
        simplify_input: Whether the tool receives traditional characters as simplified ones. The
            output keeps the original characters.
        align: Whether a run scores the tool's own words even if it alters characters. `segment`
            always rejects such output.
    """

    function: str
    arguments: dict[str, Any] | None = None
    method: str | None = None
    method_arguments: dict[str, Any] | None = None
    package: str | None = None
    simplify_input: bool = False
    align: bool = False
    normalize: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            not (self.align and self.has_rules),
            "align=true scores the tool's own words, so it cannot be combined with normalize, "
            "simplify_input, keep_whole or user_dictionary",
        )
        require(self.method or not self.method_arguments, "method_arguments requires method")
        self.resources.append(f"whatever {self.function} uses")

    @property
    def needs_training(self) -> bool:
        return False

    @property
    def has_rules(self) -> bool:
        """Whether any parameter changes the tool's input or output."""
        return bool(
            self.normalize or self.simplify_input or self.keep_whole or self.user_dictionary
        )

    def learn(self, training: Training) -> None:
        self._load_tool()

    def restore(self, saved: SavedModel) -> None:
        call = self.function, self.arguments or {}, self.method, self.method_arguments or {}
        require(
            saved.trusted or call in _TRUSTED_CALLS,
            f"the model would call {self.function} on your text; if you trust it, allow that with "
            "--trust, segmenter.trust=true or load(..., trust=True)",
        )
        self._load_tool()

    def word_ends(self, code_points: CodePoints, constraints: Constraints) -> WordEnds:
        if self.simplify_input:
            code_points = _simplify_han(code_points)
        return compute_word_ends(self._tool, code_points, constraints, name=self.function)

    def segment_verbatim(self, lines: Iterable[str]) -> list[list[str]]:
        """Return the tool's words for `lines`; they may contain spaces or differ from the text."""
        if not self.fitted:
            self.fit()
        return [
            call_tool(self._tool, line, self.function) if line.strip() else [] for line in lines
        ]

    def _load_tool(self) -> None:
        # Tools print while they load, which would corrupt segmented text on standard output.
        with redirect_stdout(sys.stderr):
            tool, arguments = self._import_function(), self.arguments or {}
            if self.method:
                tool, arguments = self._bind_method(tool, self.method), self.method_arguments or {}
        self._tool = partial(tool, **arguments)

    def _import_function(self) -> Any:
        # An attribute takes precedence over a submodule of the same name, as in snownlp.seg.seg.
        parent, _, name = self.function.rpartition(".")
        try:
            if parent and ":" not in self.function:
                function = getattr(pkgutil.resolve_name(parent), name)
            else:
                function = pkgutil.resolve_name(self.function)
        except (ImportError, AttributeError, ValueError) as error:
            has_hint = self.package and isinstance(error, ImportError)
            hint = f"; install it with: pip install {self.package}" if has_hint else ""
            raise SegmenterError(f"cannot import {self.function}: {error}{hint}") from error
        require(callable(function), f"{self.function} is not a function or class")
        return function

    def _bind_method(self, constructor: Any, name: str) -> Any:
        try:
            instance = constructor(**self.arguments or {})
        except (Exception, SystemExit) as error:
            raise SegmenterError(
                f"{self.function} failed with arguments={self.arguments or {}}: {error!r}"
            ) from error
        method = getattr(instance, name, None)
        require(callable(method), f"{self.function} has no method {name!r}")
        return method


@cache
def _load_converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def _simplify_han(code_points: CodePoints) -> CodePoints:
    """Apply OpenCC. The normalization table would also change valid simplified text, as in 显著."""
    converter = _load_converter()
    text = re.sub(f"{HAN}+", lambda match: converter.convert(match[0]), to_text(code_points))
    return to_code_points(text)
