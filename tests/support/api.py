"""The HTTP API on a real socket, around a source whose champion and report a test sets."""

import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field

import httpx
import uvicorn

from paretostream.api.access import Access
from paretostream.api.app import create_app
from paretostream.api.server import configure, listen
from paretostream.model.model import Calibration, Model, Symbiont
from paretostream.programs.assembly import assemble
from paretostream.records.cells import category_bits
from paretostream.trainer.report import Report

HOSTILE = (
    '<img src=x onerror="window.hacked=1">',
    'a"} 1\nparetostream_forged{b="\\',
    "- 50000",
    -1,
    "__proto__",
    "=cmd|%s{0}",
)


def fraud_model(classes=("ok", "fraud"), fields=("amount", "card.country"), **options):
    """The second class wins when the first field is above 100 or the second is "XX"."""
    abroad = category_bits("XX")
    programs = [["r0=0.5*1"], ["r0=2*x0>100", "r0+=3*x1==k0"]]
    programs += [["r0=-1*1"]] * (len(classes) - 2)
    return Model(
        classes=classes,
        fields=fields,
        known_fields=(*fields, "age"),
        symbionts=tuple(Symbiont(i, assemble(p, 2, [abroad])) for i, p in enumerate(programs)),
        texts={abroad: "XX"},
        calibration=Calibration(1.0, ((0.0,) + (-3.0,) * (len(classes) - 1),)),
        **options,
    )


@dataclass
class Source:
    model: Model | None = None
    report: Report = field(default_factory=lambda: Report(state="idle"))
    rows: list = field(default_factory=list)

    def history(self):
        return self.rows


@contextmanager
def serving(source, writer=None, **access):
    """A client of the app, which runs in a thread."""
    app = create_app(source, writer, Access(**access), {"port": 0})
    server = uvicorn.Server(configure(app))
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            while not server.started and thread.is_alive():
                time.sleep(0.005)
            # Loading certificates for a plain connection would cost more than most tests.
            with httpx.Client(base_url=url, timeout=120, trust_env=False, verify=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()
