// Follows the server's status, which tells the store when the library has changed.

import { get, send } from "./api.js";
import { pause } from "./dom.js";
import { sentence } from "./format.js";
import { latest, state, update } from "./store.js";

const BUSY_MILLISECONDS = 400;
const IDLE_MILLISECONDS = 1500;
const JOB_MILLISECONDS = 150;
// While photos pour in, views follow at this pace.
const BUSY_REFRESH_MILLISECONDS = 3000;
const SIGNS_OF_CHANGE = ["library", "revision", "photos", "maps", "busy"];
let refreshedAt = 0;
let timer;

/** Ask now, rather than at the next poll. */
export const poll = latest(
  async (signal) => takeStatus(await get("/api/status", {}, signal)),
  (error) => {
    if (!error.isOutage) update({ outage: sentence(error.message) });
    pollAfter(IDLE_MILLISECONDS);
  },
);

export function takeStatus(status) {
  const before = state.status;
  const hasChanged = status.busy
    ? performance.now() - refreshedAt > BUSY_REFRESH_MILLISECONDS
    : SIGNS_OF_CHANGE.some((key) => before?.[key] !== status[key]);
  const isNews = hasChanged || state.outage !== null || before?.tags !== status.tags;
  if (isNews) refreshedAt = performance.now();
  pollAfter(status.busy || status.stage ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
  update({ status, outage: null, revision: state.revision + isNews });
}

function pollAfter(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(poll, document.hidden ? 4 * milliseconds : milliseconds);
}

/** Start work in the background. Resolves when it is done and the store knows of it. */
export async function runJob(method, path, body, accepted) {
  const { job } = await send(method, path, {}, body);
  accepted?.();
  await poll();
  for (let wait = JOB_MILLISECONDS; ; wait = Math.min(2 * wait, IDLE_MILLISECONDS)) {
    const { done, error } = await get(`/api/jobs/${job}`);
    if (error) throw new Error(error);
    if (done) return poll();
    await pause(wait);
  }
}
