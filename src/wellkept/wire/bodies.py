"""The fields of a REST request, from the signature of the call that it makes."""

import inspect
import json
from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from typing import Annotated, Any, get_origin

from pydantic import AfterValidator, Field, GetPydanticSchema, Json

from wellkept import limits
from wellkept.records import Kind, as_dict
from wellkept.wire.calls import Handle, PublicCall
from wellkept.wire.codec import BATCH, adapter, json_type, mentions

_FROM_SECONDS = Annotated[float, Field(gt=0, le=1e10), AfterValidator(lambda n: timedelta(0, n))]
Seconds = Annotated[timedelta, GetPydanticSchema(lambda _, schema_of: schema_of(_FROM_SECONDS))]
_CONDITIONS: Any = Annotated[Any, Json]
LONGEST = {"tags": limits.TAGS, "exclude": 100_000}  # other lists hold up to a batch


def fields_of(call: PublicCall, *, in_url: bool) -> dict[str, Any]:
    """Each parameter that JSON can carry, as `pydantic.create_model` takes it."""
    return {
        name: _field(parameter, in_url)
        for name, parameter in call.signature.parameters.items()
        if not mentions(parameter.annotation, Callable)
    }


def _field(parameter: inspect.Parameter, in_url: bool) -> tuple[Any, Any]:
    name, annotation = parameter.name, parameter.annotation
    if parameter.default is parameter.empty:
        default: Any = [] if parameter.kind is parameter.VAR_POSITIONAL else ...
    else:
        default = None if parameter.default is ... else parameter.default
        default = json.loads(json.dumps(default, default=as_dict))
    if in_url and mentions(annotation, Mapping):
        return _CONDITIONS, default
    kind = list[Kind] if name == "kinds" else json_type(annotation, _as_sent)
    if get_origin(kind) is list:
        return kind, Field(default, max_length=LONGEST.get(name, BATCH), fail_fast=True)
    return kind, default


def _as_sent(kind: Any) -> Any:
    if kind in (date, datetime, Handle):  # a user is named by their project
        return str
    if hasattr(kind, "__dataclass_fields__"):  # a record, sent back as it was given out
        return Annotated[dict[str, Any], AfterValidator(adapter(kind).validate_python)]
    return Seconds if kind is timedelta else kind
