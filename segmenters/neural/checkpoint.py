"""Saves and restores the state of an unfinished training, in one safetensors file."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import safetensors
import safetensors.torch
import torch

from segmenters.errors import SegmenterError, require
from segmenters.storage.atomic import stage_file

CHECKPOINT_FILE = "training.safetensors"
type Tensors = dict[str, torch.Tensor]


@dataclass
class History:
    """The progress of a training.

    Attributes:
        fingerprint: The hash of the parameters and the data.
        step: The number of completed optimizer steps.
        losses: The loss of each step since the last point of `curve`.
        curve: The learning curve.
    """

    fingerprint: str
    step: int = 0
    losses: list[float] = field(default_factory=list)
    curve: list[dict[str, float]] = field(default_factory=list)


@dataclass
class TrainingState:
    """The mutable state of a training.

    Attributes:
        network: The network that is trained.
        optimizers: Its optimizers.
        history: The progress so far.
        best_weights: The weights of the epoch with the highest dev F1.
    """

    network: torch.nn.Module
    optimizers: Sequence[torch.optim.Optimizer]
    history: History
    best_weights: Tensors = field(default_factory=dict)

    def write_checkpoint(self, directory: Path) -> None:
        """Replace the checkpoint in `directory` atomically."""
        groups = {"network": self.network.state_dict(), "best": self.best_weights}
        for optimizer_index, optimizer in enumerate(self.optimizers):
            for parameter_index, moments in optimizer.state_dict()["state"].items():
                groups[f"optimizer/{optimizer_index}/{parameter_index}"] = moments
        tensors = {
            f"{group}/{name}": torch.as_tensor(value).cpu().contiguous()
            for group, members in groups.items()
            for name, value in members.items()
        }
        metadata = {"history": json.dumps(dataclasses.asdict(self.history))}
        directory.mkdir(parents=True, exist_ok=True)
        with stage_file(directory / CHECKPOINT_FILE) as temporary_path:
            safetensors.torch.save_file(tensors, temporary_path, metadata)

    def read_checkpoint(self, directory: Path) -> None:
        """Restore the state from a checkpoint, if there is one.

        Args:
            directory: The checkpoint directory.

        Raises:
            SegmenterError: The checkpoint is corrupt, or has another fingerprint.
        """
        path = directory / CHECKPOINT_FILE
        if not path.exists():
            return
        hint = "delete it to train from scratch"
        groups: dict[str, Tensors] = {}
        try:
            with safetensors.safe_open(path, "pt") as file:
                history = History(**json.loads(file.metadata()["history"]))
                for key in file.keys():  # noqa: SIM118
                    group, _, name = key.rpartition("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise SegmenterError(f"the checkpoint {path} is corrupt; {hint}") from error
        require(
            history.fingerprint == self.history.fingerprint,
            f"the checkpoint {path} was written with other parameters or data; {hint}",
        )
        self.history, self.best_weights = history, groups.get("best", {})
        self.network.load_state_dict(groups["network"])
        for optimizer_index, optimizer in enumerate(self.optimizers):
            prefix = f"optimizer/{optimizer_index}/"
            moments = {
                int(group.removeprefix(prefix)): members | {"step": members["step"].item()}
                for group, members in groups.items()
                if group.startswith(prefix)
            }
            optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
