"""A replacement for the `jieba` module. Its functions are the methods of the tokenizer `dt`.

`posseg` and `analyse` use that tokenizer too. The model is loaded at first use.
"""

import logging

from segmenters.adapters.jieba.tokenizer import Tokenizer

DEFAULT_DICT = None
default_logger = logging.getLogger("segmenters")
is_paddle_enabled = False

dt = Tokenizer()

add_word = dt.add_word
cut = dt.cut
cut_for_search = dt.cut_for_search
del_word = dt.del_word
get_dict_file = dt.get_dict_file
initialize = dt.initialize
lcut = dt.lcut
lcut_for_search = dt.lcut_for_search
load_userdict = dt.load_userdict
set_dictionary = dt.set_dictionary
set_model = dt.set_model
suggest_freq = dt.suggest_freq
tokenize = dt.tokenize
user_word_tag_tab = dt.user_word_tag_tab


def get_FREQ(k: str, d: int | None = None) -> int | None:
    """Look up a word's frequency in the shared dictionary.

    Args:
        k: The word.
        d: The result if the dictionary lacks it.
    """
    return dt.FREQ.get(k, d)


def setLogLevel(log_level: int | str) -> None:
    """Set the level of the `segmenters` logger.

    Args:
        log_level: A level of the `logging` module.
    """
    default_logger.setLevel(log_level)


def enable_paddle() -> None:
    """Let `use_paddle=True` select that mode's flags in `posseg`. PaddlePaddle is not used."""
    global is_paddle_enabled
    is_paddle_enabled = True


def enable_parallel(processnum: int | None = None) -> None:
    """Initialize the tokenizer, and start no processes: they would cost more than they save.

    Args:
        processnum: Ignored.
    """
    dt.initialize()


def disable_parallel() -> None:
    """Do nothing, since `enable_parallel` starts no processes."""
