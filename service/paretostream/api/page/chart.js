// Line charts of the history, against the rows learned.

import { html, quiet, show, svg } from "./dom.js";

const HEIGHT = 190;
const MARGIN = { top: 10, right: 14, bottom: 22, left: 42 };
const TONES = ["first", "second"];

export const compact = new Intl.NumberFormat("en", {
  notation: "compact",
  maximumSignificantDigits: 4,
}).format;

/** About `steps` round values from 0, the last of them at or past `top`. */
function ticks(top, steps) {
  const power = 10 ** Math.floor(Math.log10(top / steps));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power * steps >= top);
  return Array.from({ length: Math.ceil(top / step) + 1 }, (_, at) => at * step);
}

function line(points, tone) {
  const [cx, cy] = points.at(-1);
  const path = svg("polyline", { points: points.join(" ") });
  return svg("g", { class: tone }, path, svg("circle", { cx, cy, r: 3.5 }));
}

function plot(series, width, levels, format) {
  const last = Math.max(5, ...series.map(({ points }) => points.at(-1)[0]));
  const [right, bottom] = [width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const x = (value) => MARGIN.left + ((right - MARGIN.left) * value) / last;
  const y = (value) => bottom - ((bottom - MARGIN.top) * value) / levels.at(-1);
  const level = (value) => [
    svg("line", { x1: MARGIN.left, x2: right, y1: y(value), y2: y(value) }),
    svg("text", { x: MARGIN.left - 7, y: y(value) + 4, "text-anchor": "end" }, format(value)),
  ];
  const mark = (value) =>
    svg("text", { x: x(value), y: HEIGHT - 5, "text-anchor": "middle" }, compact(value));
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": series[0].name },
    levels.flatMap(level),
    ticks(last, 5).filter((value) => value <= last).map(mark),
    series.map(({ points, tone }) => line(points.map(([a, b]) => [x(a), y(b)]), tone)).reverse(),
  );
}

/** `columns` maps each column of the history to its name in the legend. */
export function showChart(id, history, columns, format, top) {
  const series = Object.entries(columns)
    .map(([column, name], at) => {
      const known = history.filter((row) => row[column] != null);
      return { name, tone: TONES[at], points: known.map((row) => [row.rows_learned, row[column]]) };
    })
    .filter(({ points }) => points.length);
  if (!series.length) return show(id, quiet("Nothing to plot yet."));
  top ??= Math.max(5, ...series.flatMap(({ points }) => points.map(([, value]) => value)));
  const legend = series.map(({ name, tone }) => html("span", { class: tone }, name));
  show(
    id,
    html("div", { class: "legend" }, legend, "by rows learned"),
    plot(series, document.getElementById(id).clientWidth, ticks(top, 5), format),
  );
}
