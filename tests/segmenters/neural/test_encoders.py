import json
import shutil

import numpy as np
import pytest
import torch
import transformers

import segmenters
from segmenters import SegmenterError
from segmenters.kernels.code_points import to_code_points
from segmenters.neural.encoder import build_character_embeddings, load_encoder
from segmenters.neural.transformer import TransformerNetwork
from segmenters.neural.windows import Windows
from segmenters.training.text import TrainingText

SPECIAL_TOKEN_IDS = {"bos_token_id": 2, "eos_token_id": 3, "cls_token_id": 2, "sep_token_id": 3}
ARCHITECTURES = {
    "roberta": {},
    "electra": {"embedding_size": 8},
    "albert": {"embedding_size": 8},
    "distilbert": {"hidden_dim": 32},
    "modernbert": SPECIAL_TOKEN_IDS,
}


pytestmark = pytest.mark.usefixtures("block_network")


@pytest.fixture
def encoder_copy(encoder_directory, tmp_path):
    return shutil.copytree(encoder_directory, tmp_path / "encoder")


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_other_encoders_train_and_load_without_their_directory(
    make_bert, write_encoder, sentences, tmp_path, architecture
):
    directory = write_encoder(architecture, **ARCHITECTURES[architecture])
    make_bert(encoder=directory).fit(sentences).save(tmp_path)
    shutil.rmtree(directory)
    assert segmenters.load(tmp_path).cut("他在北京研究生命") == ["他", "在", "北京", "研究", "生命"]


def test_hidden_states_match_transformers(encoder_directory):
    texts = ["他在北京𠮷研究", "春天"]
    text = TrainingText.of(texts)
    encoder, tokenizer = load_encoder(str(encoder_directory), layer_count=1, window=32)
    symbols, embeddings = build_character_embeddings(encoder, tokenizer, text.code_points)
    ids = symbols.get_ids(text.code_points)
    windows = Windows.from_constraints(text.constraints, 32, overlap=False)
    inputs, is_output, _ = windows.gather_inputs(np.arange(2), 8, ids)
    network = TransformerNetwork(encoder, embeddings, standard_count=1, dropout=0)
    actual = network(torch.from_numpy(inputs), torch.zeros(2, dtype=torch.int64))
    tokens = tokenizer(texts, padding=True, return_tensors="pt")
    expected = transformers.AutoModel.from_pretrained(encoder_directory)(
        **tokens, output_hidden_states=True
    )
    torch.testing.assert_close(actual[is_output], expected.hidden_states[1][is_output[:, :-1]])


def test_oov_characters_are_initialized_from_normalized_or_unknown_token(encoder_directory):
    model, tokenizer = load_encoder(str(encoder_directory), layer_count=None, window=32)
    code_points = to_code_points("aAＡ①“𠮷\ud800\x00")
    symbols, embeddings = build_character_embeddings(model, tokenizer, code_points)
    tokens = tokenizer.convert_tokens_to_ids(["a", "a", "a", "1", *["[UNK]"] * 4])
    assert len(set(symbols.get_ids(code_points))) == len(code_points)
    assert embeddings[symbols.get_ids(code_points)].equal(
        model.get_input_embeddings().weight[tokens]
    )


def test_cached_encoder_loads_without_network_access(
    make_bert, encoder_directory, sentences, tmp_path, monkeypatch
):
    from huggingface_hub import constants

    repository, commit = tmp_path / "models--example--tiny", "0" * 40
    shutil.copytree(encoder_directory, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    assert make_bert(encoder="example/tiny").fit(sentences).cut("北京的春天") == [
        "北京",
        "的",
        "春天",
    ]


@pytest.mark.parametrize("name", ["example/absent", "/no/such/directory", "./absent"])
def test_unavailable_encoder_is_named(make_bert, name, monkeypatch):
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(SegmenterError, match=f"cannot load encoder={name}"):
        make_bert(encoder=name).fit(["春天"])


@pytest.mark.parametrize(
    ("options", "message"), [({"layers": 3}, "has only 2"), ({"window": 33}, "at most 32")]
)
def test_parameters_above_encoder_limits_are_rejected(make_bert, options, message):
    with pytest.raises(SegmenterError, match=message):
        make_bert(**options).fit(["春天"])


def test_missing_tokenizer_is_rejected(make_bert, encoder_copy):
    for path in encoder_copy.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(SegmenterError, match="tokenizer files are missing"):
        make_bert(encoder=encoder_copy).fit(["春天"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"num_hidden_layers": 3}, "lacks weights"),
        ({"model_type": "gpt2"}, "not a BERT-style encoder"),
        (
            {"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}},
            "cannot load encoder=",
        ),
    ],
)
def test_unsupported_checkpoint_is_rejected_without_running_its_code(
    make_bert, encoder_copy, change, message
):
    config = encoder_copy / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    (encoder_copy / "custom.py").write_text("raise SystemExit('the code ran')")
    with pytest.raises(SegmenterError, match=message):
        make_bert(encoder=encoder_copy, layers=None).fit(["春天"])
