"""How each failure is answered."""

import json
import logging
import math
from dataclasses import dataclass
from http import HTTPStatus

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from wellkept import (
    Conflict,
    EmbedderMismatch,
    InvalidInput,
    ModelError,
    NotFound,
    SecretRefused,
    StorageLimit,
    StoreUnavailable,
    limits,
)
from wellkept.server.logs import trace

log = logging.getLogger("wellkept.server")

# The most specific first.
STATUSES: dict[type[Exception], tuple[int, str]] = {
    SecretRefused: (422, "secret_refused"),
    StorageLimit: (413, "storage_limit"),
    Conflict: (409, "conflict"),
    InvalidInput: (422, "invalid_input"),
    NotFound: (404, "not_found"),
    EmbedderMismatch: (503, "embedder_mismatch"),
}
MODEL_FAILED = "The language model or the embedder failed. Try again later."
CODES = {404: "not_found", 405: "method_not_allowed", 413: "too_large"}


@dataclass(frozen=True)
class Problem:
    """Why a request failed: `detail` is for people and `code` for programs."""

    detail: str
    code: str
    retry_after: float | None = None


class Refusal(Exception):
    """A failure that belongs to HTTP, and has no counterpart in the library."""

    def __init__(self, status: int, code: str, detail: str, retry_after: float | None = None):
        self.status = status
        self.problem = Problem(detail, code, retry_after)


def answer(error: Exception) -> Response:
    refusal = _as_refusal(error)
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if refusal.status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    if refusal.problem.retry_after is not None:
        headers["Retry-After"] = str(math.ceil(refusal.problem.retry_after))
    body = {name: value for name, value in vars(refusal.problem).items() if value is not None}
    # As ASCII, since a message may quote a field's name, and that may not be valid Unicode.
    return Response(json.dumps(body), refusal.status, headers, "application/json")


def model_failure(error: ModelError) -> Refusal:
    """A provider's words may name the operator's account, key or host, so none are passed on."""
    log.warning("A model failed.\n%s", trace(error))
    return Refusal(502, "model_error", MODEL_FAILED)


def _as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case HTTPException(status_code=status):
            return Refusal(status, CODES.get(status, "bad_request"), error.detail)
        case RequestValidationError(body=bytes()):
            return Refusal(415, "not_json", "Send JSON, with Content-Type: application/json.")
        case RequestValidationError(body=str()) if error.errors()[0]["type"] == "json_invalid":
            where = error.errors()[0]["loc"][-1]
            return Refusal(422, "invalid_input", f"The body is not JSON, at character {where}.")
        case RequestValidationError():
            faults = (
                f"{limits.cut('.'.join(map(str, fault['loc'])), 200)}: {fault['msg']}"
                for fault in error.errors()[:5]
            )
            return Refusal(422, "invalid_input", "; ".join(faults))
        case ModelError():
            return model_failure(error)
        case StoreUnavailable():
            log.warning("%s", error)  # it names the file or host, which is not a caller's business
            return Refusal(503, "unavailable", "The store is not available. Try again.", 1)
    for kind, (status, code) in STATUSES.items():
        if isinstance(error, kind):
            return Refusal(status, code, str(error))
    log.error("A request failed.\n%s", trace(error))
    return Refusal(500, "internal_error", "The server failed. Its log says where.")
