import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from paretostream.log.embedded.log import EmbeddedLog
from tests.support.api import HOSTILE, Source, busy_report, fraud_model, serving

CHECKS = [status_code_conformance, response_schema_conformance]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    writer = EmbeddedLog(tmp_path_factory.mktemp("state") / "log.sqlite").writer()
    model = fraud_model(HOSTILE, fields=("time", "a2"))
    with serving(Source(model, busy_report(HOSTILE)), writer) as client:
        yield client


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_generated_requests_get_a_documented_answer_and_no_server_error(service, mode):
    schema = schemathesis.openapi.from_url(str(service.base_url.join("/openapi.json")))
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 10

    def check(case):
        if case.path.endswith("/infer"):  # Any other name is refused before the body is read.
            case.path_parameters["name"] = "paretostream"
        response = case.call(timeout=60)
        assert response.status_code < 500
        case.validate_response(response, checks=CHECKS)

    quick = settings(max_examples=20, suppress_health_check=list(HealthCheck))
    for operation in operations:
        if operation.method == "post" or mode == schemathesis.GenerationMode.POSITIVE:
            quick(given(case=operation.as_strategy(mode))(check))()


@pytest.mark.parametrize("route", ["/predict", "/learn", "/test", "/labels"])
def test_documented_examples_are_accepted(service, route):
    forms = service.get("/openapi.json").json()["paths"][route]["post"]["requestBody"]["content"]

    for example in forms["application/json"]["examples"].values():
        assert service.post(route, json=example["value"]).is_success
    assert service.post(route, content=forms["application/x-ndjson"]["example"]).is_success
