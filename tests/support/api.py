"""The HTTP API on a real socket, around a source whose champion and report a test sets."""

import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field

import httpx
import uvicorn
from prometheus_client.parser import text_string_to_metric_families

from paretostream.api.access import Access
from paretostream.api.app import create_app
from paretostream.api.server import configure, listen
from paretostream.model.model import Calibration, Model, Symbiont
from paretostream.programs.assembly import assemble
from paretostream.records.cells import category_bits
from paretostream.trainer.reporting.report import Alerts, JoinCounts, Quality, Rejection, Report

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


def busy_report(classes=("ok", "fraud")):
    """A report with every optional part. The second class is the positive one."""
    keys = [str(label) for label in classes]
    dr = dict.fromkeys(keys, 1.0) | {keys[1]: 0.75}
    confusion = {key: {key: 90} for key in keys} | {keys[1]: {keys[0]: 1, keys[1]: 3}}
    alerts = Alerts(positive=keys[1], fpr=0.008, precision=0.4, recall=0.75, alert_rate=0.02)
    quality = Quality(
        rows=94, avg_dr=0.875, accuracy=0.99, dr=dr, confusion=confusion, alerts=alerts
    )
    return Report(
        state="learning",
        warnings=(f"the field {keys[0]} may give the label away",),
        settings={"max_fpr": 0.01},
        rows_learned=12_000,
        rows_rejected=3,
        class_rows=dict.fromkeys(keys, 6000),
        rejections=(Rejection(topic="rows", partition=0, offset=9, line=2, reason=keys[0]),),
        lag=7,
        generation=400,
        point_archive_size=42,
        state_digest="abc",
        test_rows=94,
        test=quality,
        recent=quality,
        prequential_dr=dr,
        prequential_avg_dr=0.8,
        join=JoinCounts(events_waiting=11, labels_unmatched=5),
    )


def samples(client):
    """The metrics, by their short name and then their labels' values."""
    return {
        (sample.name.removeprefix("paretostream_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
    }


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
