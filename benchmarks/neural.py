"""Speed of the neural segmenters on a CPU, compared with fastcrf and transformers."""

import functools
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch
import transformers

import segmenters
from benchmarks.measure import Figures, time_interleaved
from segmenters.kernels.viterbi import TAGS

_PIPELINE_BATCH_SIZES = (1, 4, 16)
_PIPELINE_MAX_LINE_LENGTH = 500
_SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]


def _count_characters(lines: Sequence[str]) -> int:
    return sum(len(line) - line.count(" ") for line in lines)


def _measure_speeds(model: Any, train: Sequence[str], texts: Sequence[str]) -> list[str]:
    model.fit(train[:2])
    start = time.perf_counter()
    model.fit(train)
    training_seconds = time.perf_counter() - start
    decoding_seconds = time_interleaved({"": lambda: model.segment(texts)}, rounds=2)[""]
    return [
        f"{value:,.0f}"
        for lines, seconds in ((train, training_seconds), (texts, decoding_seconds))
        for value in (_count_characters(lines), _count_characters(lines) / seconds)
    ]


def _build_pipeline(model: Any, dtype: str) -> Callable[..., Any]:
    """Build a token-classification pipeline with the weights of a fitted Bert."""
    network = model._tagger.network
    tokens = [*_SPECIAL_TOKENS, *map(chr, model._characters.keys)]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tokenizer = transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False)
    options = {"vocab_size": len(tokens), "id2label": dict(enumerate(TAGS))}
    config = transformers.BertConfig(**network.encoder.config.to_diff_dict() | options)
    peer = transformers.BertForTokenClassification(config)
    embeddings = network.characters.weight + network.standards.weight
    peer.bert.load_state_dict(
        network.encoder.state_dict() | {"embeddings.word_embeddings.weight": embeddings}
    )
    peer.classifier.load_state_dict(network.head.state_dict())
    peer.to(getattr(torch, dtype)).eval()
    return transformers.pipeline("token-classification", peer, tokenizer=tokenizer, device="cpu")


def _compare_with_pipeline(model: Any, texts: Sequence[str], rounds: int) -> Figures:
    precision = str(model._tagger.dtype).removeprefix("torch.")
    baseline = f"segbench, {precision}"
    candidates: dict[str, Callable[[], object]] = {baseline: lambda: model.segment(texts)}
    lines = sorted(texts, key=len)
    for dtype in dict.fromkeys(["float32", precision]):
        pipeline = _build_pipeline(model, dtype)
        trials = {
            str(size): functools.partial(pipeline, lines[: len(lines) // 2], batch_size=size)
            for size in _PIPELINE_BATCH_SIZES
        }
        timings = time_interleaved(trials, rounds=1)
        size = int(min(timings, key=timings.__getitem__))
        name = f"transformers, {dtype}, batches of {size}"
        candidates[name] = functools.partial(pipeline, lines, batch_size=size)
    timings, character_count = time_interleaved(candidates, rounds), _count_characters(texts)
    return Figures(
        "bert_cpu and the transformers pipeline",
        f"The same weights decode {character_count:,} characters of PKU's dev split. The "
        "token-classification pipeline gets the lines sorted by length, and the best batch size "
        f"of {', '.join(map(str, _PIPELINE_BATCH_SIZES))}. It runs in float32 and in the type that "
        f"segbench selected for this CPU. Lines over {_PIPELINE_MAX_LINE_LENGTH} characters, which "
        "it would truncate, are excluded.",
        ["Decoder", "Characters a second", "Time relative to segbench"],
        [
            [name, f"{character_count / seconds:,.0f}", f"{seconds / timings[baseline]:.1f}×"]
            for name, seconds in timings.items()
        ],
    )


def build_tables(quick: bool) -> list[Figures]:
    """Measure on the CPU, on an eighth of the data if `quick`."""
    from pipelines.corpora.sighan import Sighan

    corpus, stride = Sighan(name="pku", provider="pku").load(), 8 if quick else 1
    texts = [sentence.replace(" ", "") for sentence in corpus.dev[::stride]]
    bert_texts = [text for text in texts[::6] if len(text) <= _PIPELINE_MAX_LINE_LENGTH]
    train = corpus.train[:: 4 * stride]
    bert = segmenters.BertCPU(epochs=1, device="cpu")
    speeds = Figures(
        "Training and decoding with the neural segmenters",
        "Each model trains for one epoch on a sample of PKU's training split, set-up included, and "
        "then segments lines of its dev split. Speeds are in characters a second. PyTorch uses "
        "all the cores, and `fastcrf` one.",
        ["Segmenter", "Trained on", "Training speed", "Decoded", "Decoding speed"],
        [
            ["fastcrf", *_measure_speeds(segmenters.FastCRF(epochs=1), train, texts)],
            ["bilstm", *_measure_speeds(segmenters.BiLSTM(epochs=1, device="cpu"), train, texts)],
            ["bert_cpu", *_measure_speeds(bert, train[::12], bert_texts)],
        ],
    )
    return [speeds, _compare_with_pipeline(bert, bert_texts, rounds=1 if quick else 2)]
