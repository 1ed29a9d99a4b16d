// What the service is doing, and what needs a person's attention.

import { count, html, notice, percent, show, table, tile } from "./dom.js";

const STATES = {
  starting: ["first", "Starting"],
  learning: ["good", "Learning"],
  idle: ["good", "Waiting for rows"],
  blocked: ["bad", "Cannot read the log"],
  paused: ["bad", "Learning is paused"],
  restarting: ["bad", "Trainer is restarting"],
  fixed: ["good", "Serving a fixed model"],
  following: ["good", "Following a trainer"],
};
const LOG_STATES = { down: "The log is down", missing: "No such topic" };

const showState = (tone, text) => show("state", html("span", { class: `pill ${tone}` }, text));

export const trains = (status) => !["fixed", "following"].includes(status.state);

export function showUnreachable(error) {
  showState("bad", "No answer");
  show("notices", notice("bad", `The service does not answer: ${error.message}. Trying again.`));
}

export function showOverview(status) {
  const logFault = LOG_STATES[status.log_state];
  const [tone, title] = logFault ? ["bad", logFault] : STATES[status.state];
  showState(tone, title);
  show(
    "notices",
    status.message ? notice(tone, `${title}: ${status.message}`) : null,
    status.checkpoint_error && notice("bad", `Checkpoints fail: ${status.checkpoint_error}`),
    status.warnings.map((warning) => notice("second", `Warning: ${warning}`)),
    !status.model_version && notice("first", `No model yet. ${whyNoModel(status)}`),
  );
  show("totals", trains(status) ? trainingTotals(status) : servingTotals(status));
  show("join", status.join && Object.entries(status.join).map(joinTile));
  show("rejections", status.rejections.length > 0 && rejections(status.rejections));
  const settings = Object.entries(status.settings).map(([name, v]) => [name, JSON.stringify(v)]);
  show("settings", table([], settings, { kind: "prose" }));
}

function whyNoModel({ state, rows_learned, class_rows, join, settings }) {
  if (state === "starting") return "The first start compiles the kernels, which can take a minute.";
  if (state === "following") return "The trainer has not published a champion.";
  if (!rows_learned && join?.events_waiting) return "The events so far are waiting for labels.";
  if (!rows_learned) return `No labelled rows have arrived on ${settings.topic ?? "POST /learn"}.`;
  if (Object.keys(class_rows).length < 2) return "All rows so far have one class; it takes two.";
  return `Warming up, with ${count(rows_learned)} rows so far.`;
}

const trainingTotals = (status) => [
  status.test
    ? tile("Test average DR", percent(status.test_avg_dr), "first")
    : tile("Test-then-train DR", percent(status.prequential_avg_dr), "second"),
  tile("Rows learned", count(status.rows_learned)),
  tile("Generation", count(status.generation)),
  tile("Archived points", count(status.archive_size)),
  tile("Champion size", count(status.champion_size)),
  tile("Lag, in messages", count(status.log_state === "ok" ? status.lag : null)),
  tile("Rows rejected", count(status.rows_rejected), status.rows_rejected ? "bad" : ""),
];

const servingTotals = (status) => [
  tile("Records classified", count(status.rows_predicted)),
  tile("Champion size", count(status.champion_size)),
  status.state === "following" && tile("Models ignored", count(status.models_rejected)),
];

const joinTile = ([name, value]) =>
  tile(name[0].toUpperCase() + name.slice(1).replace("_", " "), count(value));

function rejections(latest) {
  const place = (r) => `${r.topic}[${r.partition}] offset ${r.offset}, line ${r.line}`;
  const rows = latest.map((rejection) => [place(rejection), rejection.reason]).reverse();
  return table(["Position", "Reason"], rows, { kind: "prose" });
}
