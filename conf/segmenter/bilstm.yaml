# A BiLSTM over character and bigram embeddings, trained from scratch. Needs the extra neural.
defaults:
  - shared/neural@_here_
  - _self_

_target_: segmenters.BiLSTM
name: bilstm

character_size: 128
bigram_size: 64
# Units in each direction.
hidden_size: 192
layers: 1
dropout: 0.5
# The probability that training replaces a frequent character or bigram with the unknown symbol.
symbol_dropout: 0.1
label_smoothing: 0.1

epochs: 12
# The peak learning rate, between linear warm-up and linear decay.
learning_rate: 0.008
# Early stopping: the number of epochs without a higher dev F1.
patience: 5
