# The parameters that the neural segmenters share.
defaults:
  - rules
  - _self_

# The maximum number of positions in a training batch. Small corpora get smaller batches.
batch_tokens: 2048
# The maximum number of characters per input. Longer text is read in overlapping windows.
window: 128

# The name of the main corpus's standard. Add others with +corpus@standards.NAME=CORPUS.
standard: ${oc.select:train_corpus.name,${corpus.name}}
seed: ${seed}
# auto, cpu, cuda or cuda:N.
device: auto
# auto selects bfloat16 if the hardware supports it, and otherwise float32.
precision: auto
