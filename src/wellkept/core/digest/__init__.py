"""A conversation in a few of its own sentences. Nothing is stored, so nothing needs erasing."""
