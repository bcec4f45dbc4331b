import pickle

from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer

from segmenters import MaximumMatching
from segmenters.adapters import JiebaTokenizer


def test_vectorizer_clones_and_pickles_tokenizer():
    model = MaximumMatching(dictionary=["北京", "春天"])
    for tokenizer in (model, model.cut, JiebaTokenizer(model).lcut):
        vectorizer = clone(TfidfVectorizer(tokenizer=tokenizer, token_pattern=None))
        assert set(vectorizer.fit(["北京的春天"]).vocabulary_) == {"北京", "的", "春天"}
        assert pickle.loads(pickle.dumps(vectorizer)).transform(["春天春天"]).nnz == 1
