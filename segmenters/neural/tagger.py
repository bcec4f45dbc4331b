"""Runs a network on a device, from embedding ids to tag scores."""

from pathlib import Path

import numpy as np
import safetensors
import safetensors.torch
import torch

from segmenters.errors import SegmenterError, require
from segmenters.kernels.code_points import Constraints
from segmenters.kernels.viterbi import TAGS, Scores
from segmenters.neural.devices import select_device, select_dtype
from segmenters.neural.symbols import Ids
from segmenters.neural.windows import DECODING_BATCH_TOKENS, LENGTH_MULTIPLE, Windows


class Tagger:
    """A network with its device and precision.

    Args:
        network: Maps ids (windows, length, ...) and standard ids (windows,) to hidden states. Its
            linear layer `head` maps those to tag scores.
        window: The maximum number of characters per input.
        device: A `device` parameter.
        precision: A `precision` parameter.
    """

    def __init__(self, network: torch.nn.Module, window: int, device: str, precision: str) -> None:
        self.device, self.window = select_device(device), window
        self.network = network.to(self.device)
        # Under autocast, cuDNN runs an LSTM in float16 whichever type is requested.
        is_recurrent = any(isinstance(module, torch.nn.LSTM) for module in network.modules())
        if precision == "auto" and is_recurrent and self.device.type == "cuda":
            precision = "float32"
        self.dtype = select_dtype(precision, self.device)

    def enable_autocast(self) -> torch.autocast:
        """Return the context in which float32 weights are multiplied at the selected precision."""
        return torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16)

    def freeze_weights(self) -> None:
        """End training, and convert the weights to the selected precision once."""
        self.network.eval().requires_grad_(False)
        for name, parameter in self.network.named_parameters():
            parameter.grad = None
            dtype = torch.float32 if name.startswith("head.") else self.dtype
            parameter.data = parameter.data.to(dtype)
        self.network.to(self.device)  # Repacks an LSTM's weights into one cuDNN buffer.

    def copy_to_device(self, *arrays: np.ndarray) -> list[torch.Tensor]:
        """Return `arrays` as tensors on the device."""
        return [torch.from_numpy(array).to(self.device) for array in arrays]

    def compute_logits(self, hidden: torch.Tensor) -> torch.Tensor:
        """Map the hidden states `hidden` to tag scores, in float32 to avoid ties."""
        with torch.autocast(self.device.type, enabled=False):
            return self.network.head(hidden.float())

    @torch.no_grad()
    def compute_scores(self, ids: Ids, constraints: Constraints, standard_id: int) -> Scores:
        """Score a text of any length.

        Args:
            ids: The ids of the text, (n, ...).
            constraints: Its constraints, (n,).
            standard_id: The index of the segmentation standard.

        Returns:
            BMES logits, (n, 4). Viterbi decoding is invariant to the softmax, so it is omitted.
        """
        windows = Windows.from_constraints(constraints, self.window, overlap=True)
        scores = np.zeros((len(constraints), len(TAGS)), np.float32)
        batch_tokens = DECODING_BATCH_TOKENS[self.device.type]
        for batch, length in windows.group_by_length(batch_tokens, LENGTH_MULTIPLE):
            inputs, is_output, positions = windows.gather_inputs(batch, length, ids)
            hidden = self.network(*self.copy_to_device(inputs, np.full(len(batch), standard_id)))
            scores[positions] = self.compute_logits(hidden).cpu().numpy()[is_output]
        return scores

    def write_weights(self, path: Path) -> None:
        """Save the weights to the safetensors file `path`."""
        weights = {name: value.cpu().clone() for name, value in self.network.state_dict().items()}
        path.write_bytes(safetensors.torch.save(weights))

    def read_weights(self, path: Path) -> None:
        """Load the weights that `write_weights` saved.

        Args:
            path: The safetensors file.

        Raises:
            SegmenterError: The file is missing, corrupt or from another network.
        """
        try:
            self.network.load_state_dict(safetensors.torch.load_file(path))
        except (OSError, RuntimeError, safetensors.SafetensorError) as error:
            cause = " ".join(str(error).split())[:200]
            raise SegmenterError(f"{path.name} is missing or corrupt ({cause})") from error
        is_finite = all(value.sum().isfinite() for value in self.network.parameters())
        require(is_finite, f"{path.name} contains NaN or infinity")
