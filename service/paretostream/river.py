"""`paretostream.river.SBBClassifier`, which needs the `river` extra."""

from paretostream.adapters.river import SBBClassifier

__all__ = ["SBBClassifier"]
