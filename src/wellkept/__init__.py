"""Memory for AI agents that stays true, stays small in the prompt, and can really be erased."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

# A name is imported on first use, since imports are most of what a one-shot command costs.
_EXPORTS = {
    "api.documents": "DocumentStore",
    "api.keys": "ApiKeys",
    "api.memory": "Memory",
    "api.thread": "Thread",
    "api.user": "User write_once",
    "core.messages.parts": "MessageParts message_parts",
    "core.meter": "Meter",
    "core.promotion": "Change Promotion",
    "core.receipts": "Receipt",
    "core.review": "Review",
    "core.review.contradictions": "Contradiction",
    "core.sync.reports": "SyncChange Synced SyncNotice",
    "core.threads.window": "Window",
    "core.tokens": "count_tokens",
    "core.topics": "TOPICS",
    "core.transfer.reports": "Imported Skipped",
    "errors": """Conflict EmbedderMismatch Forbidden InvalidInput LocalOnly MissingExtra
        ModelError NotFound OutOfDate SecretRefused SideEffects StorageError
        StorageLimit StoreUnavailable WellkeptError WrongKey""",
    "models.embedders": "Embedder",
    "models.language": "Model named_model",
    "models.language_anthropic": "AnthropicModel",
    "models.language_openai": "OpenAIModel",
    "records": """ApiKey Check Context Digest Document Edit Fact Forgotten Hit Item Kind LogEntry
        Message Person DigestLine Remark Scope Section Stats Status Swept ThreadInfo Usage
        as_dict""",
    "search.signals": "describe_signal",
    "secrets": "redact",
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = sorted(_MODULES)

if TYPE_CHECKING:
    from wellkept.api.documents import DocumentStore as DocumentStore
    from wellkept.api.keys import ApiKeys as ApiKeys
    from wellkept.api.memory import Memory as Memory
    from wellkept.api.thread import Thread as Thread
    from wellkept.api.user import User as User
    from wellkept.api.user import write_once as write_once
    from wellkept.core.messages.parts import MessageParts as MessageParts
    from wellkept.core.messages.parts import message_parts as message_parts
    from wellkept.core.meter import Meter as Meter
    from wellkept.core.promotion import Change as Change
    from wellkept.core.promotion import Promotion as Promotion
    from wellkept.core.receipts import Receipt as Receipt
    from wellkept.core.review import Review as Review
    from wellkept.core.review.contradictions import Contradiction as Contradiction
    from wellkept.core.sync.reports import SyncChange as SyncChange
    from wellkept.core.sync.reports import Synced as Synced
    from wellkept.core.sync.reports import SyncNotice as SyncNotice
    from wellkept.core.threads.window import Window as Window
    from wellkept.core.tokens import count_tokens as count_tokens
    from wellkept.core.topics import TOPICS as TOPICS
    from wellkept.core.transfer.reports import Imported as Imported
    from wellkept.core.transfer.reports import Skipped as Skipped
    from wellkept.errors import Conflict as Conflict
    from wellkept.errors import EmbedderMismatch as EmbedderMismatch
    from wellkept.errors import Forbidden as Forbidden
    from wellkept.errors import InvalidInput as InvalidInput
    from wellkept.errors import LocalOnly as LocalOnly
    from wellkept.errors import MissingExtra as MissingExtra
    from wellkept.errors import ModelError as ModelError
    from wellkept.errors import NotFound as NotFound
    from wellkept.errors import OutOfDate as OutOfDate
    from wellkept.errors import SecretRefused as SecretRefused
    from wellkept.errors import SideEffects as SideEffects
    from wellkept.errors import StorageError as StorageError
    from wellkept.errors import StorageLimit as StorageLimit
    from wellkept.errors import StoreUnavailable as StoreUnavailable
    from wellkept.errors import WellkeptError as WellkeptError
    from wellkept.errors import WrongKey as WrongKey
    from wellkept.models.embedders import Embedder as Embedder
    from wellkept.models.language import Model as Model
    from wellkept.models.language import named_model as named_model
    from wellkept.models.language_anthropic import AnthropicModel as AnthropicModel
    from wellkept.models.language_openai import OpenAIModel as OpenAIModel
    from wellkept.records import ApiKey as ApiKey
    from wellkept.records import Check as Check
    from wellkept.records import Context as Context
    from wellkept.records import Digest as Digest
    from wellkept.records import DigestLine as DigestLine
    from wellkept.records import Document as Document
    from wellkept.records import Edit as Edit
    from wellkept.records import Fact as Fact
    from wellkept.records import Forgotten as Forgotten
    from wellkept.records import Hit as Hit
    from wellkept.records import Item as Item
    from wellkept.records import Kind as Kind
    from wellkept.records import LogEntry as LogEntry
    from wellkept.records import Message as Message
    from wellkept.records import Person as Person
    from wellkept.records import Remark as Remark
    from wellkept.records import Scope as Scope
    from wellkept.records import Section as Section
    from wellkept.records import Stats as Stats
    from wellkept.records import Status as Status
    from wellkept.records import Swept as Swept
    from wellkept.records import ThreadInfo as ThreadInfo
    from wellkept.records import Usage as Usage
    from wellkept.records import as_dict as as_dict
    from wellkept.search.signals import describe_signal as describe_signal
    from wellkept.secrets import redact as redact
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'wellkept' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"wellkept.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
