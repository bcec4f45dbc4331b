# An existing token-classification checkpoint with BI or BMES labels. Needs the extra neural.
defaults:
  - shared/rules@_here_
  - _self_

_target_: segmenters.HuggingFace
name: huggingface

# A directory, or a name on the Hugging Face hub, which is downloaded once.
model: ???
# The maximum number of tokens per input. null is the checkpoint's limit, up to 510.
window: null
# auto, cpu, cuda or cuda:N.
device: auto
# float32, or bfloat16 if the hardware supports it.
precision: float32

# false: the checkpoint sees the original text, and the default rules do not change its words.
normalize: false
