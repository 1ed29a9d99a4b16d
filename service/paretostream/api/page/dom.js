// Everything on the page is built here, from nodes and text. No string is ever read as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Leaves unchanged content alone, so that a selection or a scroll position survives. */
export function show(id, ...children) {
  const current = document.getElementById(id);
  const next = fill(current.cloneNode(false), {}, children);
  if (!current.isEqualNode(next)) current.replaceChildren(...next.childNodes);
}

export const count = (value) => (value == null ? "–" : Math.round(value).toLocaleString("en"));

/** Rates below 1% keep two significant digits, since false alarms are counted there. */
export function percent(rate) {
  if (rate == null) return "–";
  if (rate > 0 && rate < 1e-6) return "≈0%";
  if (rate < 1 && rate >= 0.9995) return ">99.9%";
  return `${rate > 0 && rate < 0.01 ? (100 * rate).toPrecision(2) : (100 * rate).toFixed(1)}%`;
}

export const quiet = (...text) => html("p", { class: "quiet" }, ...text);

export const notice = (tone, text) => html("p", { class: `notice ${tone}` }, text);

export const tile = (name, value, tone = "") =>
  html("div", { class: tone }, html("span", {}, name), html("b", {}, value));

export function shaded(node, share) {
  node.style.setProperty("--share", `${100 * share}%`);
  return node;
}

export function bar(rate, tone) {
  const track = rate != null && shaded(html("i", {}), rate);
  return html("div", { class: `bar ${tone}` }, html("span", {}, percent(rate)), track);
}

/** The first cell of a row is its heading. */
export function table(headings, rows, { kind = "", caption } = {}) {
  const heading = (text) => html("th", { title: text }, text);
  const row = ([name, ...cells]) =>
    html("tr", {}, heading(name), cells.map((cell) => html("td", {}, cell)));
  return html(
    "table",
    { class: kind },
    caption && html("caption", {}, caption),
    html("thead", {}, html("tr", {}, headings.map(heading))),
    html("tbody", {}, rows.map(row)),
  );
}
