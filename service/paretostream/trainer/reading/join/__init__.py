"""The join of events with labels that come late, or never."""
