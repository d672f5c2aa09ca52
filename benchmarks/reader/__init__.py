"""Trains the reader: `make reader`. It needs PyTorch and a few minutes."""
