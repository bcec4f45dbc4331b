"""The augmentation of `general`: which tokens are replaced, and by what."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from segmenters.pretrained.names import NameGenerator
from segmenters.pretrained.sources import Sources
from segmenters.training.augmentation import Substitution, Token

# Each pair is a replace_rate and a copy_rate.
_NAME_RATES, _PRONOUN_RATES = (0.5, 0.7), (0.05, 0.6)
_TERM_RATES, _DICTIONARY_RATES = (0.03, 0.02), (0.03, 0.12)
_MIN_CUTWORD_FREQUENCY = 3
_PRONOUNS = ("他", "她", "我", "你")
_CUTWORD_TAGS = {"NN": "n", "VV": "v", "NR": "ns"}
_CANTONESE_COUNT = 100
CANTONESE = {
    ("他", "r"): "佢",
    ("她", "r"): "佢",
    ("他们", "r"): "佢哋",
    ("我们", "r"): "我哋",
    ("你们", "r"): "你哋",
    ("的", "u"): "嘅",
    ("了", "u"): "咗",
    ("在", "p"): "喺",
    ("不", "d"): "唔",
    ("是", "v"): "係",
    ("没有", "v"): "冇",
}
"""Function words of written Cantonese. Each replaces its token about `_CANTONESE_COUNT` times."""
_MIDDLE_DOT_RATE = 0.05
"""In the news a middle dot is mostly inside a name, but elsewhere it separates list items."""


def plan_substitutions(sources: Sources, names: NameGenerator) -> dict[Token, list[Substitution]]:
    """Map tokens to their substitutions.

    Args:
        sources: The corpora whose tokens are replaced, and the words that replace them.
        names: The generator of personal names.
    """
    by_tag = _plan_word_substitutions(sources)
    by_tag["nr"] = [Substitution(names.generate_name, *_NAME_RATES)]
    tokens = {*sources.token_counts, *chain.from_iterable(sources.sentences)}
    plan = {(word, tag): by_tag[tag] for word, tag in tokens if len(word) > 1}
    plan |= {
        (word, "r"): [Substitution(names.generate_name, *_PRONOUN_RATES)] for word in _PRONOUNS
    }
    for token, variant in CANTONESE.items():
        rate = min(_CANTONESE_COUNT / sources.token_counts[token], 0.5)
        plan[token] = [*plan.get(token, ()), _build_choice([variant], (rate, 0))]
    return plan | {("、", "w"): [_build_choice(["·"], (_MIDDLE_DOT_RATE, 0))]}


def _plan_word_substitutions(sources: Sources) -> defaultdict[str, list[Substitution]]:
    """For each tag, draw terms and dictionary words that the news lacks."""
    terms = _group_by_tag(sources.terms.items())
    terms["vn"] += terms["v"]
    unseen_words = _group_by_tag(
        (word, _CUTWORD_TAGS[tag])
        for word, frequency, tag in sources.cutword
        if len(word) == 2 and frequency >= _MIN_CUTWORD_FREQUENCY
        if tag in _CUTWORD_TAGS and word not in sources.news_words
    )
    by_tag = defaultdict(list)
    for groups, rates in ((terms, _TERM_RATES), (unseen_words, _DICTIONARY_RATES)):
        for tag, words in groups.items():
            by_tag[tag].append(_build_choice(words, rates))
    return by_tag


def _group_by_tag(tokens: Iterable[Token]) -> defaultdict[str, list[str]]:
    groups = defaultdict(list)
    for word, tag in tokens:
        groups[tag].append(word)
    return groups


def _build_choice(words: Sequence[str], rates: tuple[float, float]) -> Substitution:
    return Substitution(lambda random: random.choice(words), *rates)
