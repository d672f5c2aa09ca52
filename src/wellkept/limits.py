"""Sizes past which input is refused before any work is done on it, and how output is cut."""

TEXT_CHARS = 100_000  # a fact or a log entry
CONTENT_CHARS = 2_000_000  # a message or a document, as JSON
WITH_ATTACHMENTS_CHARS = 70_000_000  # a message with its images and files: 50 MB of them in base64
QUERY_CHARS = 100_000
REASON_CHARS = 1_000  # why a fact ended
NAME_BYTES = 512  # a user, project, environment, thread id, key, section, tag or source
TAGS = 100
JOINED = 32  # scopes that one read covers besides its own, and shared scopes that a key names
PROJECTS = 1_000  # of the same person, which do not count towards those
METADATA_CHARS = 65_536  # as JSON
JSON_DEPTH = 32
K = 1_000
BUDGET_TOKENS = 10_000_000
SPAN_DAYS = 365_000  # a time to live, or an age
ID = 2**63 - 1


def cut(text: str, most: int) -> str:
    """The first `most` characters of a text, and an ellipsis if there were more."""
    return text if len(text) <= most else text[:most] + "…"
