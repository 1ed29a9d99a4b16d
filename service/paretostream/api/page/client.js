// Requests to the service that served this page. The browser adds the token that it asked for.

const TIMEOUT_MS = 15000;

/** Rejects with the service's own words when it refuses. */
export async function request(path, options = {}) {
  // Not the document's address, which may hold a user name and password that fetch would refuse.
  const url = new URL(path, location.origin + location.pathname);
  const response = await fetch(url, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export const getJson = async (path) => (await request(path)).json();

/** /history as objects. An empty cell is null. */
export async function getHistory() {
  const lines = (await (await request("history")).text()).trim().split("\n");
  const [names, ...rows] = lines.map((line) => line.split(","));
  return rows.map((row) =>
    Object.fromEntries(names.map((name, at) => [name, row[at] === "" ? null : Number(row[at])])),
  );
}
