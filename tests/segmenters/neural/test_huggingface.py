import functools
import json
import shutil

import pytest
import tokenizers
import torch
import transformers

import segmenters
from segmenters import SegmenterError
from segmenters.checks import CHECKS
from segmenters.neural.labels import find_tag_columns

pytestmark = pytest.mark.usefixtures("block_network")

LABELS = {"BI": ["I-WORD", "B-WORD"], "BMES": ["s", "b", "m", "e"]}
# "XYZ" is one unknown token, and "baa" is the subwords b, ##a, ##a.
EXTRA_SENTENCES = ["他 喜欢 XYZ 的 baa 工具", "baa 在 XYZ 里"] * 10


def get_label_ids(token_count, scheme):
    if scheme == "BI":
        return [1] + [0] * (token_count - 1)
    return [0] if token_count == 1 else [1, *[2] * (token_count - 2), 3]


def train_checkpoint(directory, tokenizer, sentences, scheme, model_type="bert"):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        model_type,
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=40,
        pad_token_id=tokenizer.pad_token_id,
        id2label=dict(enumerate(LABELS[scheme])),
    )
    model = transformers.AutoModelForTokenClassification.from_config(config).eval()
    words = [sentence.split() for sentence in sentences]
    inputs = tokenizer(words, is_split_into_words=True, padding=True, return_tensors="pt")
    labels = torch.full_like(inputs["input_ids"], -100)
    for row, sentence in enumerate(words):
        for word_index in range(len(sentence)):
            start, stop = inputs.word_to_tokens(row, word_index)
            labels[row, start:stop] = torch.tensor(get_label_ids(stop - start, scheme))
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(40):
        model(**inputs, labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return directory


@pytest.fixture(scope="module")
def checkpoints(encoder_directory, sentences, tmp_path_factory):
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder_directory)
    train = sentences[:100] + EXTRA_SENTENCES
    return {
        scheme: train_checkpoint(tmp_path_factory.mktemp(scheme), tokenizer, train, scheme)
        for scheme in LABELS
    }


@pytest.fixture
def checkpoint_copy(checkpoints, tmp_path):
    return shutil.copytree(checkpoints["BI"], tmp_path / "checkpoint")


@pytest.fixture(params=LABELS)
def model(request, checkpoints, device):
    return segmenters.HuggingFace(model=checkpoints[request.param], device=device)


@pytest.mark.parametrize("check", CHECKS)
def test_conformance(checkpoints, device, check):
    check(functools.partial(segmenters.HuggingFace, model=checkpoints["BMES"], device=device))


def test_model_segments_text_longer_than_position_limit(model, sentences):
    expected = [sentence.split() for sentence in sentences[100:]]
    assert model.segment(map("".join, expected)) == expected
    words = " ".join(sentences).split()
    assert model.cut("".join(words)) == words
    assert model.track == "open"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("他喜欢XYZ的baa工具", "他 喜欢 XYZ 的 baa 工具"),
        ("他喜欢𐐀𐐁的工具", "他 喜欢 𐐀𐐁 的 工具"),
        ("  北京\u3000的 \n\n春天", "北京 的 春天"),
        ("北\u200b京\x00的\ud800春天", "北\u200b京\x00 的\ud800 春天"),
        ("北京 \u200b的春天", "北京 \u200b的 春天"),
        ("\u200b", "\u200b"),
    ],
    ids=["subwords", "astral", "whitespace", "dropped", "dropped_after_space", "no_tokens"],
)
def test_tokens_are_aligned_by_offsets(model, text, expected):
    assert model.cut(text) == expected.split()


def test_byte_level_tokens_without_special_tokens_are_aligned(sentences, tmp_path):
    backend = tokenizers.ByteLevelBPETokenizer(trim_offsets=True)
    words = " ".join(sentences).split()
    # 春天 is split into bytes, and each other word is one token.
    backend.train_from_iterator(
        [word for word in words if word != "春天"], special_tokens=["<pad>"], show_progress=False
    )
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_str(backend.to_str()), pad_token="<pad>"
    )
    assert len(tokenizer.tokenize("北京")) == 1 < 2 < len(tokenizer.tokenize("春天"))
    train = [" ".join(sentence.split()[:6]) for sentence in sentences]
    train_checkpoint(tmp_path, tokenizer, train, "BI", "roberta")
    expected = ["我们", "喜欢", "北京", "的", "春天"] * 20
    assert segmenters.HuggingFace(model=tmp_path).cut("".join(expected)) == expected


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("B I", [0, 1, 1, 0]),
        ("i-word b-word", [1, 0, 0, 1]),
        ("B M E S", [0, 1, 2, 3]),
        ("B-CWS E-CWS I-CWS S-CWS", [0, 2, 1, 3]),
        ("SEG_U SEG_B SEG_I SEG_L", [1, 2, 3, 0]),
        ("begin middle end single", [0, 1, 2, 3]),
    ],
)
def test_label_spellings_map_to_tags(labels, expected):
    assert find_tag_columns(labels.split(), "name") == expected


@pytest.mark.parametrize(
    "labels", ["LABEL_0 LABEL_1", "O B-PER I-PER", "B-PER I-LOC", "B I O", "B M E", "B", "B I M"]
)
def test_other_labels_are_rejected_and_named(checkpoint_copy, labels):
    path = checkpoint_copy / "config.json"
    change = {"id2label": dict(enumerate(labels.split())), "label2id": None}
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(SegmenterError, match=".*".join([*labels.split(), "expected BI or BMES"])):
        segmenters.HuggingFace(model=checkpoint_copy).cut("春天")


def test_checkpoint_code_is_not_run(checkpoint_copy):
    (checkpoint_copy / "custom.py").write_text("raise SystemExit('the code ran')")
    path = checkpoint_copy / "config.json"
    auto_map = {"AutoConfig": "custom.Config", "AutoModelForTokenClassification": "custom.Model"}
    config = json.loads(path.read_text()) | {"auto_map": auto_map}
    path.write_text(json.dumps(config | {"attn_implementation": "example/kernel"}))
    assert segmenters.HuggingFace(model=checkpoint_copy).cut("北京的") == ["北京", "的"]
    path.write_text(json.dumps(config | {"model_type": "custom"}))
    with pytest.raises(SegmenterError, match="cannot load model="):
        segmenters.HuggingFace(model=checkpoint_copy).cut("北京的")


def test_checkpoint_without_classifier_is_rejected(checkpoint_copy, encoder_directory):
    labels = dict(enumerate("BI"))
    encoder = transformers.AutoModel.from_pretrained(encoder_directory, id2label=labels)
    encoder.save_pretrained(checkpoint_copy)
    with pytest.raises(SegmenterError, match="lacks weights, such as classifier"):
        segmenters.HuggingFace(model=checkpoint_copy).cut("春天")


def test_window_above_position_limit_is_rejected(checkpoints):
    with pytest.raises(SegmenterError, match=r"window is 37, but .* takes at most 36"):
        segmenters.HuggingFace(model=checkpoints["BI"], window=37).cut("春天")


def test_run_scores_checkpoint_and_saves_a_copy(segbench, checkpoint_copy, sentences, tmp_path):
    (tmp_path / "test.txt").write_text("\n".join(sentences[100:]), "utf-8")
    overrides = "segmenter.model=checkpoint corpus=files corpus.test=test.txt hydra.run.dir=run"
    segbench("run", "segmenter=huggingface", "tracking=none", *overrides.split())
    assert json.loads((tmp_path / "run" / "result.json").read_text())["metrics"]["f1"] == 1
    shutil.rmtree(checkpoint_copy)
    assert segmenters.load(tmp_path / "run").cut("北京的春天") == ["北京", "的", "春天"]
