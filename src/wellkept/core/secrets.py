"""Recognises credentials, so that they are not remembered or indexed."""

import re
from collections.abc import Mapping

from wellkept.errors import SecretRefused

_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*")


def refuse(row: Mapping[str, object]) -> None:
    """Raise if any column of a fact or log entry holds a credential."""
    if any(isinstance(value, str) and _PRIVATE_KEY.search(value) for value in row.values()):
        raise SecretRefused("This looks like a private key, so it was not stored.")


def redact(text: str) -> str:
    """The text without its credentials."""
    return _PRIVATE_KEY.sub("[secret]", text)
