"""Part-of-speech tagging: a greedy linear classifier over the words of a segmenter."""
