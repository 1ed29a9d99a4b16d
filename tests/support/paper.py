"""Streams and genomes for the tests of the learner."""

import numpy as np

from paretostream.programs.instructions import INSTRUCTION, Source
from paretostream.records.batch import Batch
from paretostream.records.cells import MISSING, category_bits


def literal_code(genes, origins):
    """A genome as instructions, with nothing left out."""
    return np.array(
        [
            (op, target, source, index, 1, origins[index] if source == Source.NUMBER else 0, 0)
            for op, target, source, index in genes.tolist()
        ],
        INSTRUCTION,
    )


def mixed_stream(rows, noise=0.0, seed=0):
    """Numbers, categories and gaps. A third class and a fourth field arrive halfway."""
    random = np.random.default_rng(seed)
    cells = random.normal(size=(4, rows))
    labels = (cells[0] > cells[1] + 1).astype(np.int32)
    labels[(cells[3] > 1) & (np.arange(rows) >= rows // 2)] = 2
    labels[(labels < 2) & (random.random(rows) < noise)] ^= 1
    texts = {category_bits(text): text for text in ("red", "green", "blue")}
    cells[2] = random.choice(list(texts), rows).view(np.float64)
    cells[1, random.random(rows) < 0.02] = cells[3, : rows // 2] = MISSING
    return Batch(("a", "b", "colour", "late"), cells, texts, ("usual", "rare", "late"), labels)
