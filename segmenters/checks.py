"""The conformance suite: what every segmenter must do. Import it in your own tests.

@pytest.mark.parametrize("check", CHECKS)
def test_conforms(check):
    check(MySegmenter)
"""

import random
import tempfile
import warnings
from collections.abc import Callable

from segmenters.base import Segmenter
from segmenters.loading import load

type Factory = Callable[..., Segmenter]
"""Builds an unfitted segmenter, passing on settings such as `user_dictionary`."""

SENTENCES = [
    "春天 来 了 ， 花 都 开 了 。",
    "他 在 北京 的 大学 里 研究 生命 的 起源 。",
    "大学生 喜欢 春天 的 生活 。",
    "２０２４年 ， 我们 发布 了 ３ 个 Python 工具 。",
] * 5
EDGE_CASES = [
    "",
    " \t\u3000",
    "春",
    "  春天来了\u3000花都开了 ",
    "春天\r\n\n来了\u2028花\x1c开\x85了",
    "…２０２４年3℃ｐｙｔｈｏｎ",
    "𠮷𠀀大学\x00生活\ufeff\U0010ffff",
    "don't e-mail a@b.cn, 3.14%",
]
GRAPHEMES = ["👨\u200d👩\u200d👧", "👍🏽", "🇨🇳", "e\u0301", "1\ufe0f\u20e3", "葛\U000e0100"]


def check_segmenter(factory: Factory) -> None:
    """Run every check.

    Args:
        factory: A segmenter's class, or a function that passes its keywords on to one.

    Raises:
        AssertionError: If the segmenter fails a check.
    """
    for check in CHECKS:
        check(factory)


def check_characters_preserved(factory: Factory) -> None:
    """All output forms of `factory`'s model agree, and lose nothing but whitespace."""
    model = _fit_model(factory)
    for text in [*_generate_texts(), "春天来了" * 5001]:
        words = model.cut(text)
        assert "".join(words) == "".join(text.split()), f"characters changed in {text[:40]!r}"
        assert [text[start:stop] for start, stop in model.spans(text)] == words, text[:40]
        assert model.delimit(text).split() == words, text[:40]
        assert model.delimit(text).count("\n") == text.count("\n"), text[:40]


def check_batch_independence(factory: Factory) -> None:
    """`factory`'s model gives a text the same words alone, in a batch, and in any order."""
    model, texts = _fit_model(factory), _generate_texts()
    expected = [model.cut(text) for text in texts]
    assert model.segment(texts) == expected, "the words depend on the rest of the batch"
    assert model.segment(reversed(texts)) == expected[::-1], "the words depend on the order"


def check_reproducibility(factory: Factory) -> None:
    """Two models from `factory` that are fitted on the same data give the same words."""
    assert _fit_model(factory).segment(_generate_texts()) == _fit_model(factory).segment(
        _generate_texts()
    ), "two fits differ"


def check_save_and_load(factory: Factory) -> None:
    """`factory`'s model gives the same words, on the same track, after it is loaded."""
    model = _fit_model(factory, user_dictionary=["天来"])
    with tempfile.TemporaryDirectory() as directory:
        model.save(directory)
        loaded = load(directory, trust=True)
        assert loaded.segment(_generate_texts()) == model.segment(_generate_texts()), (
            "the loaded model differs"
        )
        assert loaded.track == model.track, "the track changed"


def check_rebuild_from_settings(factory: Factory) -> None:
    """The settings of `factory`'s model stay as given, and build the same model again."""
    model = factory(user_dictionary=["天来"])
    settings = model.settings()
    words = model.fit(SENTENCES, SENTENCES[:4]).segment(_generate_texts())
    assert model.settings() == settings, "fitting changed the settings"
    with tempfile.TemporaryDirectory() as directory:
        model.save(directory)
        loaded = load(directory, trust=True)
    rebuilt = [type(model)(**source.settings()) for source in (model, loaded)]
    for clone in (*rebuilt, loaded):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            clone.fit(SENTENCES, SENTENCES[:4])
        assert clone.segment(_generate_texts()) == words, "the same settings gave another model"
        assert clone.resources == model.resources, "the same settings used other resources"


def check_unsplit_units(factory: Factory) -> None:
    """`factory`'s model keeps forced entries, numbers, Latin words and graphemes whole."""
    entries = ["天来", "C++", "了，花", "𠮷野家", "№·５"]
    model = _fit_model(factory, normalize=True, user_dictionary=entries, force_user_dictionary=True)
    for entry in entries:
        assert entry in model.cut(f"春{entry}都开"), f"the user word {entry} was not kept"
    for cluster in [*GRAPHEMES, "2.71828", "Zürich"]:
        assert any(cluster in word for word in model.cut(f"春天{cluster}来了")), f"cut {cluster!r}"


CHECKS = (
    check_characters_preserved,
    check_batch_independence,
    check_reproducibility,
    check_save_and_load,
    check_rebuild_from_settings,
    check_unsplit_units,
)


def _fit_model(factory: Factory, **settings: object) -> Segmenter:
    return factory(**settings).fit(SENTENCES, SENTENCES[:4])


def _generate_texts() -> list[str]:
    generator, alphabet = random.Random(0), "".join(SENTENCES[:4] + EDGE_CASES + GRAPHEMES)
    mixed = ["".join(generator.choices(alphabet, k=size)) for size in range(1, 40)]
    return [sentence.replace(" ", "") for sentence in SENTENCES[:4]] + EDGE_CASES + mixed
