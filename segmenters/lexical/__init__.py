"""Segmenters that stand on a word list: maximum matching, the word graph and its HMM, jieba."""
