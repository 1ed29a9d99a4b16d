"""Invariants of the operators on hosts."""

from collections import Counter

import numba
import numpy as np
import pytest

from paretostream.programs.random import generator
from paretostream.sbb.paper import variation
from paretostream.sbb.paper.profile import PaperProfile
from paretostream.sbb.paper.state import HOST, MAX_MEMBERS
from paretostream.sbb.settings import Settings

cross = numba.njit(variation.cross)
delete_members, add_members = map(numba.njit, (variation.delete_members, variation.add_members))
# The k-th step is taken with probability 0.7^(k − 1), so this many stop after 1, 2 and 3.
STEP_SHARES = [0.3, 0.7 * (1 - 0.49), 0.7 * 0.49 * (1 - 0.343)]


def host_of(slots):
    """Past its size, a host holds stale slots that must never count."""
    host = np.zeros(1, HOST)[0]
    host["members"][:] = np.arange(len(host["members"]))
    host["size"], host["members"][: len(slots)] = len(slots), slots
    return host


def members(host):
    slots = host["members"][: host["size"]].tolist()
    assert 2 <= len(slots) == len(set(slots)) <= MAX_MEMBERS
    return set(slots)


def random_hosts(seed, count=1500):
    random = np.random.default_rng(seed)
    return [host_of(random.permutation(70)[: random.integers(2, 41)]) for _ in range(count)]


def test_a_child_has_the_common_members_and_half_of_the_others():
    rng, offered, taken = generator(0), 0, 0
    for mother, father in zip(random_hosts(1), random_hosts(2), strict=True):
        cross(mother, father, child := host_of([]), rng)
        common, either = members(mother) & members(father), members(mother) | members(father)
        assert common <= members(child) <= either
        if 10 < len(either) <= MAX_MEMBERS:
            offered, taken = offered + len(either - common), taken + len(members(child) - common)
    assert taken / offered == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("size", [2, MAX_MEMBERS])
def test_a_child_of_strangers_keeps_within_the_limits(size):
    rng, sizes = generator(0), set()
    for _ in range(200):
        cross(host_of(range(size)), host_of(range(size, 2 * size)), child := host_of([]), rng)
        sizes.add(len(members(child)))
    assert size in sizes


def test_deletion_only_removes_and_leaves_two_members():
    rng, steps = generator(0), Counter()
    for host in random_hosts(3):
        before = members(host)
        delete_members(host, rng)
        assert members(host) < before or len(before) == 2
        if len(before) > 6:
            steps[len(before - members(host))] += 1
    assert [steps[k] / steps.total() for k in (1, 2, 3)] == pytest.approx(STEP_SHARES, abs=0.04)


@pytest.mark.parametrize("elders", [70, 4000])
def test_addition_only_links_to_elders_that_the_host_lacks(elders):
    rng, steps, symbionts = generator(0), Counter(), PaperProfile(Settings()).state.symbionts
    for host in random_hosts(4):
        before = members(host)
        add_members(host, symbionts, elders, rng)
        assert before <= members(host) <= set(range(elders))
        if len(before) < 36:
            steps[len(members(host) - before)] += 1
    if elders == 4000:
        assert [steps[k] / steps.total() for k in (1, 2, 3)] == pytest.approx(STEP_SHARES, abs=0.04)
