"""Input size limits. All are far above the largest public corpora."""

MAX_LINE_CHARACTERS = 50_000_000

# These two limit files that are read into memory. Streamed text may have any size.
MAX_FILE_BYTES = 2**30
MAX_FILE_LINES = 50_000_000

MAX_DICTIONARY_LINES = 10_000_000
MAX_FREQUENCY = 10**15
