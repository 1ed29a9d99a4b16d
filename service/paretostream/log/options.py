"""`--kafka-option NAME=VALUE`: typed for the client, and shown without secrets."""

import re
from collections.abc import Iterable, Mapping

from paretostream.log.base import LogError

# An allow list, so that a setting which a later client adds is hidden until it is known harmless.
_PUBLIC = re.compile(r"api_version|security_protocol|sasl_mechanism|group_id|client_id|\w+_ms")
_SECRET = re.compile(r"password|token|proxy")
_PROTOCOLS = "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"
# These stay text even if they look like numbers.
_TEXT = re.compile(r"sasl_\w+|ssl_(?!check_hostname)\w+|\w+_id|client_rack")


def parse_options(pairs: Iterable[str]) -> dict[str, object]:
    """Names are kafka-python's; `security.protocol` is read as `security_protocol`."""
    options = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals or not re.fullmatch(r"[a-z][a-z0-9_.]*", name):
            # Not repeated in the message: it may be a password.
            raise LogError("--kafka-option takes NAME=VALUE, such as security_protocol=SSL")
        name = name.replace(".", "_")
        options[name] = _typed(name, text)
    return options


def shown(name: str, value: object) -> str:
    return f"{name}={value if _PUBLIC.fullmatch(name) else '***'}"


def without_secrets(text: str, options: Mapping[str, object]) -> str:
    """For messages that others wrote: a broker may repeat what it was sent."""
    for name, value in options.items():
        if value and _SECRET.search(name):
            text = text.replace(str(value), "***")
    return text


def _typed(name: str, text: str) -> object:
    if name == "api_version":
        if not re.fullmatch(r"\d+(\.\d+){1,3}", text):
            raise LogError(f"api_version is a Kafka version such as 2.3, not {text!r}")
        return tuple(map(int, text.split(".")))
    if name == "security_protocol":
        # The client would take any other word for PLAINTEXT.
        if text.upper() not in _PROTOCOLS:
            raise LogError(f"security_protocol is one of {', '.join(_PROTOCOLS)}")
        return text.upper()
    if _TEXT.fullmatch(name):
        return text
    if re.fullmatch(r"-?\d+", text):
        return int(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)
