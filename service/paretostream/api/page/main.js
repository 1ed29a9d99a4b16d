// Polls the service and keeps the panels current.

import { showChampion } from "./champion.js";
import { compact, showChart } from "./chart.js";
import { classify } from "./classify.js";
import { getHistory, getJson } from "./client.js";
import { showOverview, showUnreachable, trains } from "./overview.js";
import { showQuality } from "./quality.js";

const POLL_MS = 1000;
const RATES = { test_avg_dr: "Test rows", prequential_avg_dr: "Test-then-train" };
const ARCHIVES = { archive_size: "Points", host_archive_size: "Hosts" };

async function refresh() {
  const [status, history] = await Promise.all([getJson("status"), getHistory()]);
  document.body.className = trains(status) ? "" : "serving-only";
  showOverview(status);
  showQuality(status);
  showChart("dr-chart", history, RATES, (rate) => `${Math.round(100 * rate)}%`, 1);
  showChart("archive-chart", history, ARCHIVES, compact);
  await showChampion(status);
}

async function poll() {
  try {
    if (!document.hidden) await refresh();
  } catch (error) {
    document.body.classList.add("stale");
    showUnreachable(error);
  }
  setTimeout(poll, POLL_MS);
}

document.getElementById("classify").addEventListener("submit", classify);
poll();
