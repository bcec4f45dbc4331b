import contextlib
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.formats.words.reader import FORMATS, read_segmented
from pipelines.messages.errors import InputError
from segmenters.files.dictionary import read_dictionary
from segmenters.files.lines import stream_blocks

WORDS = st.text("春天来了上海𠮷。，１%é", min_size=1, max_size=4)
SENTENCES = st.lists(st.lists(WORDS, min_size=1, max_size=6), min_size=1, max_size=4)
SAVED_AS = st.tuples(
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
SCRAPS = st.lists(
    st.sampled_from(
        [
            *' \t\n\n\r\u3000\ufeff,;"/_[]{}:#-.12BMESn春天',
            *("\tB\n", "\tE\n", "/n ", "]nt", "1\t", "1-2\t", "<S ID=1>", "<DATE>", "word,freq"),
            *('{"words":', '"tags":', '["春"]', "null", "1e999"),
        ]
    ),
    max_size=25,
).map("".join)


def positions(word):
    return "S" if len(word) == 1 else "B" + "M" * (len(word) - 2) + "E"


WRITERS = {
    "plain": lambda words: "  ".join(words),
    "pos": lambda words: " ".join(f"{word}/n" for word in words),
    "bmes": lambda words: "".join(
        f"{character}\t{tag}\n"
        for word in words
        for character, tag in zip(word, positions(word), strict=True)
    ),
    "columns": lambda words: "".join(f"{word}\tNN\n" for word in words),
    "conllu": lambda words: "".join(f"{index}\t{word}\t_\n" for index, word in enumerate(words, 1)),
    "jsonl": lambda words: json.dumps({"words": words}),
    "ctb": lambda words: f"<S ID=1>\n{' '.join(words)}\n</S>",
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "file"


def save(path, lines, saved_as):
    """Returns the encoding that a user would name."""
    codec, end = saved_as
    path.write_text("\n".join(lines), codec, newline=end)
    return codec if codec == "gb18030" else "utf-8"


@pytest.mark.parametrize("format", FORMATS)
@given(sentences=SENTENCES, saved_as=SAVED_AS)
def test_segmented_text_round_trips(path, format, sentences, saved_as):
    encoding = save(path, map(WRITERS[format], sentences), saved_as)
    assert read_segmented(path, format, encoding, gold=False) == list(map(" ".join, sentences))


@given(
    entries=st.dictionaries(
        st.text("春天来了上海𠮷", min_size=1, max_size=4), st.integers(0, 10**15), min_size=1
    ),
    template=st.sampled_from(["{} {}", "{}\t{}\tn", "{},{}", "{} {} nz", '"{}";{}']),
    saved_as=SAVED_AS,
)
def test_dictionary_round_trips(path, entries, template, saved_as):
    encoding = save(path, [template.format(*entry) for entry in entries.items()], saved_as)
    assert read_dictionary(path, encoding) == entries


@pytest.mark.parametrize("format", FORMATS)
@given(content=st.one_of(SCRAPS.map(str.encode), st.binary(max_size=30)), gold=st.booleans())
def test_arbitrary_bytes_give_valid_sentences_or_input_error(path, format, content, gold):
    path.write_bytes(content)
    with contextlib.suppress(InputError):
        sentences = read_segmented(path, format, gold=gold)
        assert sentences == [" ".join(sentence.split()) for sentence in sentences]


@given(content=st.one_of(SCRAPS.map(str.encode), st.binary(max_size=30)))
def test_arbitrary_bytes_give_valid_entries_or_input_error(path, content):
    path.write_bytes(content)
    with contextlib.suppress(InputError):
        for word, frequency in read_dictionary(path).items():
            assert word and word == word.strip()
            assert frequency is None or frequency >= 0


class Trickle(io.BytesIO):
    def __init__(self, content, size):
        super().__init__(content)
        self.size = size

    def read1(self, _):
        return self.read(self.size)


@given(
    text=st.text("春𠮷a \r\n", min_size=1),
    codec=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    size=st.integers(1, 5),
)
def test_chunk_size_does_not_affect_result(text, codec, size):
    expected = "".join(line.removesuffix("\n") + "\n" for line in io.StringIO(text, newline=None))
    assert "".join(stream_blocks(Trickle(text.encode(codec), size), "input")) == expected
