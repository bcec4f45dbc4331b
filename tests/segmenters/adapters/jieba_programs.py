"""Model-written programs in the styles of jieba's users. The script prints results as JSON."""

import json
import logging
import multiprocessing
from collections import Counter
from pathlib import Path

import jieba
import jieba.analyse
import jieba.posseg as pseg
from whoosh.fields import TEXT, Schema
from whoosh.index import create_in
from whoosh.qparser import QueryParser

ARTICLE = (
    "政府发展经济，经济需要技术。企业研究技术，市场需要企业。\n"
    "学生学习技术，学校培养学生，政府支持学校。The GDP of 北京"
)


def write_file(name, content):
    Path(name).write_text(content, encoding="utf-8")
    return name


def count_words_for_word_cloud():
    jieba.setLogLevel(logging.ERROR)
    jieba.initialize()
    return Counter(word for word in jieba.cut(ARTICLE) if len(word) > 1).most_common(4)


def segment_in_worker_processes():
    jieba.enable_parallel(1)
    words = " ".join(jieba.cut("北京的学生"))
    jieba.disable_parallel()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return [words, pool.map(join_words, ["经济发展", "学习 技术"])]


def join_words(text):
    return "/".join(jieba.cut(text, cut_all=False, HMM=True))


def expand_query():
    text = "我来到北京清华大学"
    return [jieba.lcut(text, cut_all=True), list(jieba.tokenize("北京 的学生", mode="search"))]


def tag_sentences():
    texts = ["我爱北京", "他买了新的iPhone 15！😋", "学生骑着自行车。"]
    return [[str(item) for item in pseg.cut(text)] for text in texts]


def filter_by_flag():
    items = pseg.lcut("江泽民在上海看了学校。")
    return [
        [item.word for item in items if item.flag.startswith("n")],
        [word for word, flag in items if flag not in ("x", "uj", "ul", "p")],
        repr(items[0]),
        pseg.pair("上海", "ns") in set(items),
    ]


def match_slots_of_question():
    jieba.load_userdict(write_file("slots.txt", "卧虎藏龙 15 nm\n章小怡 nnt\n"))
    jieba.add_word("评分", tag="score")
    return dict(pseg.cut("章小怡的卧虎藏龙的评分"))


def use_separate_dictionaries():
    tokenizer = jieba.Tokenizer()
    tokenizer.add_word("的学生", 50000, "private")
    tagger = pseg.POSTokenizer(tokenizer)
    return [dict(tagger.cut("北京的学生")), jieba.lcut("北京的学生")]


def tune_frequencies():
    frequencies = [jieba.suggest_freq(("中", "将"), True), jieba.suggest_freq("台中", tune=True)]
    jieba.add_word("江大桥", freq=20000)
    jieba.del_word("iPhone")
    words = jieba.lcut("中将，台中，iPhone", HMM=False)
    return [frequencies, jieba.get_FREQ("台中"), words, jieba.lcut("江州市长江大桥")[-1]]


def extract_keywords():
    analyse = jieba.analyse
    with_flags = analyse.extract_tags(ARTICLE, 3, allowPOS=("ns", "eng"), withFlag=True)
    return [
        [(word, round(weight, 5)) for word, weight in analyse.extract_tags(ARTICLE, None, True)],
        [(word, round(weight, 5)) for word, weight in analyse.textrank("学生学习技术", 3, True)],
        [tuple(item) for item in with_flags],
    ]


def extract_keywords_with_unusual_arguments():
    analyse, text = jieba.analyse, "学生学习技术\r\n，北京，GDP"
    extractor = analyse.TFIDF()
    extractor.stop_words = ["GDP", "技术"]
    return [
        analyse.extract_tags(text, topK=-1),
        [analyse.extract_tags(text, allowPOS=flags) for flags in ("nr", "ns")],
        extractor.extract_tags(bytearray(text.encode())),
        [extractor.idf_freq["学生"], extractor.median_idf],
    ]


def extract_keywords_with_custom_files():
    jieba.add_word("培养学生", 9000, "n")
    jieba.analyse.set_stop_words(write_file("stop.txt", "技术\n企业\n"))
    jieba.analyse.set_idf_path(write_file("idf.txt", "培养学生 30.0\n政府 9.5\n学校 1\n经济 0.5"))
    return [
        jieba.analyse.extract_tags(ARTICLE, topK=3),
        jieba.analyse.TFIDF().extract_tags("技术，技术，学校", topK=1),
        sorted(jieba.analyse.textrank("学生学习技术")),
    ]


def search_with_whoosh():
    schema = Schema(content=TEXT(stored=True, analyzer=jieba.analyse.ChineseAnalyzer()))
    index = create_in(".", schema)
    with index.writer() as writer:
        for content in ("北京的学生 likes Apples", "上海的企业"):
            writer.add_document(content=content)
    parser = QueryParser("content", index.schema)
    with index.searcher() as searcher:
        results = [searcher.search(parser.parse(query)) for query in ("学生", "apple", "深圳")]
        return [[hit.highlights("content") for hit in hits] for hits in results]


def replace_main_dictionary():
    jieba.set_dictionary(write_file("main.txt", "北京的 9 ns\n学生 9 n\n"))
    return [jieba.lcut("北京的学生"), jieba.analyse.extract_tags("北京的学生")]


PROGRAMS = [
    count_words_for_word_cloud,
    segment_in_worker_processes,
    expand_query,
    tag_sentences,
    filter_by_flag,
    match_slots_of_question,
    use_separate_dictionaries,
    tune_frequencies,
    extract_keywords,
    extract_keywords_with_unusual_arguments,
    extract_keywords_with_custom_files,
    search_with_whoosh,
    replace_main_dictionary,
]

if __name__ == "__main__":
    print(json.dumps({program.__name__: program() for program in PROGRAMS}))
