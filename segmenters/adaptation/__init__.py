"""Domain adaptation: self-training, stacking, distillation and active learning."""
