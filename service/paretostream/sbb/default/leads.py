"""A head start in the bidding for small classes."""

import math

import numpy as np

from paretostream.sbb.default.points import trusted_rows
from paretostream.sbb.default.state import DefaultState

DOUBT = 6
DOUBT_ROWS = 8
"""A fit hugs the n rows of a class, and the next ones fall outside by about DOUBT / √n."""
NOVELTY = 0.2
"""Times −log n: empty ground is likelier a small class's than that of one seen many times."""
PROVEN_ROWS = 24
"""A class with fewer rows may be a repeated slip of the hand, and gets only part of its lead."""


def give_leads(state: DefaultState) -> None:
    """A lead also undoes a priority, so that bids always treat the classes as equally likely."""
    classes, offsets = state.classes, state.stream.offsets
    rows = np.array([trusted_rows(state, label) for label in range(len(classes))])
    # Overlapping classes leave no empty ground between them.
    tilt = NOVELTY * (1 - state.plan["blur"].item()) ** 2
    leads = np.array([DOUBT / math.sqrt(n) - tilt * math.log(n) for n in rows + DOUBT_ROWS])
    leads = (leads - leads.min()) * np.minimum(rows / PROVEN_ROWS, 1)
    leads = (leads - [math.log(priority) for priority in classes["priority"]]).round(2)
    offsets[:], classes["lead"] = (offsets - classes["lead"] + leads).round(2), leads
