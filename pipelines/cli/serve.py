"""`segbench serve`: segments, tags and extracts keywords over HTTP."""

import argparse
import json
import logging
import subprocess
import sys
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import segmenters
from pipelines.cli.cut import add_model_options, load_model
from pipelines.cli.tag import load_tagger
from pipelines.messages.errors import InputError
from segmenters.errors import require_choice
from segmenters.inference.threads import MAX_JOBS

if TYPE_CHECKING:
    from fastapi import FastAPI

    from pipelines.server.endpoints import Endpoint

_ENDPOINTS = ("segment", "tag", "keywords")
_MAX_PORT = 65535


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the options of the command to `parser`."""
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to bind; default: %(default)s")
    add("--port", type=int, default=8000, metavar="N", help="0: a free one; default: %(default)s")
    add("--endpoints", default=",".join(_ENDPOINTS), metavar="NAMES", help="default: %(default)s")
    add("--max-body-bytes", type=int, default=1 << 20, metavar="N", help="default: %(default)s")
    add("--jobs", type=int, default=1, metavar="N", help="threads for the models; default: 1")
    add("--keyword-extractor", metavar="DIR", help="a saved KeywordExtractor for /keywords")
    add_model_options(parser, "a segmenter's or a tagger's directory")


def execute(arguments: argparse.Namespace) -> None:
    """Serve until SIGTERM or SIGINT, as the parsed `arguments` specify."""
    arguments.endpoints = arguments.endpoints.lower().replace(",", " ").replace("/", " ").split()
    for name in arguments.endpoints or [""]:
        require_choice("a name in --endpoints", name, _ENDPOINTS)
    if not 0 <= arguments.port <= _MAX_PORT:
        raise InputError(f"--port must be from 0 to {_MAX_PORT}, got {arguments.port}")
    if not 1 <= arguments.jobs <= MAX_JOBS:
        raise InputError(f"--jobs must be from 1 to {MAX_JOBS}, got {arguments.jobs}")
    if arguments.max_body_bytes < 1:
        raise InputError(f"--max-body-bytes must be at least 1, got {arguments.max_body_bytes}")
    if arguments.keyword_extractor and "keywords" not in arguments.endpoints:
        raise InputError("--keyword-extractor needs keywords in --endpoints")

    from pipelines.server.listener import run_server

    run_server(partial(_create_application, arguments), arguments.host, arguments.port)


def _create_application(arguments: argparse.Namespace) -> FastAPI:
    from pipelines.server.application import create_application

    _fill_caches_in_subprocess(arguments)
    return create_application(_load_endpoints(arguments), arguments.max_body_bytes, arguments.jobs)


def _fill_caches_in_subprocess(arguments: argparse.Namespace) -> None:
    """A process that has trained a model or compiled kernels retains about 150 MB more."""
    options = vars(arguments).copy()
    if arguments.user_dictionary and not Path(arguments.user_dictionary).is_file():
        options["user_dictionary"] = None  # A pipe can be read only once.
    subprocess.run([sys.executable, "-P", "-m", __name__], input=json.dumps(options).encode())


def _fill_caches() -> None:
    """The server repeats each step, so it reports the warnings and errors."""
    logging.getLogger("segmenters").setLevel(logging.CRITICAL)
    with suppress(Exception, KeyboardInterrupt):
        for endpoint in _load_endpoints(argparse.Namespace(**json.load(sys.stdin))):
            endpoint.warm_up()


def _load_endpoints(arguments: argparse.Namespace) -> list[Endpoint[Any]]:
    """All endpoints share one segmenter, unless a saved keyword extractor has its own."""
    from _segbench_kernels import initialize_without_blas
    from pipelines.server import endpoints

    initialize_without_blas()
    names, directory = arguments.endpoints, arguments.keyword_extractor
    extractor = segmenters.KeywordExtractor.load(directory) if directory else None
    tagger = load_tagger(arguments) if "tag" in names else None
    get_model = cache(lambda: tagger.segmenter if tagger else load_model(arguments))
    loaded: list[Endpoint[Any]] = [endpoints.build_tag_endpoint(tagger)] if tagger else []
    if "segment" in names:
        loaded.insert(0, endpoints.build_segment_endpoint(get_model()))
    if "keywords" in names:
        extractor = extractor or segmenters.KeywordExtractor(segmenter=get_model())
        loaded.append(endpoints.build_keywords_endpoint(extractor))
    return loaded


if __name__ == "__main__":
    _fill_caches()
