"""The two representations of entities: a tag for each token, or a list for each sentence."""

from collections.abc import Collection, Sequence, Sized
from dataclasses import dataclass
from operator import eq

from scorers.errors import ScoreError
from scorers.names import format_count

type Tags = Sequence[Sequence[str]]
type Entity = tuple[int, int, str] | tuple[int, int, str, str] | tuple[str, str]
type Annotation = Tagging | Entities


@dataclass(frozen=True)
class Tagging:
    """Entities as tag sequences.

    Attributes:
        tags: Tags of each sentence, such as `B-PER`.
        tokens: Tokens of each sentence. If gold and prediction both have them, their
            tokenizations may differ.
        languages: Language of each sentence, for per-language scores. Read from the gold only.
        word_ids: For each sentence, the token index of each subword, or None for a special token.
        layers: Further tag sequences for the same tokens, for nested entities.
    """

    tags: Tags
    tokens: Sequence[Sequence[str]] | None = None
    languages: Sequence[str] | None = None
    word_ids: Sequence[Sequence[int | None]] | None = None
    layers: Sequence[Tags] = ()

    def __post_init__(self) -> None:
        _check_sentences(self, "tags", ("tokens", "languages", "word_ids"))
        for rows in [*self.layers, *([] if self.tokens is None else [self.tokens])]:
            if len(rows) != len(self):
                raise ScoreError(f"there are {len(self)} sentences but a layer has {len(rows)}")
            tag_counts, token_counts = list(map(len, self.tags)), list(map(len, rows))
            if tag_counts != token_counts:
                index = list(map(eq, tag_counts, token_counts, strict=True)).index(False)
                tokens = format_count(token_counts[index], "token")
                tags = format_count(tag_counts[index], "tag")
                raise ScoreError(f"sentence {index + 1} has {tokens} and {tags}", item=index)

    def __len__(self) -> int:
        return len(self.tags)


@dataclass(frozen=True)
class Entities:
    """Entities as lists. They may nest and overlap.

    Attributes:
        entities: Entities of each sentence. Each is `(start, stop, type)`, in code points with an
            exclusive `stop`; `(start, stop, type, text)`, whose text is checked against the
            sentence; or `(text, type)`, whose text is searched for in the sentence.
        texts: Text of each sentence. If None, the other annotation supplies it.
        languages: Language of each sentence, for per-language scores. Read from the gold only.
    """

    entities: Sequence[Collection[Entity]]
    texts: Sequence[str] | None = None
    languages: Sequence[str] | None = None

    def __post_init__(self) -> None:
        _check_sentences(self, "entities", ("texts", "languages"))
        if self.texts is not None and not all(isinstance(text, str) for text in self.texts):
            raise ScoreError("each element of texts must be a string")

    def __len__(self) -> int:
        return len(self.entities)


def split_into_tokens(text: str, token_count: int) -> list[str] | None:
    """Split `text` into `token_count` words, or else characters. Return None if neither fits."""
    candidates = text.split(), list(text), list("".join(text.split()))
    return next((tokens for tokens in candidates if len(tokens) == token_count), None)


def _check_sentences(annotation: Annotation, field: str, parallel_fields: Sequence[str]) -> None:
    sentences = getattr(annotation, field)
    row_types = set(map(type, sentences)) if hasattr(sentences, "__len__") else {str}
    if any(issubclass(row_type, str) or not issubclass(row_type, Sized) for row_type in row_types):
        raise ScoreError(f"expected a list of sentences, each a list of {field}")
    for name in parallel_fields:
        if (rows := getattr(annotation, name)) is not None and len(rows) != len(sentences):
            raise ScoreError(f"{len(sentences)} sentences have {field} but {len(rows)} {name}")
