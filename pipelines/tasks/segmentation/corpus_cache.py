"""Loads and audits corpora, with caches that the jobs of a sweep share."""

from typing import Any

from pipelines.analysis.audit import audit_corpus
from pipelines.corpora.base import Corpus
from pipelines.corpora.splits import Split, Splits
from pipelines.runs.cache import get_or_compute
from pipelines.runs.provenance import compute_fingerprint, get_versions, hash_files
from pipelines.runs.run_directory import AUDIT, TRAINING_COUNTS

_MAX_CACHED_CORPORA = 2
_lru_cache: dict[str, Splits] = {}


def load_corpus(corpus: Corpus, *, training_only: bool = False) -> Splits:
    """Call `corpus.load(training_only=training_only)` through an in-memory LRU cache."""
    file_hash = hash_files(corpus.list_input_files())
    key = compute_fingerprint(type(corpus), vars(corpus), file_hash, training_only)
    cached = _lru_cache.pop(key, None)
    _lru_cache[key] = cached or corpus.load(training_only=training_only)
    if len(_lru_cache) > _MAX_CACHED_CORPORA:
        del _lru_cache[next(iter(_lru_cache))]
    return _lru_cache[key]


def load_training_corpus(corpus: Corpus, scored_splits: Splits) -> Splits:
    """Load a corpus that is trained on while another is scored.

    Args:
        corpus: The training corpus.
        scored_splits: The scored corpus.

    Returns:
        Splits with nothing held out for scoring, unless the scored text was held out from the
        same training text.
    """
    splits = load_corpus(corpus, training_only=True)
    contains_scored = (
        scored_splits.is_scored_held_out
        and splits.unsplit_train.digest == scored_splits.unsplit_train.digest
    )
    return load_corpus(corpus) if contains_scored else splits


def build_audit_documents(training: Splits, scored: Split, *, use_cache: bool) -> dict[str, Any]:
    """Compute the corpus audit and the training frequencies of the scored in-vocabulary words.

    Args:
        training: The training corpus.
        scored: The scored sentences.
        use_cache: Whether to use the cache on disk.

    Returns:
        The two JSON documents, by their file names in the run directory.
    """

    def compute_documents() -> dict[str, Any]:
        folds = [(fold.whole_train, fold.scored) for fold in training.folds]
        words = filter(training.vocabulary.__contains__, scored.word_counts)
        return {
            AUDIT: audit_corpus(training.whole_train, scored, training.vocabulary, folds),
            TRAINING_COUNTS: {word: training.whole_train.word_counts.get(word) for word in words},
        }

    if not use_cache:
        return compute_documents()
    digests = training.training_digests, scored.digest, get_versions()["source"]
    key = compute_fingerprint("audit", *digests)
    return get_or_compute(key, f"audit of {scored.name}", compute_documents)
