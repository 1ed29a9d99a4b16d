// How well the champion does: DR by class, the confusion matrix and the alert rates.

import { bar, count, html, percent, quiet, shaded, show, table } from "./dom.js";

const MATRIX_CLASSES = 30;
const NO_TEST_ROWS =
  "No test rows: each row is scored before it is learned instead. " +
  "Held-out rows go to the topic's .test twin, or to POST /test.";

// A class may be named "constructor", which a plain object would claim to hold.
const byClass = (values) => new Map(Object.entries(values ?? {}));

export function showQuality(status) {
  const rows = byClass(status.class_rows);
  const named = [status.class_rows, status.test?.dr ?? {}].flatMap(Object.keys);
  const classes = [...new Set(named)].sort((a, b) => (rows.get(b) ?? 0) - (rows.get(a) ?? 0));
  show(
    "classes",
    classes.length ? detectionRates(status, classes) : quiet("No classes seen yet."),
  );
  show("confusion", confusion(status, classes));
  show("alerts", alerts(status));
}

function detectionRates(status, classes) {
  const [rows, test, train] = [status.class_rows, status.test?.dr, status.prequential_dr].map(byClass);
  const withTest = (...cells) => (status.test ? cells : []);
  return table(
    ["Class", "Rows", ...withTest("Test"), "Test-then-train"],
    classes.map((name) => [
      name,
      count(rows.get(name) ?? 0),
      ...withTest(bar(test.get(name), "first")),
      bar(train.get(name), "second"),
    ]),
    { caption: status.test_rows ? null : NO_TEST_ROWS },
  );
}

function confusion({ test, recent }, classes) {
  if (!test && !recent) return quiet("No rows have been scored yet.");
  const matrix = byClass((test ?? recent).confusion);
  const shown = classes.slice(0, MATRIX_CLASSES);
  const row = (actual) => {
    const counts = byClass(matrix.get(actual));
    const total = [...counts.values()].reduce((sum, value) => sum + value, 0);
    const cell = (predicted) => {
      const rows = counts.get(predicted) ?? 0;
      const tone = rows ? (predicted === actual ? "first" : "bad") : "quiet";
      return shaded(html("div", { class: tone }, rows ? count(rows) : "·"), rows / (total || 1));
    };
    return [actual, ...shown.map(cell)];
  };
  const caption =
    `${test ? "Test rows" : "The latest rows"}: true class down, predicted class across.` +
    (shown.length < classes.length ? ` Only the ${MATRIX_CLASSES} largest classes.` : "");
  return table(["", ...shown], shown.map(row), { kind: "matrix", caption });
}

function alerts({ recent, test, settings }) {
  const measured = [["Latest rows", recent?.alerts], ["Test rows", test?.alerts]].filter(([, a]) => a);
  if (!measured.length) return null;
  const budget = settings.max_fpr ? ` The budget is an FPR of ${percent(settings.max_fpr)}.` : "";
  return table(
    ["", "False positive rate", "Precision", "Recall", "Alert rate"],
    measured.map(([name, a]) => [name, ...[a.fpr, a.precision, a.recall, a.alert_rate].map(percent)]),
    { caption: `An alert is a prediction of “${measured[0][1].positive}”.${budget}` },
  );
}
