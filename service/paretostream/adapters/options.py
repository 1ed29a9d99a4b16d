"""An estimator's parameters as the options that the command line gives the same names."""

import re
from collections.abc import Container, Iterable, Mapping
from typing import Any, TypeVar

import msgspec
import numpy as np

from paretostream.errors import UserError
from paretostream.records.batch import class_key
from paretostream.records.flatten import scalar
from paretostream.records.schema import Schema

Options = TypeVar("Options", bound=msgspec.Struct)
Fields = str | Iterable[str | int]

FIELD_LISTS = ("ignore", "features", "categorical")


def options_of(kind: type[Options], parameters: Mapping[str, Any]) -> Options:
    """Those of the parameters that are options of this kind, checked. None is the default."""
    given = {
        name: _plain(name, parameters[name])
        for name in kind.__struct_fields__
        if parameters.get(name) is not None
    }
    try:
        return msgspec.convert(given, kind)
    except msgspec.ValidationError as error:
        message = in_python_words(str(error))
        if "random_state" in parameters:
            message = message.replace("seed", "random_state")
        raise UserError(message) from None


def schema_of(parameters: Mapping[str, Any], label: str | None, fields: Container[str]) -> Schema:
    """Labels come apart from the features here, so their name must not hide a field."""
    label = label or Schema().label
    while label in fields:
        label += "_"
    id_field = parameters["id_field"] or label
    return options_of(Schema, {**parameters, "label": label, "id_field": id_field})


def in_python_words(message: str) -> str:
    """`--max-fpr` is `max_fpr` here."""
    message = re.sub(r"(.*) - at `\$\.(\w+).*`", r"\2: \1", message)
    message = message.replace("--label probably names", "y is probably")
    return re.sub(r"--([a-z][a-z-]*)", lambda flag: flag[1].replace("-", "_"), message)


def as_list(fields: Any) -> list[Any]:
    """None, one field or several, as a list."""
    if fields is None:
        return []
    return list(fields) if np.iterable(fields) and not isinstance(fields, str) else [fields]


def _plain(name: str, value: Any) -> object:
    if name in FIELD_LISTS:
        return sorted(set(map(str, as_list(value))))
    if name == "positive":
        return class_key(scalar(value))  # type: ignore[arg-type]
    return value.item() if isinstance(value, np.generic) else value
