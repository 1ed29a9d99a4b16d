// The champion in readable form: what each class bids, and the fields that matter.

import { suggestRecord } from "./classify.js";
import { getJson } from "./client.js";
import { bar, html, percent, quiet, show, table } from "./dom.js";

const FIELDS_SHOWN = 5;
let versionShown;

export async function showChampion({ model_version, class_rows }) {
  if (model_version === versionShown) return;
  if (model_version) describe(await getJson("model/explanation"), class_rows);
  else for (const id of ["champion", "fields", "reading"]) show(id);
  versionShown = model_version;
}

function describe({ classes, decision, fields, notes }, classRows) {
  // Rare classes come first, since the stream is watched for them.
  const rows = ({ label }) => (Object.hasOwn(classRows, label) ? classRows[label] : 0);
  show("champion", classes.toSorted((a, b) => rows(a) - rows(b)).map(bids));
  show("reading", decision, " ", notes.join(" "));
  show("fields", ranking(fields));
  suggestRecord(fields.map(({ name }) => name));
}

function bids({ label, symbionts }) {
  if (!symbionts.length) return html("h3", {}, `Class ${label} never wins`);
  const which = (number, wins) =>
    html("span", { class: "quiet" }, ` symbiont ${number}`, wins != null && `, wins ${percent(wins)}`);
  return symbionts.map(({ number, wins, lines }) => [
    html("h3", {}, `Class ${label} bids`, symbionts.length > 1 && which(number, wins)),
    html("div", { class: "formula" }, lines.map((line) => html("pre", {}, line))),
  ]);
}

function ranking(fields) {
  const names = (some) => some.map(({ name }) => name).join(", ");
  if (fields[0]?.importance == null) return html("p", {}, names(fields) || "None.");
  const row = ({ name, importance, trend }) => [
    name,
    [bar(importance, "first"), trend && html("small", { class: "quiet" }, trend)],
  ];
  const rows = fields.slice(0, FIELDS_SHOWN).map(row);
  const rest = fields.slice(FIELDS_SHOWN);
  const caption = rest.length > 0 && `Also ${names(rest)}.`;
  return table(["Field", "Answers that depend on it"], rows, { kind: "ranked", caption });
}
