from . import jieba as jieba
from .jieba.tokenizer import JiebaTokenizer as JiebaTokenizer
from .spacy_tokenizer import SpacyTokenizer as SpacyTokenizer
