"""Requests to a server: who they act for, when they are sent again, and what a refusal raises."""

import json
import random
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar, cast
from urllib.parse import quote, urlsplit

import httpx2

from wellkept import errors, forks
from wellkept.records import Scope
from wellkept.wire import codec
from wellkept.wire.calls import PATH, CallEffect

T = TypeVar("T")
ATTEMPTS = 4
FIRST_WAIT, LONGEST_WAIT = 0.25, 10  # in seconds
TIMEOUT = httpx2.Timeout(300, connect=5)  # an answer may wait for a language model
ERRORS: dict[str, type[errors.WellkeptError]] = {
    "bad_request": errors.InvalidInput,
    "conflict": errors.Conflict,
    "embedder_mismatch": errors.EmbedderMismatch,
    "forbidden": errors.Forbidden,
    "gone": errors.NotFound,
    "invalid_input": errors.InvalidInput,
    "model_error": errors.ModelError,
    "not_found": errors.NotFound,
    "rate_limited": errors.StoreUnavailable,
    "secret_refused": errors.SecretRefused,
    "storage_limit": errors.StorageLimit,
    "too_large": errors.InvalidInput,
    "unauthorized": errors.WrongKey,
    "unavailable": errors.StoreUnavailable,
}


class Connection:
    def __init__(self, url: str, key: str | None) -> None:
        self.url, self._closed = _checked(url), False
        if not key:
            raise errors.WrongKey(f"{self.url} needs a key: pass api_key, or set WELLKEPT_API_KEY.")
        if not (isinstance(key, str) and key.isascii() and key.strip().isprintable()):
            raise errors.WrongKey("That is not an API key. One begins with wk_.")
        self._key = key.strip()

    def call(
        self,
        name: str,
        effect: CallEffect,
        gives: type[T],
        headers: Mapping[str, str] | None = None,
        **body: Any,
    ) -> T:
        content = json.dumps({"arguments": {}} | body)
        return self.read(self.send(PATH + name, effect, headers or {}, content=content), gives)

    def read(self, answer: httpx2.Response, gives: type[T]) -> T:
        try:
            return cast(T, codec.adapter(cast(Any, gives)).validate_python(answer.json()))
        except ValueError:
            raise errors.StorageError(
                f"{self.url} gave an answer that is not wellkept's."
            ) from None

    def send(
        self,
        path: str,
        effect: CallEffect,
        headers: Mapping[str, str],
        method: str = "POST",
        **request: Any,
    ) -> httpx2.Response:
        """Give the answer or raise its error. What may pass is tried again, if that is safe."""
        if self._closed:
            raise errors.StorageError("This Memory has been closed.")
        if effect is CallEffect.STORES:
            headers = {**headers, "Idempotency-Key": uuid.uuid4().hex}
        for attempt in range(1, ATTEMPTS + 1):
            wait = FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(0.5, 1)
            try:
                response = self._client.request(method, self.url + path, headers=headers, **request)
            except httpx2.RequestError as error:
                untouched = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
                failure: errors.WellkeptError = errors.StoreUnavailable(
                    f"{self.url} did not answer: {str(error).rstrip('.') or type(error).__name__}."
                )
            else:
                if response.is_success:
                    return response
                failure, untouched = self._failure(response), response.status_code == 429
                with suppress(ValueError):
                    wait = max(wait, float(response.headers.get("Retry-After", 0)))
            if not isinstance(failure, errors.StoreUnavailable) or wait > LONGEST_WAIT:
                break
            if effect is CallEffect.TAKES and not untouched:
                raise errors.StoreUnavailable(f"{failure} It may have been done all the same.")
            if attempt < ATTEMPTS:
                time.sleep(wait)
        raise failure

    def close(self) -> None:
        self._closed = True
        self._client.close()

    @forks.per_process
    def _client(self) -> httpx2.Client:
        return httpx2.Client(headers={"X-API-Key": self._key}, timeout=TIMEOUT)

    def _failure(self, response: httpx2.Response) -> errors.WellkeptError:
        with suppress(ValueError, KeyError, TypeError):
            problem = response.json()
            return ERRORS.get(problem["code"], errors.StorageError)(problem["detail"])
        # Then a proxy has answered, or another program.
        status = response.status_code
        said = f"{self.url} answered {status} {response.reason_phrase}."
        if status == 413:
            return errors.InvalidInput(said)
        if status in (429, 502, 503, 504):
            return errors.StoreUnavailable(said)
        return errors.StorageError(f"{said} Is it the address of a wellkept server?")


def acting_for(scope: Scope, included: Sequence[Scope]) -> dict[str, str]:
    """The headers that name a scope, and those that are read with it."""
    own = (
        {"X-Shared-Scope": scope.shared} if scope.shared else {"X-End-User-ID-Encoded": scope.user}
    )
    own |= {"X-Project-ID-Encoded": scope.project, "X-Environment-Encoded": scope.environment}
    lists = {
        "X-Read-Shared": [each.shared for each in included if each.shared],
        "X-Read-Projects": [each.project for each in included if not each.shared],
    }
    named = {header: [name] for header, name in own.items()} | lists
    return {h: ",".join(quote(name, "") for name in names) for h, names in named.items() if names}


def _checked(url: str) -> str:
    with suppress(ValueError, httpx2.InvalidURL):
        parts = urlsplit(url)
        if httpx2.URL(url).host and not (
            parts.username or parts.password or parts.query or parts.fragment
        ):
            return url.rstrip("/")
    raise errors.InvalidInput(
        "Write a server's URL as https://host:port, and give its key as api_key."
    )
