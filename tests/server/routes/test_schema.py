"""The OpenAPI schema: true, documented, and nothing that it allows or forbids gives a 5xx."""

import re
from pathlib import Path

import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from fixtures.serving import BEARER, Server, arranged, settle, write_families

EXAMPLES = 4


def test_no_request_gives_a_server_error(tmp_path):
    # With a host allowed, no path that is made up can add a folder of this machine.
    arguments = write_families(tmp_path / "photos"), "--allow-host", "photos.example"
    with Server(tmp_path / "library", *arguments) as server:
        settle(server.client)
        arranged(server.client)
        schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json", headers=BEARER)
        operations = [result.ok() for result in schema.get_all_operations()]
        assert len(operations) > 25
        for operation in operations:
            fuzz(operation, GenerationMode.POSITIVE)
            fuzz(operation, GenerationMode.NEGATIVE)


def fuzz(operation, mode):
    @given(operation.as_strategy(generation_mode=mode))
    @settings(max_examples=EXAMPLES, deadline=None, suppress_health_check=list(HealthCheck))
    def call(case):
        checks = [not_a_server_error, response_schema_conformance]
        case.call_and_validate(headers=BEARER, checks=checks, timeout=120)

    if mode == GenerationMode.POSITIVE or operation.query or operation.path_parameters:
        call()


def test_every_route_is_in_the_docs(client):
    docs = Path(__file__).parents[3] / "docs"
    text = "".join(page.read_text("utf-8") for page in docs.glob("*.md"))
    documented = set(re.findall(r"`([A-Z]+ /api/[^`?]*)", text))
    paths = client.get("/openapi.json").json()["paths"]
    assert {f"{verb.upper()} {path}" for path in paths for verb in paths[path]} == documented
