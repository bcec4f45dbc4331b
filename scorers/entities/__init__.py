"""Named entity recognition: tags and entity lists, scored as labelled character spans."""
