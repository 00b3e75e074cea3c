import schemathesis
from hypothesis import HealthCheck, Phase, assume, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.app.http.calls import TOKEN, bearer, jpeg
from tests.running import serving

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


def probe(operation, mode):
    """The statuses that generated requests got."""
    statuses = set()

    @settings(max_examples=6, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy(generation_mode=mode))
    def send(case):
        assume(len(str(case.query)) < 8000)  # the HTTP parser itself refuses a far longer address
        # Random bytes are never an image, so an upload that is to be valid becomes one, and reaches the engine.
        if mode.is_positive and isinstance(case.body, dict) and "file" in case.body:
            case.body["file"] = jpeg("china", 5)
        statuses.add(case.call_and_validate(headers=bearer(), checks=CHECKS).status_code)

    send()
    return statuses


def test_generated_requests_get_no_server_error_and_only_documented_answers(album_collection):
    statuses = set()
    with serving("--collection", album_collection, "--token", TOKEN) as client:
        api = schemathesis.openapi.from_url(str(client.base_url.join("/openapi.json")))
        for operation in (found.ok() for found in api.get_all_operations()):
            statuses |= probe(operation, schemathesis.GenerationMode.POSITIVE)
            if list(operation.iter_parameters()):
                statuses |= probe(operation, schemathesis.GenerationMode.NEGATIVE)
    assert statuses >= {200, 201, 204, 404, 422}
