"""The Open Inference Protocol's tensors as records: each input is one field's column."""

import math
import struct
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from paretostream.errors import UserError
from paretostream.records.batch import Batch, label_text
from paretostream.records.limits import MAX_FIELDS, MAX_MESSAGE_RECORDS
from paretostream.records.messages import Parsed, load

if TYPE_CHECKING:
    from paretostream.model.model import Model

Size = Annotated[int, Meta(ge=0, le=MAX_MESSAGE_RECORDS)]
Element = bool | int | float | str | None
NUMBER_TYPES = {
    "BOOL": "?",
    **{f"INT{bits}": f"<i{bits // 8}" for bits in (8, 16, 32, 64)},
    **{f"UINT{bits}": f"<u{bits // 8}" for bits in (8, 16, 32, 64)},
    **{f"FP{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
}
MAX_VALUES = 2_000_000
"""A binary value may take one byte to send, and takes about fifty in a record."""
LENGTH_PREFIX = struct.Struct("<I")


class InputParameters(Struct):
    binary_data_size: Annotated[int, Meta(ge=0)] | None = None


class InputTensor(Struct):
    name: str
    shape: Annotated[list[Size], Meta(max_length=2)]
    datatype: str
    data: list[Element | list[Element]] = []
    parameters: InputParameters | None = None


class RequestedOutput(Struct):
    name: str


class InferenceRequest(Struct):
    inputs: Annotated[list[InputTensor], Meta(min_length=1, max_length=MAX_FIELDS)]
    outputs: list[RequestedOutput] | None = None
    id: str | None = None


def read_request(body: bytes, json_length: int | None) -> tuple[InferenceRequest, Parsed]:
    """The request and its records. Binary tensors, the clients' default, follow the JSON."""
    end = len(body) if json_length is None else json_length
    try:
        request = msgspec.convert(load(body[:end]), InferenceRequest)
    except ValueError as error:
        raise UserError(f"not an inference request: {error}") from None
    if sum(math.prod(tensor.shape) for tensor in request.inputs) > MAX_VALUES:
        raise UserError(f"the inputs hold more than {MAX_VALUES:,} values: send them in parts")
    columns = {}
    for tensor in request.inputs:
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        start, end = end, end + (size or 0)
        columns[tensor.name] = _column(tensor, None if size is None else body[start:end])
    if len(columns) < len(request.inputs):
        raise UserError("two inputs have the same name")
    if len({len(column) for column in columns.values()}) > 1:
        raise UserError("the inputs differ in length: each needs one value a record")
    rows = zip(*columns.values(), strict=True)
    parsed = Parsed([], [], [], [])
    parsed.add(0, [dict(zip(columns, row, strict=True)) for row in rows])
    return request, parsed


def output_types(model: "Model", rows: int) -> dict[str, dict[str, Any]]:
    """`classes` names the columns of `scores` and `probabilities`."""
    integers = all(type(label) is int and abs(label) < 2**63 for label in model.classes)
    label, classes = "INT64" if integers else "BYTES", len(model.classes)
    return {
        name: {"name": name, "datatype": datatype, "shape": shape}
        for name, datatype, shape in (
            ("label", label, [rows]),
            ("scores", "FP64", [rows, classes]),
            ("probabilities", "FP64", [rows, classes]),
            ("classes", label, [classes]),
        )
    }


def outputs(model: "Model", batch: Batch, request: InferenceRequest) -> list[Any]:
    if len(batch) * len(model.classes) > MAX_VALUES:
        raise UserError(f"the scores would be more than {MAX_VALUES:,} values: send fewer records")
    prediction, types = model.predict(batch), output_types(model, len(batch))
    names = dict.fromkeys(o.name for o in request.outputs) if request.outputs else types
    if not names.keys() <= types.keys():
        raise UserError(f"unknown output: there are {', '.join(types)}")
    text = types["label"]["datatype"] == "BYTES"
    classes = np.array([label_text(c) if text else c for c in model.classes], object)
    data = {
        "label": classes[prediction.labels],
        "scores": prediction.scores,
        "probabilities": prediction.probabilities,
        "classes": classes,
    }
    return [types[name] | {"data": data[name].ravel().tolist()} for name in names]


def _column(tensor: InputTensor, binary: bytes | None) -> list[Any]:
    name = f"input {tensor.name[:100]!r}"
    if tensor.datatype != "BYTES" and tensor.datatype not in NUMBER_TYPES:
        raise UserError(f"{name} has the unknown datatype {tensor.datatype[:100]!r}")
    if math.prod(tensor.shape[1:]) != 1:
        raise UserError(f"{name} must have the shape [N] or [N, 1]: send one input for each field")
    try:
        values = _flat(tensor.data) if binary is None else _unpack(binary, tensor.datatype)
    except (ValueError, struct.error) as error:
        raise UserError(f"{name} has broken binary data: {error}") from None
    if len(values) != math.prod(tensor.shape):
        raise UserError(f"{name} has the shape {tensor.shape} but {len(values)} values")
    return values


def _flat(data: list[Element | list[Element]]) -> list[Any]:
    return [value for item in data for value in (item if isinstance(item, list) else [item])]


def _unpack(binary: bytes, datatype: str) -> list[Any]:
    if datatype != "BYTES":
        numbers = np.frombuffer(binary, NUMBER_TYPES[datatype]).tolist()
        return [number if math.isfinite(number) else None for number in numbers]
    texts, end = [], 0
    while end < len(binary):
        start = end + LENGTH_PREFIX.size
        end = start + LENGTH_PREFIX.unpack_from(binary, end)[0]
        texts.append(binary[start:end].decode())
    if end > len(binary):
        raise ValueError("it ends inside a text")
    return texts
