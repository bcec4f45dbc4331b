"""A generator of personal names, from the parts of real ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from segmenters.pretrained.sources import Sources, is_chinese
from segmenters.training.augmentation import splice_words

_FOREIGN_RATE, _TWO_PART_RATE, _SHORT_RATE, _WORD_RATE = 0.35, 0.15, 0.45, 0.2
_TITLE_RATE = 0.08
_TITLE_FORMS = ("小{}", "老{}", *(f"{{}} {title}" for title in "总总工导局处队董哥姐叔姨嫂伯老"))
"""Forms of address with a surname. As in the news, a title after it is a word of its own."""
_MIN_SURNAME_COUNT, _MAX_JIEBA_FREQUENCY = 3, 10
_MIN_FOREIGN_LENGTH, _MAX_FOREIGN_LENGTH = 3, 7


@dataclass(frozen=True)
class NameGenerator:
    """Draws names that are mostly in no dictionary.

    Attributes:
        surnames: One for each person, so that common ones are drawn more often.
        given_names: Given names of two characters.
        word_names: Those that are also dictionary words, such as 平原.
        foreign_names: Transliterated names.
    """

    surnames: Sequence[str]
    given_names: Sequence[str]
    word_names: Sequence[str]
    foreign_names: Sequence[str]

    @classmethod
    def from_sources(cls, sources: Sources) -> NameGenerator:
        """Collect the names in the news and the dictionaries of `sources`."""
        surnames = [surname for surname, _ in sources.full_names]
        common = {name for name, count in Counter(surnames).items() if count >= _MIN_SURNAME_COUNT}
        given_names = [name for _, name in sources.full_names if len(name) == 2]
        # jieba tags many frequent words as names in error.
        rare = [w for w, n, tag in sources.jieba if tag == "nr" and n <= _MAX_JIEBA_FREQUENCY]
        return cls(
            surnames,
            given_names + [word[1:] for word in rare if len(word) == 3 and word[0] in common][::4],
            sorted({entry.word for entry in sources.jieba}.intersection(given_names)),
            _collect_foreign_names(sources),
        )

    def generate_name(self, random: Random) -> str:
        """Draw a Chinese or a transliterated name with `random`."""
        if random.random() < _FOREIGN_RATE:
            part_count = 1 + (random.random() < _TWO_PART_RATE)
            return "·".join(self.generate_foreign_name(random) for _ in range(part_count))
        surname = random.choice(self.surnames)
        if random.random() < _TITLE_RATE:
            return random.choice(_TITLE_FORMS).format(surname)
        if random.random() < _WORD_RATE:
            return surname + random.choice(self.word_names)
        first, second = random.choice(self.given_names)[0], random.choice(self.given_names)[1]
        return surname + first * (random.random() >= _SHORT_RATE) + second

    def generate_foreign_name(self, random: Random) -> str:
        """Draw a transliterated name with `random`."""
        return splice_words(self.foreign_names, random)


def _collect_foreign_names(sources: Sources) -> list[str]:
    """Return those of the news, and cutword's proper nouns that are spelled like them."""

    def has_valid_form(word: str) -> bool:
        return _MIN_FOREIGN_LENGTH <= len(word) <= _MAX_FOREIGN_LENGTH and bool(is_chinese(word))

    chinese = set(map("".join, sources.full_names))
    names = [w for w, tag in sources.token_counts if tag == "nr" and w not in chinese]
    names = [*filter(has_valid_form, names)]
    in_names, in_words = Counter("".join(names)), Counter("".join(sources.news_words))
    typical = {c for c, count in in_names.items() if count >= 4 and count > 0.1 * in_words[c]}
    return names + [
        word
        for word, _, tag in sources.cutword
        if tag == "NR" and word[-1] in typical and has_valid_form(word)
        if sum(character in typical for character in word) >= 0.6 * len(word)
    ]
