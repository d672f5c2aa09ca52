"""What is derived from the signatures in `api/`: the codec, the client, and the REST bodies."""
