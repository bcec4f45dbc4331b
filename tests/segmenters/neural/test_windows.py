import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from segmenters.kernels.code_points import UNCONSTRAINED, WHITESPACE
from segmenters.neural.symbols import (
    END_ID,
    PADDING_ID,
    RESERVED_ID_COUNT,
    START_ID,
    UNKNOWN_ID,
    SymbolTable,
)
from segmenters.neural.windows import Windows

RUN_LENGTHS = st.lists(st.integers(0, 150), max_size=8)


def build_constraints(run_lengths):
    text = " ".join("字" * length for length in run_lengths)
    return np.array([WHITESPACE if character == " " else UNCONSTRAINED for character in text])


def build_windows(run_lengths, max_length=20, overlap=True):
    return Windows.from_constraints(build_constraints(run_lengths), max_length, overlap=overlap)


@given(RUN_LENGTHS, st.integers(1, 60), st.booleans())
def test_each_character_is_output_once_with_context(run_lengths, max_length, overlap):
    margin, constraints = max_length // 10 * overlap, build_constraints(run_lengths)
    windows = build_windows(run_lengths, max_length, overlap)
    output_counts = np.zeros(len(constraints), int)
    is_whitespace = np.r_[constraints == WHITESPACE, True]
    for start, length, output_start, output_stop in zip(*vars(windows).values(), strict=True):
        output_counts[start + output_start : start + output_stop] += 1
        assert 0 < length <= max_length
        assert not is_whitespace[start : start + length].any()
        assert output_start >= margin or is_whitespace[start - 1]
        assert length - output_stop >= margin or is_whitespace[start + length]
    assert output_counts.tolist() == (constraints != WHITESPACE).tolist()


@given(RUN_LENGTHS, st.integers(1, 200))
def test_batches_contain_every_window_once(run_lengths, batch_tokens):
    windows = build_windows(run_lengths)
    grouped = list(windows.group_by_length(batch_tokens, 4))
    shuffled = windows.shuffle_batches(batch_tokens, np.random.default_rng(0))
    for batches in (grouped, shuffled):
        assert sorted(i for batch, _ in batches for i in batch) == list(range(len(windows.starts)))
    for batch, padded_length in grouped:
        for length in windows.lengths[batch]:
            [(_, unbatched_length)] = build_windows([length]).group_by_length(batch_tokens, 4)
            assert length <= padded_length == unbatched_length
    for batch, padded_length in shuffled:
        assert windows.lengths[batch].max() <= padded_length
        assert len(batch) == 1 or len(batch) * (padded_length + 2) <= batch_tokens


def test_inputs_have_start_end_and_padding_tokens():
    windows = build_windows([3, 1])
    inputs, is_output, positions = windows.gather_inputs(np.arange(2), 3, np.arange(10, 15))
    assert inputs.tolist() == [
        [START_ID, 10, 11, 12, END_ID],
        [START_ID, 14, END_ID, PADDING_ID, PADDING_ID],
    ]
    assert inputs[is_output].tolist() == [10, 11, 12, 14]
    assert positions.tolist() == [0, 1, 2, 4]


@given(st.lists(st.integers(0, 30), min_size=1))
def test_symbol_table_matches_dict(keys):
    expected = {key: RESERVED_ID_COUNT + rank for rank, key in enumerate(sorted(set(keys)))}
    ids = SymbolTable.from_keys(np.array(keys)).get_ids(np.arange(32, dtype=np.uint32))
    assert ids.tolist() == [expected.get(key, UNKNOWN_ID) for key in range(32)]
