"""The runs' notes, each listed once and referenced from the rows that it applies to."""

from collections import defaultdict
from collections.abc import Sequence

from pipelines.messages.terminal import escape_control_characters
from pipelines.report.leaderboard import Row, Section


class Footnotes:
    """The notes of `sections`. Notes that apply to the same rows share a number."""

    def __init__(self, sections: Sequence[Section]) -> None:
        rows_by_note, all_rows = defaultdict(set), set()
        for section in sections:
            for row in section.rows:
                all_rows.add(row_id := (section.title, row.name))
                for note in map(escape_control_characters, row.notes):
                    rows_by_note[note.removesuffix(".") + "."].add(row_id)
        self._notes: dict[frozenset[tuple[str, str]], list[str]] = defaultdict(list)
        for note, row_ids in rows_by_note.items():
            self._notes[frozenset(row_ids)].append(note)
        self._global_notes = self._notes.pop(frozenset(all_rows), [])

    def format_notes(self) -> list[str]:
        """Return one line for each note. A note that applies to every row has no number."""
        numbered = (f"[{n}] {' '.join(note)}" for n, note in enumerate(self._notes.values(), 1))
        return [*(f"Note: {note}" for note in self._global_notes), *numbered]

    def format_title(self, section: Section) -> str:
        """Return the title of `section`, with the numbers of the notes on all its rows."""
        return _append_numbers(section.title, self._find_numbers(section, section.rows))

    def format_name(self, section: Section, row: Row) -> str:
        """Return the name of `row`, with the note numbers that the title of `section` lacks."""
        numbers = self._find_numbers(section, [row]) - self._find_numbers(section, section.rows)
        return _append_numbers(row.name, numbers)

    def _find_numbers(self, section: Section, rows: Sequence[Row]) -> set[int]:
        row_ids = {(section.title, row.name) for row in rows}
        return {number for number, targets in enumerate(self._notes, 1) if row_ids <= targets}


def _append_numbers(text: str, numbers: set[int]) -> str:
    return f"{text} [{','.join(map(str, sorted(numbers)))}]" if numbers else text
