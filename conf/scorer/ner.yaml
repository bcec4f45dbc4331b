# Entity-level precision, recall and F1.
_target_: scorers.EntityScorer

# strict: an entity's tags must follow the scheme. lenient: decode as conlleval does.
mode: strict
# auto infers it from the gold. Or IOB1, IOB2, IOE1, IOE2, IOBES, BILOU, BMES, BIOS or IO.
scheme: auto
