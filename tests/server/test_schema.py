"""Schemathesis makes valid and invalid requests from the OpenAPI document."""

import os

import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

EXAMPLES = int(os.environ.get("WELLKEPT_TEST_EXAMPLES", 8))  # for each operation


def test_no_request_gives_a_server_error(request, open_memory, serve):
    # One store is enough for the time it takes, and PostgreSQL is the stricter about values.
    store = "postgres_url" if os.environ.get("WELLKEPT_TEST_POSTGRES") else "path"
    memory = open_memory(request.getfixturevalue(store))
    user = memory.user("u-42")
    _, secret = memory.keys.create(user="u-42")
    schema = schemathesis.openapi.from_url(f"{serve(memory, rate_limit=0)}/openapi.json")

    for result in schema.get_all_operations():
        user.thread("0").add("user", "Hello")
        exercise(result.ok(), secret, user.remember("Owns a canoe").id)


def exercise(operation, secret, id):
    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(st.one_of([operation.as_strategy(mode) for mode in GenerationMode]), st.booleans())
    def check(case, exists):
        if exists and "id" in case.path_parameters:
            case.path_parameters["id"] = id
        case.call_and_validate(
            headers={"X-API-Key": secret, "X-End-User-ID": "u-42"},
            checks=[not_a_server_error, response_schema_conformance],
        )

    check()
