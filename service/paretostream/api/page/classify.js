// The form that classifies a record, and says why.

import { request } from "./client.js";
import { bar, html, notice, percent, quiet, show, table } from "./dom.js";

const CLASSES_SHOWN = 3;
const TERMS_SHOWN = 3;
const record = document.getElementById("record");

/** A default value gives way to whatever the user types. */
export function suggestRecord(names) {
  const pairs = names.toSorted().map((name) => `${JSON.stringify(name)}: null`);
  if (document.activeElement !== record) record.defaultValue = `{${pairs.join(", ")}}`;
}

export async function classify(event) {
  event.preventDefault();
  try {
    const response = await request("predict?explain=true", { method: "POST", body: record.value });
    const { predictions } = await response.json();
    if (predictions.length !== 1) throw new Error("give one record, as a JSON object");
    show("answer", answer(predictions[0]));
  } catch (error) {
    show("answer", notice("bad", error.message));
  }
}

function answer({ label, scores, probabilities, explanation }) {
  const likeliest = Object.entries(scores).sort(([, a], [, b]) => b - a);
  const row = ([name, score]) => [name, bar(score, "first"), percent(probabilities[name])];
  const lines = explanation.winner.terms.slice(0, TERMS_SHOWN).map(({ rule }) => html("pre", {}, rule));
  return [
    html("h3", {}, html("span", { class: "quiet" }, "Class "), `${label}`),
    quiet(reasons(explanation)),
    lines.length > 0 && [quiet("The bid's largest lines:"), html("div", { class: "formula" }, lines)],
    table(["Class", "Score", "Probability"], likeliest.slice(0, CLASSES_SHOWN).map(row)),
  ];
}

function reasons({ winner, runner_up, fields }) {
  const bid = (bidder) => bidder.bid.toFixed(2);
  const value = ({ name, value }) =>
    value == null ? `${name} is missing` : `${name}\u00a0=\u00a0${JSON.stringify(value)}`;
  return [
    `It bid ${bid(winner)}`,
    runner_up && `, against ${bid(runner_up)} for class ${runner_up.label}`,
    fields.length > 0 && `. Decided by ${fields.map(value).join(", ")}`,
    ".",
  ];
}
