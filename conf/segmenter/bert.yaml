# A pretrained encoder, fine-tuned (open track). Needs the extra neural. Without a GPU, see bert_cpu.
defaults:
  - shared/neural@_here_
  - _self_

_target_: segmenters.Bert
name: bert

# A BERT-style encoder: a directory, or a name on the Hugging Face hub, which is downloaded once.
encoder: google-bert/bert-base-chinese
# Keep only the first N layers. null keeps all.
layers: null
dropout: 0.1
label_smoothing: 0.0

epochs: 3
# The peak learning rate, between linear warm-up and linear decay.
learning_rate: 8.0e-5
# Early stopping: the number of epochs without a higher dev F1.
patience: 2
