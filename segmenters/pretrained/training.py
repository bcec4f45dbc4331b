"""Trains `general`. Its constants were chosen on dev data; see `benchmarks/pretrained.py`."""

from itertools import chain
from random import Random
from typing import Any

from segmenters.adaptation.estimators import FastCRF
from segmenters.linear.estimator import DEFAULT_TEMPLATES
from segmenters.pretrained.dictionary import build_dictionary
from segmenters.pretrained.names import NameGenerator
from segmenters.pretrained.sources import Sources
from segmenters.pretrained.substitutions import CANTONESE, plan_substitutions
from segmenters.text.vocabulary import count_words
from segmenters.training.augmentation import augment_sentences
from segmenters.training.fingerprint import Fingerprint
from segmenters.training.preparation import prepare_texts
from segmenters.training.text import TrainingText

_RESOURCES = (
    "the people_daily corpus",
    "segbench's sentences and terms",
    "jieba's words",
    "cutword's words",
    "CC-CEDICT's words",
)
_TEMPLATES = {
    **DEFAULT_TEMPLATES,
    "classes_character": [],
    "dictionary_gap": [],
    "dictionary_grades": [-2, -1, 0, 1],
}
_HYPERPARAMETERS: dict[str, Any] = {"epochs": 6, "min_count": 3, "prune": 0.3}
_SENTENCE_WEIGHT = 2


def train_general(sources: Sources, seed: int = 0) -> FastCRF:
    """Train the pretrained segmenter.

    Args:
        sources: The corpora and dictionaries.
        seed: The seed of augmentation and training.
    """
    names = NameGenerator.from_sources(sources)
    lexicons = [build_dictionary(sources, names)]
    model = FastCRF(lexicons=lexicons, templates=_TEMPLATES, seed=seed, **_HYPERPARAMETERS)
    plan, random = plan_substitutions(sources, names), Random(seed)
    # Our sentences are too few to lose words, so they are only copied.
    copies = {token: [item._replace(replace_rate=0) for item in plan[token]] for token in plan}
    news = TrainingText.of(augment_sentences(sources.news, plan, random))
    lines = augment_sentences(sources.sentences, copies, random)
    model.fit([news, TrainingText.of(lines, weight=_SENTENCE_WEIGHT, source="segbench")])
    corpora = chain(sources.news, sources.sentences)
    original = [" ".join([word for word, _ in sentence]) for sentence in corpora]
    dictionary_words = [*sources.terms, *(entry.word for entry in sources.cutword)]
    model.restrict_vocabulary([*count_words(original), *dictionary_words, *CANTONESE.values()])
    # Leak detection compares test sets with the original text, not with the augmented one.
    texts = prepare_texts(TrainingText.of(original), "sources", model.normalization_table)
    model.fingerprint = Fingerprint.of([text.code_points for text in texts])
    model.resources = list(_RESOURCES)
    return model
