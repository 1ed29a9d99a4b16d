"""The options of this start, set against those that the checkpoint was made with."""

from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from paretostream.errors import UserError
from paretostream.trainer.checkpoints.state import FeedState, State
from paretostream.trainer.config import Options, TrainerConfig, option_name

_Part = TypeVar("_Part", bound=Struct)

_READING = frozenset({"label", "id_field", "label_id_field"})
"""The options whose mistakes make records fail, and which do not shape the learner."""


def reconcile(state: State, config: TrainerConfig) -> State:
    """The state to go on from. Options left out follow it, and contradictions are refused."""
    if state.learner is None:
        return _blank(state, config.options)
    stored, wanted = state.options.by_name(), config.options.by_name()
    # Leaving --topic out is a choice too: that of the embedded log.
    changed = {n: wanted[n] for n in sorted(config.given | {"topic"}) if wanted[n] != stored[n]}
    if refused := [name for name in changed if name not in _correctable(state)]:
        raise UserError(
            f"the state in {config.state_dir} was made with "
            + "; ".join(_contrast(name, stored[name], wanted[name]) for name in refused)
            + ": go back to that, or give a new --state-dir"
        )
    state = _corrected(state, changed) if changed else state
    config.check_topics(state.options.source)
    return state


def _blank(state: State, options: Options) -> State:
    """Nothing was learned, so nothing binds. Only the place that `--from` meant is kept."""
    before, now = state.options.source, options.source
    same = (before.topic, before.start) == (now.topic, now.start)
    return State(options=options, rows=state.rows if same else FeedState())


def _correctable(state: State) -> frozenset[str]:
    if state.lesson is not None:
        return frozenset()
    if state.options.source.joins and not state.labels.accepted:
        return _READING | {"label_topic"}
    return _READING if state.report.state == "paused" else frozenset()


def _corrected(state: State, changed: dict[str, Any]) -> State:
    """With the records that failed last put back, to be read under the new options."""
    old = state.options
    options = replace(old, schema=_with(old.schema, changed), source=_with(old.source, changed))
    labels = FeedState() if "label_topic" in changed else _reread(state.labels)
    return replace(state, options=options, rows=_reread(state.rows), labels=labels)


def _with(part: _Part, changed: dict[str, Any]) -> _Part:
    return replace(part, **{name: value for name, value in changed.items() if hasattr(part, name)})


def _reread(feed: FeedState) -> FeedState:
    return replace(feed, debt=0, doubtful=[], held=feed.doubtful + feed.held)


def _contrast(name: str, stored: object, wanted: object) -> str:
    return f"{_as_option(name, stored)}, not {_as_option(name, wanted)}"


def _as_option(name: str, value: object) -> str:
    option = option_name(name)
    if isinstance(value, bool):
        return option if value else option.replace("--", "--no-")
    if value is None or value == ():
        return f"no {option}"
    if isinstance(value, tuple):
        value = ",".join(item if isinstance(item, str) else "=".join(item) for item in value)
    return f"{option} {value}"
