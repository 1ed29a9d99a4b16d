"""Instructions as short text, such as `r1*=x3>2.5` or `r0+=-0.75*r1`, and back.

`x3` is a model's fourth field and `k0` its first category; `?` is a missing value.
"""

import math
import re
from collections.abc import Sequence

import numpy as np

from paretostream.errors import UserError
from paretostream.programs.instructions import INSTRUCTION, LARGEST, REGISTERS, Code, Op, Source
from paretostream.records.cells import MISSING_BITS, bits_of

OP_SIGNS = {
    Op.SET: "=",
    Op.ADD: "+=",
    Op.SUB: "-=",
    Op.MUL: "*=",
    Op.DIV: "/=",
    Op.COS: "=cos ",
    Op.LOG: "=log ",
    Op.EXP: "=exp ",
    Op.FLIP: "=flip ",
}
SOURCE_FORMS = {
    Source.REGISTER: "r{index}",
    Source.ONE: "1",
    Source.NUMBER: "x{index}@{low}",
    Source.ABOVE: "x{index}>{low}",
    Source.BELOW: "x{index}<={low}",
    Source.RAMP: "x{index}[{low},{high}]",
    Source.IS: "x{index}=={category}",
    Source.IS_NOT: "x{index}!={category}",
}

_LARGEST_TEXT = float(str(np.float32(LARGEST)))
_NUMBER = r"-?[0-9]{1,24}(?:\.[0-9]{1,24})?(?:e[-+]?[0-9]{1,3})?"
_PARTS = {"index": "[0-9]{1,4}", "low": _NUMBER, "high": _NUMBER, "category": r"\?|k[0-9]{1,6}"}
_OPS = {sign: op for op, sign in OP_SIGNS.items()}
_SIGNS = "|".join(re.escape(sign) for sign in sorted(_OPS, key=len, reverse=True))
_LINE = re.compile(rf"r([0-{REGISTERS - 1}])({_SIGNS})(?:({_NUMBER})\*)?(.+)")
_SOURCES = {
    source: re.compile(
        re.sub(r"\\{(\w+)\\}", lambda part: f"(?P<{part[1]}>{_PARTS[part[1]]})", re.escape(form))
    )
    for source, form in SOURCE_FORMS.items()
}


def categories_in(code: Code) -> list[int]:
    """The bits of the categories that the code names."""
    named = bits_of(code["low"][code["source"] >= Source.IS])
    return named[named != MISSING_BITS].tolist()  # type: ignore[no-any-return]


def disassemble(code: Code, categories: Sequence[int]) -> list[str]:
    """One line an instruction. `categories` holds the bits of k0, k1 and so on."""
    names = {bits: f"k{index}" for index, bits in enumerate(categories)}
    lines = []
    for (op, target, source, index, scale, low, high), bits in zip(
        code.tolist(), bits_of(code["low"].copy()).tolist(), strict=True
    ):
        operand = SOURCE_FORMS[source].format(
            index=index, low=_text(low), high=_text(high), category=names.get(bits, "?")
        )
        factor = "" if scale == 1 else f"{_text(np.float32(scale))}*"
        lines.append(f"r{target}{OP_SIGNS[op]}{factor}{operand}")
    return lines


def assemble(lines: Sequence[str], fields: int, categories: Sequence[int]) -> Code:
    """Read and check a program. Kernels check no bounds, so all that they index is checked here."""
    return np.array([_instruction(line, fields, categories) for line in lines], INSTRUCTION)


def _text(number: float | np.float32) -> str:
    return str(number).removesuffix(".0")


def _instruction(line: str, fields: int, categories: Sequence[int]) -> tuple[float, ...]:
    head = _LINE.fullmatch(line)
    for source, pattern in _SOURCES.items():
        if head and (operand := pattern.fullmatch(head[4])):
            parts = operand.groupdict()
            index, scale = int(parts.get("index", 0)), float(head[3] or 1)
            low, high = float(parts.get("low", 0)), float(parts.get("high", 0))
            limit = {Source.REGISTER: REGISTERS, Source.ONE: 1}.get(source, fields)
            if index >= limit:
                raise UserError(f"instruction {line!r} reads a field or register that is not there")
            if not (math.isfinite(low) and math.isfinite(high) and abs(scale) <= _LARGEST_TEXT):
                raise UserError(f"instruction {line!r} holds a number out of range")
            if source == Source.RAMP and low == high:
                raise UserError(f"instruction {line!r} holds a ramp of no width")
            if "category" in parts:
                low = _category(parts["category"], categories)
            return _OPS[head[2]], int(head[1]), source, index, scale, low, high
    raise UserError(f"{line[:60]!r} is not an instruction")


def _category(name: str, categories: Sequence[int]) -> float:
    if name != "?" and int(name[1:]) >= len(categories):
        raise UserError(f"category {name} is not in the model's list")
    bits = MISSING_BITS if name == "?" else categories[int(name[1:])]
    return float(np.int64(bits).view(np.float64))
