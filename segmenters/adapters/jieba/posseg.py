"""A replacement for `jieba.posseg`: the default tagger's parts of speech, as jieba's flags."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from segmenters.adapters import jieba
from segmenters.adapters.jieba.flags import PADDLE_FLAGS, load_flag_predictor, load_pair_builder
from segmenters.adapters.jieba.outputs import Text
from segmenters.adapters.jieba.tokenizer import Tokenizer


@dataclass(repr=False, unsafe_hash=True, order=True)
class pair:
    """A tagged word. It unpacks as `word, flag`.

    Attributes:
        word: The word.
        flag: Its part of speech.
    """

    word: str
    flag: str

    def __iter__(self) -> Iterator[str]:
        return iter((self.word, self.flag))

    def __str__(self) -> str:
        return f"{self.word}/{self.flag}"

    def __repr__(self) -> str:
        return f"pair({self.word!r}, {self.flag!r})"

    def encode(self, encoding: str) -> bytes:
        """Return `word/flag` in `encoding`."""
        return str(self).encode(encoding)


class POSTokenizer:
    """Tags the words of a tokenizer, whose other methods, such as `add_word`, it also has.

    Args:
        tokenizer: The tokenizer. None creates one, with a dictionary of its own.
    """

    def __init__(self, tokenizer: Tokenizer | None = None) -> None:
        self.tokenizer = tokenizer or Tokenizer()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "tokenizer":
            raise AttributeError(name)
        return getattr(self.tokenizer, name)

    def initialize(self, dictionary: Path | str | None = None) -> None:
        """Load now what the first cut would. `dictionary` is a path for `set_dictionary`."""
        self.tokenizer.initialize(dictionary)
        self.lcut("")

    def cut(self, sentence: Text, HMM: bool = True, use_paddle: bool = False) -> Iterator[pair]:
        """Iterate over the result of `lcut` for `sentence`, `HMM` and `use_paddle`."""
        return iter(self.lcut(sentence, HMM, use_paddle))

    def lcut(self, sentence: Text, HMM: bool = True, use_paddle: bool = False) -> list[pair]:
        """Segment and tag a text.

        Args:
            sentence: The text.
            HMM: As for `Tokenizer.lcut`.
            use_paddle: Whether to give the flags of paddle mode, after `enable_paddle`.

        Returns:
            The words and the whitespace, with their flags.
        """
        tokens = self.tokenizer.lcut(sentence, HMM=HMM)
        flags = self.predict_flags(tokens)
        if use_paddle and jieba.is_paddle_enabled:
            flags = [PADDLE_FLAGS.get(flag, flag) for flag in flags]
        return load_pair_builder(pair)(tokens, flags)

    def predict_flags(self, tokens: list[str]) -> list[str]:
        """Return the flag of each of `tokens`, which are a result of `Tokenizer.lcut`."""
        flags = load_flag_predictor()("".join(tokens), list(tokens))
        if user_flags := self.tokenizer.user_word_tag_tab:
            return list(map(user_flags.get, tokens, flags, strict=True))
        return flags


dt = POSTokenizer(jieba.dt)

cut = dt.cut
initialize = dt.initialize
lcut = dt.lcut
