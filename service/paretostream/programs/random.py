"""Random numbers for kernels: SplitMix64, with its state in an array that checkpoints can hold."""

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.jit import as_int, helper

Generator = NDArray[np.uint64]

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


def generator(seed: int) -> Generator:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64)


@helper
def _next(state: Generator) -> np.uint64:
    state[0] += _STEP
    bits: np.uint64 = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIX
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIX
    return bits ^ (bits >> np.uint64(31))


@helper
def below(state: Generator, limit: int) -> int:
    """An integer from 0 to limit − 1, for a limit under 2^32."""
    scaled = (_next(state) >> np.uint64(32)) * np.uint64(limit)
    return as_int(scaled >> np.uint64(32))


@helper
def coin_flips(state: Generator) -> int:
    """Sixty-four fair bits."""
    return as_int(_next(state))


@helper
def uniform(state: Generator) -> float:
    return float(as_int(_next(state) >> np.uint64(11))) * 2.0**-53


@helper
def chance(state: Generator, probability: float) -> bool:
    return uniform(state) < probability
