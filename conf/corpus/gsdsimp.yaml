# Universal Dependencies 2.18: Chinese GSDSimp (simplified), CC BY-SA 4.0.
defaults:
  - shared/splits@_here_
  - _self_

_target_: pipelines.UniversalDependencies
name: gsdsimp
treebank: zh_gsdsimp

# Downloaded once, if $SEGBENCH_DATA/ud lacks the test file.
url: https://raw.githubusercontent.com/UniversalDependencies/UD_Chinese-GSDSimp/r2.18
train_sha256: 956636fe612a1166e8b19e7413fee2e73d68231aca2f0455be2c616b947d629d
dev_sha256: d03f1eeb93b16071bfbbe6c76b971554be87c9a2307b3f3a820dd7c07f73fb63
test_sha256: 3af8046a6f32477b4d5cf3dd06bbf38682a380fe77aade3f68de97e51ab94900
