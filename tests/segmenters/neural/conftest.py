import functools
import random
import socket

import pytest
import torch

import segmenters

WORDS = "春天 花 都 开 了 他 在 北京 的 大学 里 研究 生命 起源 喜欢 我们 发布 工具 ， 。"
SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]


@pytest.fixture(scope="session", autouse=True)
def limit_threads():
    """Threads slow down networks this small."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(thread_count)


@pytest.fixture
def block_network(monkeypatch):
    attempts = []

    def reject_connection(*arguments, **options):
        attempts.append(arguments)
        raise AssertionError("a host was contacted")

    monkeypatch.setattr(socket, "getaddrinfo", reject_connection)
    monkeypatch.setattr(socket.socket, "connect", reject_connection)
    yield
    assert not attempts


@pytest.fixture(scope="session", params=DEVICES)
def device(request):
    return request.param


@pytest.fixture(scope="session")
def sentences():
    generator, words = random.Random(0), WORDS.split()
    return [" ".join(generator.choices(words, k=generator.randint(1, 14))) for _ in range(200)]


@pytest.fixture(scope="session")
def write_encoder(tmp_path_factory):
    """Returns a function that saves a tiny random encoder and a tokenizer to a new directory."""
    import transformers

    def write_directory(model_type="bert", **options):
        directory = tmp_path_factory.mktemp(model_type)
        tokens = [*SPECIAL_TOKENS, *sorted(set(WORDS.replace(" ", "") + "abc123,")), "##a"]
        vocabulary = {token: index for index, token in enumerate(tokens)}
        transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(directory)
        config = transformers.AutoConfig.for_model(
            model_type,
            vocab_size=len(tokens),
            hidden_size=16,
            intermediate_size=32,
            num_hidden_layers=2,
            num_attention_heads=2,
            max_position_embeddings=40,
            pad_token_id=0,
            **options,
        )
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(directory)
        return directory

    return write_directory


@pytest.fixture(scope="session")
def encoder_directory(write_encoder):
    return write_encoder()


@pytest.fixture(scope="session")
def make_bert(encoder_directory, device):
    options = {"layers": 1, "window": 32, "epochs": 3, "learning_rate": 0.02}
    return functools.partial(segmenters.Bert, encoder=encoder_directory, device=device, **options)


@pytest.fixture(scope="session")
def make_bilstm(device):
    sizes = {"character_size": 16, "bigram_size": 8, "hidden_size": 16, "window": 32}
    return functools.partial(
        segmenters.BiLSTM, device=device, epochs=3, learning_rate=0.03, **sizes
    )


@pytest.fixture(params=["bilstm", "bert"])
def make_model(request, device):
    return request.getfixturevalue(f"make_{request.param}")
