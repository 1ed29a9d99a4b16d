import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.exceptions import HTTPException

from paretostream.api import slices
from tests.support.api import fraud_model

VALUES = st.sampled_from([1, "a", "},{", "}\n{", {"b": 2}, [{"c": 1}, {"c": 2}], float("nan")])
ITEMS = st.dictionaries(st.sampled_from("xyz"), VALUES) | st.just({"x": 1}) | st.just(7)
FORMS = [
    json.dumps,
    lambda items: json.dumps(items, indent=1),
    lambda items: json.dumps(items)[:-1],
    lambda items: "\n".join(map(json.dumps, items)) + "\n",
    lambda items: "\r\n".join(map(json.dumps, items)).replace("7", ""),
]


def outcome(read):
    try:
        parts = read()
    except HTTPException as refusal:
        return refusal.detail
    rows = [row for part in parts for row in zip(part.lines, part.records, strict=True)]
    return rows, [reject for part in parts for reject in part.rejects]


@settings(max_examples=300)
@given(st.lists(ITEMS, max_size=12), st.sampled_from(FORMS), st.integers(1, 40))
def test_slices_hold_what_the_whole_body_holds_wherever_it_is_cut(items, form, size):
    body = form(items).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(slices, "SLICE_BYTES", size)
        sliced = outcome(lambda: list(slices.read_slices(body)))
    assert sliced == outcome(lambda: [slices.read_records(body)])


def test_bad_record_late_in_a_large_body_is_named_by_its_place(client):
    response = client.post("/predict", json=[{"amount": 1}] * 30_000 + [{"other": 1}])
    assert response.status_code == 422
    assert response.json()["error"].startswith("record 30001: no known field")


def test_records_and_answers_of_a_large_request_are_never_all_in_memory(client, source):
    source.model = fraud_model(tuple(f"class {n}" for n in range(9)))
    body = json.dumps([{"amount": 500}] * 60_000).encode()
    client.post("/predict", json=[{"amount": 500}] * 1000)
    tracemalloc.start()
    try:
        with client.stream("POST", "/predict", content=body) as response:
            received = sum(map(len, response.iter_bytes()))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert received > 25 * len(body)
    assert peak < 6 * len(body)
