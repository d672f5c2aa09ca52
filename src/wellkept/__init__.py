"""Memory for AI agents that stays true, stays small in the prompt, and can really be erased."""

from wellkept.api.documents import DocumentStore
from wellkept.api.keys import ApiKeys
from wellkept.api.memory import Memory
from wellkept.api.thread import Thread
from wellkept.api.user import User, write_once
from wellkept.core.messages.parts import MessageParts, message_parts
from wellkept.core.meter import Meter
from wellkept.core.promotion import Change, Promotion
from wellkept.core.receipts import Receipt
from wellkept.core.review import Review
from wellkept.core.review.contradictions import Contradiction
from wellkept.core.sync.reports import SyncChange, Synced, SyncNotice
from wellkept.core.threads.window import Window
from wellkept.core.tokens import count_tokens
from wellkept.core.transfer.reports import Imported, Skipped
from wellkept.errors import (
    Conflict,
    EmbedderMismatch,
    Forbidden,
    InvalidInput,
    LocalOnly,
    MissingExtra,
    ModelError,
    NotFound,
    OutOfDate,
    SecretRefused,
    SideEffects,
    StorageError,
    StoreUnavailable,
    WellkeptError,
    WrongKey,
)
from wellkept.models.embedders import Embedder
from wellkept.models.language import Model, named_model
from wellkept.models.language_anthropic import AnthropicModel
from wellkept.models.language_openai import OpenAIModel
from wellkept.records import (
    ApiKey,
    Check,
    Context,
    Document,
    Edit,
    Fact,
    Forgotten,
    Hit,
    Item,
    Kind,
    LogEntry,
    Message,
    Scope,
    Section,
    Stats,
    Status,
    Swept,
    ThreadInfo,
    Usage,
    as_dict,
)
from wellkept.search.signals import describe_signal
from wellkept.secrets import redact

__version__ = "0.3.0"

DocumentsLike = DocumentStore
ThreadLike = Thread
UserLike = User

__all__ = [
    "AnthropicModel",
    "ApiKey",
    "ApiKeys",
    "Change",
    "Check",
    "Conflict",
    "Context",
    "Contradiction",
    "Document",
    "DocumentStore",
    "DocumentsLike",
    "Edit",
    "Embedder",
    "EmbedderMismatch",
    "Fact",
    "Forbidden",
    "Forgotten",
    "Hit",
    "Imported",
    "InvalidInput",
    "Item",
    "Kind",
    "LocalOnly",
    "LogEntry",
    "Memory",
    "Message",
    "MessageParts",
    "Meter",
    "MissingExtra",
    "Model",
    "ModelError",
    "NotFound",
    "OpenAIModel",
    "OutOfDate",
    "Promotion",
    "Receipt",
    "Review",
    "Scope",
    "SecretRefused",
    "Section",
    "SideEffects",
    "Skipped",
    "Stats",
    "Status",
    "StorageError",
    "StoreUnavailable",
    "Swept",
    "SyncChange",
    "SyncNotice",
    "Synced",
    "Thread",
    "ThreadInfo",
    "ThreadLike",
    "Usage",
    "User",
    "UserLike",
    "WellkeptError",
    "Window",
    "WrongKey",
    "as_dict",
    "count_tokens",
    "describe_signal",
    "message_parts",
    "named_model",
    "redact",
    "write_once",
]
