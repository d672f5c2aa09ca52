"""The rules of memory, each in one place."""
