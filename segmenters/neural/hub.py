"""Loads Hugging Face checkpoints from a directory, the local cache or the hub."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers

from segmenters.errors import SegmenterError, require

MODEL_OPTIONS = {"trust_remote_code": False, "attn_implementation": "eager", "dtype": torch.float32}
"""Every architecture has eager attention, which on a CPU trains short windows fastest. Naming it
also overrides a config that requests an attention kernel from the hub."""


def load_checkpoint(
    name: str, parameter: str, model_class: Any, configure: Callable[[Any], object]
) -> tuple[Any, Any]:
    """Load a model and its tokenizer without running code from the checkpoint.

    Args:
        name: A directory, or a name on the hub, which is contacted only if the cache lacks a file.
        parameter: The parameter that holds `name`, for error messages.
        model_class: An auto class of transformers, such as `AutoModel`.
        configure: Validates or modifies the model's config before the weights are read.

    Returns:
        The model in float32, and the tokenizer.

    Raises:
        SegmenterError: The checkpoint is unavailable, incomplete or rejected by `configure`.
    """

    def load_source(source: str | Path) -> tuple[Any, Any]:
        config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
        configure(config)
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        # transformers substitutes an empty tokenizer and random weights for missing ones.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise FileNotFoundError("the tokenizer files are missing")
        model, info = model_class.from_pretrained(
            source, config=config, output_loading_info=True, **MODEL_OPTIONS
        )
        missing = sorted(key for key in info["missing_keys"] if "pooler." not in key)
        require(not missing, f"{name} lacks weights, such as {', '.join(missing[:2])}")
        return model, tokenizer

    # Otherwise transformers asks an external service to convert a checkpoint without safetensors.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "true"
    with silence_transformers():
        try:
            if (directory := Path(name).expanduser()).is_dir():
                return load_source(directory)
            # Given a name, the client contacts the hub even with local_files_only.
            cached_config = huggingface_hub.try_to_load_from_cache(name, "config.json")
            if isinstance(cached_config, str):
                with suppress(OSError):
                    return load_source(Path(cached_config).parent)
            return load_source(name)
        except SegmenterError:
            raise
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise SegmenterError(
                f"cannot load {parameter}={name}: expected a directory with a model and its "
                f"tokenizer, or the name of a reachable model on the Hugging Face hub ({cause})"
            ) from error


@contextmanager
def silence_transformers() -> Iterator[None]:
    """Suppress warnings about unused weights, and progress bars unless stderr is a terminal."""
    logging = transformers.logging
    verbosity, had_progress_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not sys.stderr.isatty():
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_progress_bars:
            logging.enable_progress_bar()
