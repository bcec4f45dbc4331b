# Universal Dependencies 2.18: Chinese GSD (traditional), CC BY-SA 4.0.
defaults:
  - shared/splits@_here_
  - _self_

_target_: pipelines.UniversalDependencies
name: gsd
treebank: zh_gsd

# Downloaded once, if $SEGBENCH_DATA/ud lacks the test file.
url: https://raw.githubusercontent.com/UniversalDependencies/UD_Chinese-GSD/r2.18
train_sha256: de36e605a4786edb00097165cfc0ee425ab668a2dfc1da7ce4652ba4d2585b1e
dev_sha256: 09374c8361400861a536ae94a1d7710e1cdd72285c32b9764d94d2d956b4ae02
test_sha256: ff01a3d01d62b623756396085e78bdaeefb7c2b7935a890dde5b18e92712d54f
