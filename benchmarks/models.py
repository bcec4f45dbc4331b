"""The segmenters and the text that several benchmarks share."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import segmenters
from pipelines.corpora.base import Splits
from pipelines.corpora.sighan import Sighan

FACTORIES: dict[str, Callable[[], Any]] = {
    "fmm": partial(segmenters.MaximumMatching, direction="forward"),
    "bmm": partial(segmenters.MaximumMatching, direction="backward"),
    "bimm": partial(segmenters.MaximumMatching, direction="both"),
    "hmm": segmenters.HMM,
    "dag": segmenters.DAG,
    "fastjieba": segmenters.FastJieba,
    "fastcrf": segmenters.FastCRF,
    "fastcrf, lexicons=[jieba]": partial(segmenters.FastCRF, lexicons=["jieba"]),
    "svm": segmenters.SVM,
    "crf": segmenters.CRF,
}
SENTENCE = "南京市长江大桥今天正式通车了。"


@cache
def load_pku() -> Splits:
    return Sighan(name="pku", provider="pku").load()


def load_raw_lines(corpus: str) -> list[str]:
    """Load the SIGHAN test set of `corpus`, unsegmented."""
    gold = Sighan(name=corpus, provider=corpus).load().scored  # type: ignore[arg-type]
    return [sentence.replace(" ", "") for sentence in gold]


def fit_on_pku(name: str) -> Any:
    """Fit the segmenter `name` on PKU with its defaults, as a pipeline does."""
    model = FACTORIES[name]()
    return (
        model.fit(load_pku().train, load_pku().dev)
        if model.uses_dev
        else model.fit(load_pku().whole_train)
    )


def build_jieba() -> Any:
    """Build jieba's own tokenizer, without its cache file."""
    return segmenters.Jieba(normalize=False).fit().get_tokenizer()


def cut_each(cut: Callable[[str], list[str]], lines: Sequence[str]) -> list[list[str]]:
    """Call `cut` on each of `lines`."""
    return list(map(cut, lines))


def delimit_each(cut: Callable[[str], list[str]], lines: Sequence[str]) -> str:
    """Call `cut` on each of `lines`, and join the words into one text."""
    return "\n".join([" ".join(cut(line)) for line in lines])


def build_window_features(text: str) -> list[list[str]]:
    """Build sklearn-crfsuite's usual ten character n-gram features for `text`."""
    padded = f"^^{text}$$"
    return [
        f"a{a} b{b} c{c} d{d} e{e} f{a}{b} g{b}{c} h{c}{d} i{d}{e} j{b}{d}".split()
        for a, b, c, d, e in zip(*(padded[start:] for start in range(5)), strict=False)
    ]


def fit_crfsuite(sentences: Sequence[str]) -> Callable[[str], str]:
    """Fit sklearn-crfsuite on `sentences` at its fastest, and return a segmenting function."""
    import sklearn_crfsuite

    def to_tags(sentence: str) -> list[str]:
        return list("".join(f"B{'M' * (len(w) - 2)}E" if w[1:] else "S" for w in sentence.split()))

    crf = sklearn_crfsuite.CRF(algorithm="pa", max_iterations=10)
    crf.fit(
        (build_window_features(line.replace(" ", "")) for line in sentences),
        map(to_tags, sentences),
    )

    def segment(line: str) -> str:
        predicted_tags = crf.predict_single(build_window_features(line))
        return "".join(
            [c + " " if tag in "ES" else c for c, tag in zip(line, predicted_tags, strict=True)]
        )

    return segment
