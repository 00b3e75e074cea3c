import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.app.http.calls import TOKEN, bearer, jpeg
from tests.running import serving

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.fixture(scope="module")
def api(copy_of_album):
    with serving("--collection", copy_of_album(), "--token", TOKEN) as client:
        config = schemathesis.Config.from_dict({"phases": {"coverage": {"enabled": False}}})
        yield schemathesis.openapi.from_url(str(client.base_url.join("/openapi.json")), config=config)


schema = schemathesis.pytest.from_fixture("api")


@schema.parametrize()
@settings(max_examples=10, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
def test_generated_requests_get_no_server_error_and_only_documented_answers(case):
    # Random bytes are never an image, so every other upload becomes one, and reaches the engine.
    if isinstance(case.body, dict) and isinstance(
        file := getattr(case.body.get("file"), "data", None), bytes
    ):
        case.body["file"] = file if len(file) % 2 else jpeg("china", 5)
    case.call_and_validate(headers=bearer(), checks=CHECKS)
