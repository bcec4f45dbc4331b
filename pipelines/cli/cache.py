"""`segbench cache`: lists or clears the cached models and corpus audits."""

import argparse
from datetime import datetime

from pipelines.messages.terminal import escape_control_characters
from pipelines.runs.cache import get_entries_directory, list_entries
from pipelines.runs.meters import get_directory_megabytes


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments.

    Args:
        parser: The subcommand's parser.
    """
    parser.add_argument("action", nargs="?", choices=("list", "clear"), default="list")


def execute(arguments: argparse.Namespace) -> None:
    """List or delete the cache entries.

    Args:
        arguments: The parsed arguments.
    """
    sizes = {entry: get_directory_megabytes(entry.directory) for entry in list_entries()}
    if arguments.action == "clear":
        removed = [size for entry, size in sizes.items() if entry.try_remove()]
        print(f"removed {len(removed)} of {len(sizes)} entries, {sum(removed):.1f} MB")
        return
    for entry, size in sizes.items():
        modified = datetime.fromtimestamp(entry.directory.stat().st_mtime)
        label = (entry.read_record() or {}).get("label", "unfinished")
        print(f"{modified:%Y-%m-%d %H:%M}  {size:8.1f} MB  {escape_control_characters(label)}")
    print(f"{len(sizes)} entries, {sum(sizes.values()):.1f} MB, in {get_entries_directory()}")
