"""Memory for AI agents that stays true, stays small in the prompt, and can really be erased."""

from wellkept.core.memory import Memory
from wellkept.core.threads.thread import Thread
from wellkept.core.tokens import count_tokens
from wellkept.core.user import User
from wellkept.errors import (
    Conflict,
    EmbedderMismatch,
    InvalidInput,
    MissingExtra,
    ModelError,
    NotFound,
    SecretRefused,
    StorageError,
    StoreUnavailable,
    WellkeptError,
    WrongKey,
)
from wellkept.records import (
    Check,
    Context,
    Document,
    Fact,
    Forgotten,
    Hit,
    Item,
    LogEntry,
    Message,
    Scope,
    Stats,
    as_dict,
)

__version__ = "0.1.0"

__all__ = [
    "Check",
    "Conflict",
    "Context",
    "Document",
    "EmbedderMismatch",
    "Fact",
    "Forgotten",
    "Hit",
    "InvalidInput",
    "Item",
    "LogEntry",
    "Memory",
    "Message",
    "MissingExtra",
    "ModelError",
    "NotFound",
    "Scope",
    "SecretRefused",
    "Stats",
    "StorageError",
    "StoreUnavailable",
    "Thread",
    "User",
    "WellkeptError",
    "WrongKey",
    "as_dict",
    "count_tokens",
]
