"""Selects the device and the floating-point type."""

import os
import re

import torch

from segmenters.errors import require

_ISA_WITHOUT_BFLOAT16 = re.compile(r"SSE41|AVX|AVX2.*|AVX512_CORE(_VNNI)?", re.IGNORECASE)


def select_device(name: str) -> torch.device:
    """Resolve a `device` parameter.

    Args:
        name: `cpu`, `cuda`, `cuda:N`, or `auto` for CUDA if it is available.

    Raises:
        SegmenterError: The GPU does not exist.
    """
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    require(
        device.type == "cpu" or (device.index or 0) < torch.cuda.device_count(),
        f"device is {name!r}, but PyTorch finds no such GPU; set device=auto or device=cpu",
    )
    return device


def select_dtype(precision: str, device: torch.device) -> torch.dtype:
    """Resolve a `precision` parameter. Emulated bfloat16 is never selected: it is slower.

    Args:
        precision: `float32`, `bfloat16` or `auto`.
        device: The device that runs the network.
    """
    if device.type == "cuda":
        has_bfloat16 = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        # These variables restrict oneDNN, which then cannot build a bfloat16 LSTM.
        max_isa = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA", "")
        is_restricted = _ISA_WITHOUT_BFLOAT16.fullmatch(max_isa)
        has_bfloat16 = not is_restricted and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if has_bfloat16 and precision != "float32" else torch.float32
