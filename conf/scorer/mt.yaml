# BLEU, chrF, TER, WER and CER.
_target_: scorers.TranslationScorer

# auto picks zh for Chinese references and char for other unspaced scripts.
# Or 13a, zh, char, intl or none.
tokenize: auto
# BLEU's smoothing of n-gram orders without a match: exp or none.
smoothing: exp
# BLEU's maximum n-gram order.
max_order: 4
# Ignore letter case in BLEU, WER and CER.
lowercase: false

# The metrics beside BLEU.
chrf: true
ter: true
# WER and CER.
error_rates: true
