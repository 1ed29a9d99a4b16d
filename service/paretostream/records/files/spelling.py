"""Numbers as a CSV file spells them."""

import re

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from paretostream.records.values import read_value

_DECIMAL_COMMA = r"^([+-]?[0-9]*),([0-9]+(?:[eE][+-]?[0-9]+)?)$"
_THOUSANDS = (
    r"^[+-]?[1-9][0-9]{0,2}(?:"
    r"(?:,[0-9]{3})+(?:\.[0-9]+)?"
    r"|(?:\.[0-9]{3})+,[0-9]+"
    # Not three points, which is an IP address.
    r"|(?:\.[0-9]{3}){2}"
    r"|(?:['’\x{a0}\x{202f}][0-9]{3})+(?:[.,][0-9]+)?"  # noqa: RUF001
    r")$"
)
_AMOUNT = r"[0-9][0-9,.]*[.,][0-9]+"
_MONEY = (
    rf"^(?:\({_AMOUNT}\)|{_AMOUNT}-"
    rf"|[-(]?\p{{Sc}} ?-?{_AMOUNT}\)?"
    rf"|-?{_AMOUNT}[ \x{{a0}}]?\p{{Sc}})$"
)
_DRESSED = {
    _THOUSANDS: "seems to have thousands separators",
    _MONEY: "seems to be an amount with a currency sign, brackets or a trailing minus",
}
_TYPESET = r"^[\x{2212}\x{ff0b}-\x{ff0e}\x{ff10}-\x{ff19}0-9.,-]+$"
"""Numbers that may have a true minus sign or full-width digits."""
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?")


class Ambiguous(ValueError):
    def __init__(self, index: int, text: str, cause: str) -> None:
        super().__init__(
            f"{text!r} {cause}; save plain numbers, or name the column in --categorical"
        )
        self.index = index


def unpadded(values: pa.Array) -> pa.Array:
    """Arrow takes quotes that follow a space for part of the text."""
    if pc.any(pc.starts_with(values, ' "')).as_py():
        values = pc.replace_substring_regex(values, r'^ "(.*)" *$', r"\1")
    return pc.ascii_trim_whitespace(values)


def respell(values: pa.Array, separator: str, *, categorical: bool) -> pa.Array:
    """Without padding, and with decimal points. A number that would pass for text is refused."""
    values = unpadded(values)
    if not pc.all(pc.string_is_ascii(values), min_count=0).as_py():
        plain = pc.replace_substring(pc.utf8_normalize(values, "NFKC"), "\u2212", "-")
        values = pc.if_else(pc.match_substring_regex(values, _TYPESET), plain, values)
    if separator != ",":
        values = pc.replace_substring_regex(values, _DECIMAL_COMMA, r"\1.\2")
    for pattern, cause in () if categorical else _DRESSED.items():
        if found := pc.indices_nonzero(pc.match_substring_regex(values, pattern))[:1].to_pylist():
            raise Ambiguous(found[0], values[found[0]].as_py(), cause)
    return values


def json_value(text: str | None) -> object:
    """A cell as JSON: a number, digit for digit, if JSON can spell it so."""
    if text is None or read_value(text) is None:
        return None
    return msgspec.Raw(text) if _JSON_NUMBER.fullmatch(text) and text != "-0" else text
