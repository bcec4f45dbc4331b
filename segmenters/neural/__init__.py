"""Segmenters that tag characters with a neural network. torch is imported on first use."""

from segmenters.neural.bert import Bert, BertCPU
from segmenters.neural.bilstm import BiLSTM
from segmenters.neural.huggingface import HuggingFace

__all__ = ["Bert", "BertCPU", "BiLSTM", "HuggingFace"]
