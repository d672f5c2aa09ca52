"""Recall: from a request to the memories that answer it, and to the block for a prompt."""
