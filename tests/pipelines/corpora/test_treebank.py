import pytest

from pipelines.messages.errors import InputError


def write_files(directory, numbers, suffix="seg", codec="utf-8"):
    directory.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        text = (
            f"<DOC>\n<DOCID>N{number}</DOCID>\n<DATE>1997-01-02</DATE>\n<TEXT>\n<P>\n"
            f"<S ID={number}>\n文件 {number} \n</S>\n</P>\n</TEXT>\n</DOC>\n"
        )
        (directory / f"chtb_{number:04}.{suffix}").write_bytes(text.encode(codec))


def parse_file_ids(sentences):
    return [int(sentence.removeprefix("文件 ")) for sentence in sentences]


@pytest.mark.parametrize(
    ("name", "suffix", "train", "dev", "test"),
    [
        ("ctb6", "seg", [81, 144, 203, 900], [41, 80], [1, 40, 3145]),
        ("ctb7", "nw.seg", [81, 4000], [41, 80, 203], [1, 40, 144, 900, 3145]),
    ],
)
def test_file_ids_determine_splits(build_corpus, data_directory, name, suffix, train, dev, test):
    write_files(
        data_directory / name / "data" / "segmented",
        [1, 40, 41, 80, 81, 144, 203, 900, 3145, 4000],
        suffix,
    )
    write_files(data_directory / name / "data" / "postagged", [2], "pos")
    splits = build_corpus(name).load()
    assert [parse_file_ids(split) for split in (splits.train, splits.dev, splits.scored)] == [
        train,
        dev,
        test,
    ]
    assert f"{len(test)} of " in splits.scored.notes[0]


def test_encoding_selects_among_file_copies(build_corpus, tmp_path):
    write_files(tmp_path / "utf8", [1, 81])
    write_files(tmp_path / "gbk", [1, 81], codec="gbk")
    for encoding in ("utf-8", "gbk"):
        corpus = build_corpus("ctb6", path=str(tmp_path), encoding=encoding)
        assert corpus.load().scored == ["文件 1"]


def test_duplicate_file_id_is_rejected(build_corpus, tmp_path):
    write_files(tmp_path / "a", [1])
    write_files(tmp_path / "b", [1])
    with pytest.raises(InputError, match="have the same file number"):
        build_corpus("ctb6", path=str(tmp_path)).load()


def test_missing_treebank_error_names_path_setting(build_corpus, data_directory):
    with pytest.raises(InputError, match=r"ctb7 contains no .* corpus.path=DIRECTORY"):
        build_corpus("ctb7").load()


@pytest.mark.parametrize(
    ("ranges", "message"),
    [("1-41", "file 41 is in both"), ("9-1", "'9-1' is not"), ("1..9", "'1..9' is not")],
)
def test_invalid_ranges_are_rejected(build_corpus, ranges, message):
    with pytest.raises(InputError, match=message):
        build_corpus("ctb6", test_files=ranges)
