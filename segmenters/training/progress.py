"""The progress bar that trainers share."""

from collections.abc import Iterable
from typing import Any


def show_progress(items: Iterable[Any] | None, label: str, **options: Any) -> Any:
    """Create a progress bar that appears only on a terminal, and only after one second.

    Args:
        items: The iterable to wrap, or None for a bar that the caller updates.
        label: The text before the bar.
        **options: Further arguments of `tqdm`.
    """
    from tqdm import tqdm

    return tqdm(items, desc=label, disable=None, leave=False, delay=1, **options)
