"""Each segment's counts, with sacrebleu as the oracle."""

import random
import tracemalloc
from itertools import zip_longest

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu import BLEU, CHRF, TER

from scorers import TranslationScorer
from scorers.translation import scorer
from scorers.translation.tokenizing import tokenize_texts

TOKENIZERS = st.sampled_from(["13a", "zh", "char", "intl", "none"])
FRAGMENTS = [
    *"aA15.,-'$ \t\n\u3000\xa0天。１𠮷€—“é٣Σİ\ue000",
    " ",
    "&amp;",
    "&lt;",
    "<skipped>",
    "-\n",
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join).map(str.strip)


def sacrebleus(metric, hypotheses, references):
    return np.array(metric._extract_corpus_statistics(hypotheses, list(zip_longest(*references))))


def columns(score, prefix):
    return score.counts.values[:, [name.startswith(prefix) for name in score.counts.columns]]


@settings(max_examples=200)
@given(st.lists(TEXTS, min_size=1, max_size=8), TOKENIZERS)
def test_chunked_tokenization_equals_line_tokenization(texts, name):
    tokenize = BLEU(tokenize=name).tokenizer
    assert tokenize_texts(texts, name) == [tuple(tokenize(text).split()) for text in texts]


@given(
    st.lists(st.tuples(TEXTS, st.lists(TEXTS.filter(bool), min_size=1, max_size=3)), min_size=1),
    TOKENIZERS,
    st.sampled_from(["exp", "none"]),
    st.booleans(),
    st.integers(1, 6),
)
def test_counts_and_scores_equal_sacrebleus(segments, tokenize, smoothing, lowercase, order):
    hypotheses, references = zip(*segments, strict=True)
    score = TranslationScorer(
        tokenize=tokenize, smoothing=smoothing, lowercase=lowercase, max_order=order
    ).score(references, hypotheses)
    bleu = BLEU(lowercase, tokenize=tokenize, smooth_method=smoothing, max_ngram_order=order)
    actual = {"bleu": score.counts.values[:, : 2 + 2 * order]}
    peers = {"bleu": bleu, "chrf": CHRF()} | ({} if tokenize in ("zh", "char") else {"ter": TER()})
    for name, peer in peers.items():
        found = actual.get(name, columns(score, name))
        assert found.tolist() == sacrebleus(peer, hypotheses, references).tolist()
        expected = peer.corpus_score(hypotheses, list(zip_longest(*references))).score
        assert score.metrics[name] == pytest.approx(expected)


def words(count, first=0):
    return [f"w{number}" for number in range(first, first + count)]


def scrambled(chance, size, vocabulary):
    """A reference, and a copy in which phrases were moved, dropped and put in."""
    reference = chance.choices(words(vocabulary), k=size)
    hypothesis = list(reference)
    for _ in range(chance.randrange(5)):
        start = chance.randrange(len(hypothesis) + 1)
        where = slice(start, start + chance.randint(1, 13))
        phrase, hypothesis[where] = hypothesis[where], []
        phrase = chance.choice([phrase, phrase, [], chance.choices(reference, k=3)])
        index = chance.randrange(len(hypothesis) + 1)
        hypothesis[index:index] = phrase
    return hypothesis, reference


def ter_pairs():
    chance = random.Random(0)
    for _ in range(150):
        yield scrambled(chance, chance.randint(1, 12), chance.choice([2, 4, 12]))
    for size in (40, 70, 150):
        yield scrambled(chance, size, 4 * size)
    for length in (10, 11):  # The longest phrase that moves at once, and one more.
        yield words(12, length) + words(length), words(12 + length)
    for distance in (50, 51):  # The farthest that a word moves, and one more.
        yield [*words(distance, 1), "w0"], words(distance + 1)
    for extra in (23, 24, 25, 26, 60):  # The cheapest path leaves the beam.
        yield words(extra, 500) + words(2) + words(1, 9), words(3) + words(extra, 900)
        yield words(70), words(extra + 30, 500) + words(70) + words(30, 900)
    for short, long in [(1, 49), (1, 51), (2, 100), (2, 103), (3, 400), (7, 360)]:
        pair = chance.choices(words(40), k=short), chance.choices(words(40), k=long)
        yield from (pair, pair[::-1])
    # The trials run out; with one more, a further shift would be found.
    yield "bbabababbabaabaaabbbababaaaaab", "aabbbbbaaaaaaaaaabbaabbbaababa"
    yield chance.choices("ab", k=45), chance.choices("ab", k=45)
    yield from [([], ["a"]), (["a"], []), ([], [])]


def test_ter_equals_sacrebleus_at_every_limit_of_the_search():
    hypotheses, references = (
        [" ".join(pair[annotation]) for pair in ter_pairs()] for annotation in (0, 1)
    )
    found = columns(TranslationScorer().score(references, hypotheses), "ter")
    assert found.tolist() == sacrebleus(TER(), hypotheses, [[r] for r in references]).tolist()


def test_memory_is_linear_in_segment_length():
    reference = "".join(chr(0x4E00 + number % 9973) for number in range(100_000))
    hypothesis = reference[3:9] + reference[:3] + reference[9:-1] + "。"
    tracemalloc.start()
    metrics = TranslationScorer(error_rates=False).score([reference], [hypothesis]).metrics
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (metrics["ter"], metrics["1-gram/matches"]) == (pytest.approx(0.002), 99_999)
    assert peak < 200e6


def test_batch_size_does_not_affect_counts(monkeypatch):
    annotations = [["a b c", "b c"], "今天 b", "d e"], ["b a", "今天", "e d."]
    whole = TranslationScorer().score(*annotations)
    monkeypatch.setattr(scorer, "_BATCH_SIZE", 2)
    batched = TranslationScorer().score(*annotations)
    assert batched.counts.values.tolist() == whole.counts.values.tolist()
    assert batched.signature == whole.signature
