"""Gets an encryption key. No option takes one, as it would show in `ps` and the shell's history."""

import os
import sys

import typer

from wellkept import InvalidInput

KEY = "WELLKEPT_ENCRYPTION_KEY"


def new_key(variable: str) -> str:
    """The key in an environment variable or, without it, one typed twice at the terminal."""
    if key := os.environ.get(variable):
        return key
    if not sys.stdin.isatty():
        raise InvalidInput(f"Set {variable} to the new key, or run this in a terminal.")
    return str(typer.prompt("New key", hide_input=True, confirmation_prompt=True, err=True))
