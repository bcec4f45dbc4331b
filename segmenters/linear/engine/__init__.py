"""The parts of a linear sequence labeller that depend on neither its tags nor its features.

A labeller counts its feature keys (`index`), builds a `FeatureMatrix` (`matrix`), composes an epoch
kernel from its loss and the steps in `adagrad`, passes that to `run_epochs` (`epochs`), and keeps
the result as `QuantizedWeights` (`weights`).
"""
