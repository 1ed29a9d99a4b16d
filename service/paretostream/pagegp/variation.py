"""The three variation operators. None of them changes a program's length."""

from paretostream.pagegp.words import Words, is_legal, random_word
from paretostream.programs.jit import helper
from paretostream.programs.random import Generator, below, chance

CROSSOVER_PROBABILITY = 0.9
MUTATION_PROBABILITY = 0.5
SWAP_PROBABILITY = 0.9


@helper
def vary(first: Words, second: Words, page_size: int, inputs: int, random: Generator) -> None:
    """Turn copies of two parents into their children."""
    if chance(random, CROSSOVER_PROBABILITY):
        cross_pages(first, second, page_size, random)
    for child in (first, second):
        if chance(random, MUTATION_PROBABILITY):
            mutate(child, inputs, random)
        if chance(random, SWAP_PROBABILITY):
            swap(child, random)


@helper
def cross_pages(first: Words, second: Words, page_size: int, random: Generator) -> None:
    """Exchange one page of each program."""
    here = below(random, len(first) // page_size) * page_size
    there = below(random, len(second) // page_size) * page_size
    for step in range(page_size):
        first[here + step], second[there + step] = second[there + step], first[here + step]


@helper
def mutate(words: Words, inputs: int, random: Generator) -> None:
    """Exclusive-or one instruction with a random one, again until the result is legal."""
    position = below(random, len(words))
    while True:
        word = words[position] ^ random_word(inputs, random)
        if is_legal(word, inputs):
            words[position] = word
            return


@helper
def swap(words: Words, random: Generator) -> None:
    here, there = below(random, len(words)), below(random, len(words))
    words[here], words[there] = words[there], words[here]
