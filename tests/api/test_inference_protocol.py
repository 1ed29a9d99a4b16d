import numpy as np
import pytest
from tritonclient.http import InferenceServerClient, InferInput, InferRequestedOutput
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.support.api import fraud_model

NAME = "paretostream"


@pytest.fixture
def triton(client):
    with InferenceServerClient(client.base_url.netloc.decode()) as triton:
        yield triton


def tensor(name, values, binary=True):
    made = InferInput(name, list(values.shape), np_to_triton_dtype(values.dtype))
    return made.set_data_from_numpy(values, binary_data=binary)


def test_triton_client_reads_health_and_metadata(triton, source):
    assert triton.is_server_live()
    assert triton.is_server_ready()
    assert triton.is_model_ready(NAME, source.model.version)
    assert not triton.is_model_ready("other")
    assert not triton.is_model_ready(NAME, "1")
    assert triton.get_server_metadata()["name"] == NAME
    inputs = triton.get_model_metadata(NAME)["inputs"]
    assert [tensor["name"] for tensor in inputs] == ["amount", "card.country", "age"]

    source.model = None
    assert not triton.is_server_ready()
    assert not triton.is_model_ready(NAME)


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
def test_triton_client_gets_what_predict_gives(triton, client, source, binary, dtype):
    amounts, countries = [500, 1, 1], ["SE", "XX", "Å"]
    inputs = [
        tensor("amount", np.array(amounts, dtype)[:, None], binary),
        tensor("card.country", np.array(countries, object), binary),
    ]
    result = triton.infer(NAME, inputs, request_id="r1")

    records = [{"amount": a, "card.country": c} for a, c in zip(amounts, countries, strict=True)]
    expected = client.post("/predict", json=records).json()["predictions"]
    assert result.as_numpy("label").tolist() == ["fraud", "fraud", "ok"]
    assert result.as_numpy("classes").tolist() == list(expected[0]["scores"])
    for name in ("scores", "probabilities"):
        rounded = [[float(f"{share:.9g}") for share in row] for row in result.as_numpy(name)]
        assert rounded == [list(row[name].values()) for row in expected]
    assert result.get_response()["id"] == "r1"
    assert result.get_response()["model_version"] == source.model.version


@pytest.mark.parametrize("binary", [True, False])
def test_integer_labels_stay_integers_and_nan_is_missing(triton, source, binary):
    source.model = fraud_model((0, -1))
    inputs = [tensor("amount", np.array([500, np.nan, np.inf]), binary)]
    result = triton.infer(NAME, inputs, outputs=[InferRequestedOutput("label")])

    assert result.as_numpy("label").tolist() == [-1, 0, 0]
    assert result.as_numpy("scores") is None


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"amount": np.ones((2, 3))}, "one input for each field"),
        ({"amount": np.ones(2), "age": np.ones(3)}, "differ in length"),
        ({"input-0": np.ones(2)}, "no known field"),
    ],
)
def test_triton_client_is_told_the_cause_of_a_refusal(triton, columns, cause):
    with pytest.raises(InferenceServerException, match=cause):
        triton.infer(NAME, [tensor(name, values) for name, values in columns.items()])


def test_small_request_cannot_ask_for_more_scores_than_fit_in_memory(triton, source):
    source.model = fraud_model(tuple(range(256)))
    with pytest.raises(InferenceServerException, match="send fewer records"):
        triton.infer(NAME, [tensor("amount", np.ones(10_000, np.int8))])
