"""The watch on each class's errors, which raises the alarm that may show a drift."""

from paretostream.programs.jit import Record, helper

MIN_TRIALS, MAX_TRIALS = 30, 2048
JUMP = 3.0
"""The rise in the odds of an error that the watch is tuned to."""
MIN_JUMP = 0.03
SUSPICIOUS = 100.0
ALARMING = 10000.0


@helper
def watch_errors(standing: Record, wrong: bool, now: int) -> bool:
    """Page's test for a jump in one class's error rate, as a likelihood ratio. True on alarm."""
    usual = (standing["errors"] + 1) / (standing["trials"] + 2)
    jumped = usual * JUMP / (usual * JUMP + 1 - usual)
    jumped += MIN_JUMP * (1 - jumped)
    standing["evidence"] *= jumped / usual if wrong else (1 - jumped) / (1 - usual)
    if standing["evidence"] <= 1 or standing["trials"] < MIN_TRIALS:
        standing["evidence"], standing["suspect_since"] = 1, now
    standing["trials"] += 1
    standing["errors"] += wrong
    # A young champion improves fast, so its early errors must fade fast.
    if standing["trials"] > min(MAX_TRIALS, 2 * MIN_TRIALS + standing["age"] / 2):
        standing["errors"] *= 1 - 1 / standing["trials"]
        standing["trials"] -= 1
    return bool(standing["evidence"] > ALARMING)
