"""paretostream evaluate"""

import json
from typing import TYPE_CHECKING, Any

from paretostream.cli.options import AsJson, DataFile, ModelFile
from paretostream.errors import UserError
from paretostream.records.batch import class_key, label_text
from paretostream.records.display import percent, printable, table, warn

if TYPE_CHECKING:
    from paretostream.model.evaluation import Confusion
    from paretostream.model.model import Model


def evaluate(model_file: ModelFile, file: DataFile, as_json: AsJson = False) -> None:
    """Score a model on labelled rows: rates by class, average DR and the confusion matrix."""
    from paretostream.model import evaluation
    from paretostream.model.file import load
    from paretostream.records.display import listed
    from paretostream.records.files.reading import read_batches

    model = load(model_file)
    batches = read_batches(file, model.schema, labelled=True, only=evaluation.source_fields(model))
    confusion = evaluation.evaluate(model, batches)
    if not confusion.rows:
        raise UserError(f"{file}: no rows to evaluate")
    if unknown := sorted(set(confusion.counts) - set(map(class_key, model.classes))):
        warn(f"the model has no class {listed(unknown)}, so such rows all count as missed")
    report = _report(model, confusion)
    print(json.dumps(report) if as_json else _text(report))


def _report(model: "Model", confusion: "Confusion") -> dict[str, Any]:
    as_given = {class_key(label): label_text(label) for label in model.classes}
    keys = {as_given.get(key, key): key for key in confusion.classes}
    report: dict[str, Any] = {
        "rows": confusion.rows,
        "avg_dr": confusion.average_dr,
        "accuracy": confusion.accuracy,
        "classes": {name: confusion.rates(key)._asdict() for name, key in keys.items()},
        "confusion": {
            true: {given: confusion.count(keys[true], keys[given]) for given in keys}
            for true in keys
        },
    }
    if model.decision.positive is not None:
        positive = model.classes[model.decision.positive]
        rates = confusion.rates(class_key(positive))
        report["alerts"] = {
            "positive": positive,
            "max_fpr": model.decision.max_fpr,
            "fpr": rates.fpr,
            "precision": rates.precision,
            "recall": rates.dr,
            "alert_rate": rates.alert_rate,
        }
    return report


def _text(report: dict[str, Any]) -> str:
    by_class = [
        [key, f"{rates['rows']:,}", *(percent(rates[name]) for name in ("dr", "fpr", "precision"))]
        for key, rates in report["classes"].items()
    ]
    matrix = [
        [true, *(f"{count:,}" for count in row.values())]
        for true, row in report["confusion"].items()
    ]
    parts = [
        f"{report['rows']:,} rows: average DR {percent(report['avg_dr'])}, "
        f"accuracy {percent(report['accuracy'])}",
        table([["class", "rows", "DR", "FPR", "precision"], *by_class]),
        table([["true \\ predicted", *report["confusion"]], *matrix]),
    ]
    if alerts := report.get("alerts"):
        parts.insert(1, _alerts(alerts))
    return "\n\n".join(parts)


def _alerts(alerts: dict[str, Any]) -> str:
    fpr = "-" if alerts["fpr"] is None else f"{alerts['fpr']:.3%}"
    budget = f" (budget {alerts['max_fpr']:.3%})" if alerts["max_fpr"] else ""
    return (
        f"Alerts on {printable(label_text(alerts['positive']))}: FPR {fpr}{budget}, "
        f"precision {percent(alerts['precision'])}, recall {percent(alerts['recall'])}, "
        f"alert rate {percent(alerts['alert_rate'])}"
    )
