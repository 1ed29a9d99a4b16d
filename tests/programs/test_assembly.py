"""Kernels check no bounds, so a model file's text must be refused before it reaches them."""

import pytest

from paretostream.errors import UserError
from paretostream.programs.assembly import assemble
from paretostream.records.cells import category_bits


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("r0+=x2@0", "not there"),
        ("r0+=r8", "not there"),
        ("r8+=r0", "not an instruction"),
        ("r0+=x-1@0", "not an instruction"),
        ("r0+=x0@nan", "not an instruction"),
        ("r0+=x0@0\n", "not an instruction"),
        ("", "not an instruction"),
        ("r0+=x0@1e999", "out of range"),
        ("r0+=1e39*r1", "out of range"),
        ("r0+=x0[2,2]", "no width"),
        ("r0+=x0==k1", "not in the model's list"),
    ],
)
def test_a_bad_instruction_is_refused_with_its_cause(line, cause):
    with pytest.raises(UserError, match=cause):
        assemble(["r0+=x1==k0", line], 2, [category_bits("a")])
