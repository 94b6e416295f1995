// Follows the library's status, and shows what the server is doing.

import { get, latest } from "./api.js";
import { byId, say } from "./dom.js";
import { number, sentence } from "./format.js";

const BUSY_MILLISECONDS = 400;
const IDLE_MILLISECONDS = 1500;
const listeners = new Set();
let current = null;
let wasLost = false;
let timer;

/**
 * Calls `listener(status, isNews)` after each poll. It is news the first time, when the photos
 * have changed or an index has ended, and when the server is back. Returns a way to stop.
 */
export function onStatus(listener) {
  listeners.add(listener);
  if (current) listener(current, true);
  return () => listeners.delete(listener);
}

/** Ask now, rather than at the next poll. */
export const poll = latest(async (signal) => {
  clearTimeout(timer);
  const status = await get("/api/status", {}, signal);
  const hasEnded = current?.busy && !status.busy;
  const isNews =
    wasLost || hasEnded || ["revision", "photos"].some((key) => current?.[key] !== status[key]);
  current = status;
  wasLost = false;
  show(status);
  again(status.busy || status.stage ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
  for (const listener of listeners) listener(status, isNews);
}, showLost);

/** Resolves once nothing is being indexed. */
export function idle() {
  return new Promise((resolve) => {
    const listener = (status) => {
      if (status.busy) return;
      listeners.delete(listener);
      resolve(status);
    };
    listeners.add(listener);
    poll();
  });
}

function again(milliseconds) {
  timer = setTimeout(poll, document.hidden ? 4 * milliseconds : milliseconds);
}

function show({ busy, stage, error, photos }) {
  const { name, done, total } = stage ?? { name: "Indexing" };
  const count = total ? `${number(done)} of ${number(total)}` : number(done || photos || "");
  byId("activity").hidden = !busy && !stage;
  byId("activity-text").textContent = total || done || !stage ? `${name} ${count}` : name;
  if (total) byId("activity-progress").value = done / total;
  else byId("activity-progress").removeAttribute("value");
  say(byId("trouble"), error && `Indexing stopped. ${sentence(error)}`);
}

function showLost(error) {
  if (error.status === undefined) reportError(error);
  const texts = {
    0: "imgsom cannot be reached. Is it still running? Trying again…",
    401: "imgsom has a new token. Open the address that it printed in the terminal.",
  };
  wasLost = true;
  byId("activity").hidden = true;
  say(byId("trouble"), texts[error.status] ?? sentence(error.message));
  clearTimeout(timer);
  again(IDLE_MILLISECONDS);
}

document.addEventListener("visibilitychange", () => document.hidden || poll());
poll();
