"""Converts entity lists to spans: offsets are validated, and mentions without them are located."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral

from scorers.entities.inputs import Entities
from scorers.errors import Role, ScoreError
from scorers.spans.labelled import LabelledSpans
from scorers.spans.text import LETTER, UNDERSCORE, IndexedText, remove_separators

_FIRST_UNSPACED_SCRIPT = "\u0e00"


class ListDecoder:
    """Decodes `Entities` into character spans.

    Args:
        annotation: The entity lists.
        text: The text that their offsets refer to.
        role: Whether the annotation is the gold or the prediction.

    Attributes:
        type_names: The entity types that occur.
        padded_count: Number of entities that start or end with whitespace.

    Raises:
        ScoreError: If an entity is malformed or its offsets are invalid.
    """

    def __init__(self, annotation: Entities, text: IndexedText, role: Role) -> None:
        self._sentences, self._sentence_offsets = text.sentences, text.sentence_offsets.tolist()
        self._spans: list[tuple[int, int, str]] = []
        self._mentions: dict[int, list[tuple[str, str]]] = defaultdict(list)
        self.type_names: set[str] = set()
        self.padded_count = 0
        for index, entities in enumerate(annotation.entities):
            for entity_index, entity in enumerate(entities):
                if message := self._add_entity(entity, index):
                    message = f"{role} sentence {index + 1}, entity {entity_index + 1}: {message}"
                    raise ScoreError(message, role=role, item=index, token=entity_index)

    def decode_offsets(self, type_ids: Mapping[str, int]) -> LabelledSpans:
        """Return the entities that have offsets, labelled by `type_ids`."""
        triples = ((start, stop, type_ids[name]) for start, stop, name in self._spans)
        return LabelledSpans.from_triples(triples)

    def locate_mentions(
        self, type_ids: Mapping[str, int], text: IndexedText, gold: LabelledSpans
    ) -> tuple[LabelledSpans, list[tuple[int, str, int]]]:
        """Locate the entities that have no offsets.

        A mention that is listed n times takes n occurrences. Gold spans are preferred, then whole
        words, then occurrences outside longer mentions.

        Args:
            type_ids: Id of each entity type.
            text: The gold text.
            gold: The gold spans.

        Returns:
            The spans, and the sentence index, text and type id of each mention that is absent.
        """
        gold_types = defaultdict(set)
        for start, stop, type_id in gold.iterate_triples() if self._mentions else ():
            gold_types[start, stop].add(type_id)
        triples, absent = [], []
        for index, mentions in self._mentions.items():
            sentence, offset = (text.sentences or ())[index], int(text.sentence_offsets[index])
            searcher, is_covered = _MentionSearcher(sentence), bytearray(len(sentence))
            counts = Counter((mention, type_ids[name]) for mention, name in mentions)
            for mention, type_id in sorted(counts, key=lambda key: -len(key[0])):
                ranked = sorted(
                    (
                        type_id not in (ids := gold_types.get((offset + start, offset + stop), ())),
                        not ids,
                        _is_inside_word(sentence, start) or _is_inside_word(sentence, stop),
                        any(is_covered[start:stop]),
                        start,
                        stop,
                    )
                    for start, stop in searcher.find_occurrences(mention)
                )
                if not ranked:
                    absent.append((index, mention, type_id))
                for repetition in range(counts[mention, type_id] if ranked else 0):
                    *_, start, stop = ranked[repetition % len(ranked)]
                    is_covered[start:stop] = b"\1" * (stop - start)
                    triples.append((offset + start, offset + stop, type_id))
        return LabelledSpans.from_triples(triples), absent

    def _add_entity(self, entity: object, index: int) -> str | None:
        """Store a valid entity of the sentence at `index`, or return an error message."""
        sentence = None if self._sentences is None else self._sentences[index]
        match entity:
            case (str(mention), str(name)) if name.strip():
                if sentence is None:
                    return "an entity without offsets needs the text of its sentence"
                self._mentions[index].append((mention.strip(), name.strip()))
            case (int() | Integral(), int() | Integral(), str(name), *mentions) if name.strip():
                assert isinstance(entity, Sequence)
                start, stop, offset = entity[0], entity[1], self._sentence_offsets[index]
                if not 0 <= start < stop < self._sentence_offsets[index + 1] - offset:
                    length = "" if sentence is None else f" of its {len(sentence)} characters"
                    return f"{start} to {stop} is not a span{length}"
                if sentence is not None:
                    actual = sentence[start:stop]
                    if actual.isspace():
                        return f"the offsets {start} to {stop} give only whitespace"
                    for expected in map(str, mentions):
                        if not is_same_mention(expected, actual):
                            return (
                                f"the offsets {start} to {stop} give {actual[:40]!r}, not "
                                f"{expected[:40]!r}; check them and their unit, or omit them"
                            )
                    self.padded_count += actual != actual.strip()
                self._spans.append((offset + start, offset + stop, name.strip()))
            case _:
                return "expected (start, stop, type), (start, stop, type, text) or (text, type)"
        self.type_names.add(name.strip())
        return None


def is_same_mention(first: str, second: str) -> bool:
    """Return whether `first` and `second` are equal, ignoring whitespace and letter case."""
    return first == second or remove_separators(first).lower() == remove_separators(second).lower()


class _MentionSearcher:
    """Searches a sentence ignoring whitespace, and also underscores if that finds nothing."""

    def __init__(self, sentence: str) -> None:
        self._sentence = sentence
        self._cache: dict[int, tuple[str, list[int]]] = {}

    def find_occurrences(self, mention: str) -> list[tuple[int, int]]:
        return list(self._find_all(mention, UNDERSCORE)) or list(self._find_all(mention, LETTER))

    def _find_all(self, mention: str, min_class: int) -> Iterator[tuple[int, int]]:
        if min_class not in self._cache:
            alphabet = set(text := remove_separators(self._sentence, min_class))
            offsets = [offset for offset, char in enumerate(self._sentence) if char in alphabet]
            self._cache[min_class] = text, offsets
        text, offsets = self._cache[min_class]
        mention, start = remove_separators(mention, min_class), -1
        while mention and (start := text.find(mention, start + 1)) >= 0:
            yield offsets[start], offsets[start + len(mention) - 1] + 1


def _is_inside_word(sentence: str, offset: int) -> bool:
    pair = sentence[max(offset - 1, 0) : offset + 1]
    return len(pair) == 2 and pair.isalnum() and max(pair) < _FIRST_UNSPACED_SCRIPT
