"""Run trials on several cores. Each result is a file, so an interrupted study resumes."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Generic, NamedTuple, Protocol, TypeVar

import msgspec
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from paretostream.errors import UserError
from paretostream.experiments.plan import Plan


class Named(Protocol):
    @property
    def name(self) -> str:
        """Where the result goes: `data set/configuration/seed`."""


Trial = TypeVar("Trial", bound=Named)
Result = TypeVar("Result")


class Study(NamedTuple, Generic[Trial, Result]):
    result_type: type[Result]
    perform: Callable[[Trial], Result]
    prepare: Callable[[Sequence[Trial]], None]
    """Fetches data and compiles or loads kernels, so that no trial is charged for it."""


def run_study(study: Study[Trial, Result], trials: Sequence[Trial], plan: Plan) -> list[Result]:
    """The result of every trial, in order. Only those without a stored one are performed."""
    plan.runs_folder.mkdir(parents=True, exist_ok=True)
    paths = {trial: plan.runs_folder / f"{trial.name}.json" for trial in trials}
    results = {trial: _stored(path, study.result_type) for trial, path in paths.items()}
    waiting = [trial for trial in trials if results[trial] is None]
    done = len(trials) - len(waiting)
    print(f"{len(waiting)} runs to do; {done} found in {plan.runs_folder}", file=sys.stderr)
    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        task = progress.add_task("runs", total=len(trials), completed=done)
        for count, (trial, result) in enumerate(_perform(study, waiting, plan.jobs), done + 1):
            # A file that is cut short does not decode, and so counts as absent.
            paths[trial].parent.mkdir(parents=True, exist_ok=True)
            paths[trial].write_bytes(msgspec.json.encode(result))
            results[trial] = result
            progress.update(task, completed=count, description=trial.name)
            if not console.is_terminal:
                print(f"{count}/{len(trials)} {trial.name}", file=sys.stderr)
    return [result for result in results.values() if result is not None]


def _stored(path: Path, result_type: type[Result]) -> Result | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=result_type)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _perform(
    study: Study[Trial, Result], trials: Sequence[Trial], jobs: int
) -> Iterator[tuple[Trial, Result]]:
    if not trials:
        return
    study.prepare(trials)
    if (jobs := min(jobs, len(trials))) == 1:
        yield from ((trial, study.perform(trial)) for trial in trials)
        return
    spawn = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(jobs, spawn, _start_worker, (study.prepare, trials))
    try:
        futures = {pool.submit(study.perform, trial): trial for trial in trials}
        yield from ((futures[future], future.result()) for future in as_completed(futures))
    except BrokenProcessPool:
        raise UserError("a worker died, maybe for memory: resume with fewer --jobs") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(prepare: Callable[[Sequence[Trial]], None], trials: Sequence[Trial]) -> None:
    # Python would notice Ctrl-C only once the kernel at work returns, and then print a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    prepare(trials)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
