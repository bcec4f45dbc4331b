"""No saved array depends on the content of an identifier, or holds a rare word of raw text."""

import numpy as np
import pytest

from segmenters import CRF, FastCRF
from segmenters.adaptation import strategies

TEMPLATE = "患者 ， 身份证 {} ， 电话 {} ， 手机 {} ， 邮箱 {} ， 链接 {} ， 请勿 外传 。"
IDENTIFIERS = [
    (
        "11010519491231002X",
        "13812345678",
        "138 1234 5678",
        "zhang.wei@hospital.example.org",
        "https://intranet.example.com/reset?token=Zx81QpLmSecret77",
    ),
    (
        "32058119870604771X",
        "15907766210",
        "159 0776 6210",
        "liang.fan@bookshop.example.net",
        "https://database.example.org/login?nonce=Kb05RtYuHidden42",
    ),
]


def collect_arrays(model):
    arrays = [model.fingerprint.hashes, *model.state().values()]
    return arrays + (collect_arrays(model.model.base) if model.model.base else [])


def assert_independent_of_identifiers(fit_model):
    first, second = (
        collect_arrays(fit_model([f"{prefix} {TEMPLATE.format(*values)}" for prefix in "甲乙丙丁"]))
        for values in IDENTIFIERS
    )
    assert all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


@pytest.mark.parametrize("model_class", [FastCRF, CRF])
def test_training_text_leaks_no_identifier(language, model_class):
    model = model_class(prune=0, epochs=2)
    assert_independent_of_identifiers(lambda lines: model.fit(language.news[:30] + lines))


def test_labelled_text_of_adaptation_leaks_no_identifier(language, base):
    assert_independent_of_identifiers(
        lambda lines: FastCRF(base=base).fit(language.story[:30] + lines)
    )


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("route", [strategies.SELF_TRAINING, strategies.DISTILLATION])
def test_raw_text_leaks_no_identifier_or_rare_word(language, route, normalize):
    rare_words, sentence = ["龘靐", "齉爩麤"], TEMPLATE.replace(" ", "").format(*IDENTIFIERS[0])
    base = FastCRF(epochs=3, normalize=normalize).fit(language.news)
    base.user_dictionary, base.force_user_dictionary = rare_words, True
    rare_lines = [f"{word}。{line}" for word in rare_words for line in language.raw[:2]]
    raw = [*language.raw, *rare_lines, *(prefix + sentence for prefix in "甲乙丙丁")]
    teacher = base if route == strategies.DISTILLATION else None
    model = FastCRF(base=base, teacher=teacher, normalize=normalize, prune=0).fit(raw=raw)
    assert model.adaptation.route == route
    arrays = model.state()
    stored = b"".join(arrays[name].tobytes() for name in ("words", "terms_words", "mined")).decode()
    bigrams = {chr(key >> 21) + chr(key % (1 << 21)) for key in arrays["keys_bigram"].tolist()}
    stored += " ".join(bigrams)
    assert language.names[0] in stored and not set(stored) & set("".join(rare_words))
    assert {character for character in stored if character.isascii() and character.isalnum()} <= {
        "0",
        "a",
    }
