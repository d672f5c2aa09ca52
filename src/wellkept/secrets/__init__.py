"""Keeps credentials from being remembered or indexed."""

from collections.abc import Iterator, Mapping

from wellkept.errors import SecretRefused

MASK = "[secret]"


def refuse(fields: Mapping[str, object]) -> None:
    """Raise if any field of a fact or log entry holds a credential."""
    from wellkept.secrets import credentials

    for field, text in _readings(fields):
        for found in credentials.find(text):
            raise SecretRefused(
                f"There seems to be {found.kind} in the {field}, so nothing was stored. "
                "Note where it is kept instead, or opt out with allow_secrets."
            )


def redact(text: str) -> str:
    """The text without its credentials."""
    from wellkept.secrets import credentials

    pieces, done = [], 0
    for start, end, _ in sorted(credentials.find(text)):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _readings(fields: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    for field, value in fields.items():
        yield from ((field, text) for text in _texts(value))
    # "hunter2" is harmless until it stands under the key "password".
    for label in ("key", "section"):
        if fields.get(label) and fields.get("text"):
            yield "text", f"{fields[label]}: {fields['text']}"


def _texts(value: object, label: str = "") -> Iterator[str]:
    """The strings in a JSON value, each after the name that it stands under."""
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield name
            yield from _texts(inner, f"{name}: ")
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _texts(inner, label)
    elif isinstance(value, str) or (label and isinstance(value, int)):
        yield f"{label}{value}"
