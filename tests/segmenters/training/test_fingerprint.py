import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import segmenters
from segmenters.kernels.code_points import to_code_points
from segmenters.training.fingerprint import Fingerprint, compute_overlap


def generate_lines(seed, count, length):
    rng = random.Random(seed)
    letters = ([chr(rng.randrange(0x4E00, 0x5E00)) for _ in range(length)] for _ in range(count))
    return [f"{''.join(line[:2])}，{''.join(line[2:])}Ａ！" for line in letters]


def build_fingerprint(text, *inherited):
    return Fingerprint.of([to_code_points("\n".join(text))], inherited)


def shuffle_lines(text):
    return random.Random(0).sample(text, len(text))


def pair_lines(text):
    return [one + other for one, other in zip(text[::2], text[1::2], strict=True)]


LAYOUTS = {
    "two to a line": pair_lines,
    "shuffled": shuffle_lines,
    "shuffled, then two to a line": lambda text: pair_lines(shuffle_lines(text)),
    "a character to a line": lambda text: list("".join(text)),
    "narrow and lower case": lambda text: [
        line.replace("，", ",").replace("Ａ！", "a!") for line in shuffle_lines(text)
    ],
    "without punctuation": lambda text: [
        line.replace("，", "")[:-1] for line in shuffle_lines(text)
    ],
    "segmented": lambda text: list(map(" ".join, text)),
}


@pytest.mark.parametrize("length", [4, 30])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_text_is_found_in_any_layout(layout, length):
    scored, unrelated = generate_lines(1, 100, length), generate_lines(2, 300, length)
    training = unrelated + LAYOUTS[layout](scored)
    text = "\n".join(scored)
    assert (
        compute_overlap(scored, training) == build_fingerprint(training).estimate_overlap(text) == 1
    )
    assert (
        compute_overlap(scored, unrelated)
        == build_fingerprint(unrelated).estimate_overlap(text)
        == 0
    )


def test_overlap_is_weighted_by_letters_across_blocks():
    long, short = generate_lines(1, 100, 29), generate_lines(2, 100, 9)
    text = "\n".join(shuffle_lines(long + short))
    assert compute_overlap([text], long) == pytest.approx(0.75)
    assert compute_overlap([text], [*long, "一" * 2**20, *short]) == 1
    assert build_fingerprint(long).estimate_overlap(text) == pytest.approx(0.75, abs=0.1)


@given(st.text("甲乙", min_size=8, max_size=30), st.text("甲乙", max_size=300))
def test_overlap_agrees_with_brute_force(text, other):
    is_found = [text[start : start + 8] in other for start in range(len(text) - 7)]
    assert compute_overlap([text], [other]) == pytest.approx(np.mean(is_found))


def test_common_words_of_an_alphabet_are_no_overlap():
    assert (
        compute_overlap(["the government said nothing about it"], ["so the government said today"])
        == 0
    )


def test_fingerprint_size_is_bounded():
    assert len(build_fingerprint(generate_lines(1, 100, 100)).hashes) < 100 * 100 / 7
    huge = np.random.default_rng(0).integers(0x4E00, 0x9000, 3_000_000, np.uint32)
    assert Fingerprint.of([huge]).hashes.nbytes < 270_000


def test_estimate_is_none_for_too_few_distinct_samples():
    training = generate_lines(1, 200, 4)
    fingerprint = build_fingerprint(training)
    assert {fingerprint.estimate_overlap(f"{line}\n" * 50) for line in training} == {None}
    assert fingerprint.estimate_overlap("") is Fingerprint.of([]).estimate_overlap("。") is None


def test_inherited_fingerprint_is_merged():
    base = generate_lines(1, 100, 30)
    assert (
        build_fingerprint(["他来了"], build_fingerprint(base), None).estimate_overlap(
            "\n".join(base)
        )
        == 1
    )


def test_a_saved_model_knows_its_training_text(tmp_path):
    training = generate_lines(1, 50, 30)
    segmenters.HMM(normalize=False).fit(map(list, training)).save(tmp_path)
    fingerprint = segmenters.load(tmp_path).fingerprint
    assert (
        fingerprint.estimate_overlap("".join(training)),
        fingerprint.estimate_overlap("".join(generate_lines(2, 50, 30))),
    ) == (
        1,
        0,
    )


def test_hashes_are_stable():
    hashes = build_fingerprint(["今天下午我们一起去图书馆看书，然后在 Green Park 散步。"]).hashes
    assert hashes.tolist() == [63563307, 502784532, 536870912]
