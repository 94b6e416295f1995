// Sending files in batches. The server keeps each upload's account, so that a request that was
// stopped, cut off or sent twice is counted as what it did.

import { get, send } from "../shared/api.js";
import { byId, pause } from "../shared/dom.js";
import { bytes, counted } from "../shared/format.js";
import { poll } from "../shared/status.js";
import { memorize, recall, state, update } from "../shared/store.js";

const BATCH_FILES = 50;
const BATCH_BYTES = 32 << 20;
const SENDERS = 2;
const RETRY_MILLISECONDS = 1000;
const SETTLE_MILLISECONDS = 400;
const UNREADABLE = "the browser could not read it";
const stoppers = new Map();
let turn;

/**
 * An upload in the store: `names` are to be sent, and the server has acknowledged `sent` of the
 * `total`. `skipped` and `ignored` never left the browser. `phase` goes from "waiting" through
 * "sending" or "retrying" and "indexing" to "done", when it has the server's `account`.
 */
const uploadWith = (id) => state.uploads.find((one) => one.id === id);

const setUploads = (uploads) => update({ uploads });

const change = (id, changes) =>
  setUploads(state.uploads.map((one) => (one.id === id ? { ...one, ...changes } : one)));

const storageKey = () => `uploads:${state.status.library}`;

export const dismissUpload = (id) => setUploads(state.uploads.filter((one) => one.id !== id));

export const stopUpload = (id) => stoppers.get(id)?.abort();

export const noteSparesRemoved = (id, count) => change(id, { sparesRemoved: count });

/** Add `{ name, file }` items to the library, after the uploads that came before. */
export function upload(items) {
  const { mostBytes, notPhotos } = byId("folder-input").dataset;
  const otherTypes = new Set(notPhotos.split(" "));
  const [queue, skipped, ignored] = [[], [], []];
  for (const { name, file } of items) {
    if (otherTypes.has(name.match(/\.([^.]+)$/)?.[1].toLowerCase())) ignored.push(name);
    else if (!file) skipped.push({ name, reason: UNREADABLE });
    else if (file.size > mostBytes)
      skipped.push({ name, reason: `the file is over the limit of ${bytes(mostBytes)}` });
    else queue.push({ name, file });
  }
  const id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
  const tops = new Set(items.map(({ name }) => name.split("/")[0]));
  const label = tops.size === 1 ? [...tops][0] : counted(items.length, "file");
  const names = queue.map(({ name }) => name);
  const made = {
    id,
    label,
    names,
    total: names.length,
    sent: 0,
    skipped,
    ignored,
    phase: "waiting",
  };
  setUploads([...state.uploads, made]);

  const stopper = new AbortController();
  stoppers.set(id, stopper);
  const stopped = new Promise((resolve) => stopper.signal.addEventListener("abort", resolve));
  const sending = Promise.resolve(turn).then(() => sendAll(id, queue, stopper.signal));
  turn = sending.catch(() => {});
  Promise.race([sending, stopped])
    .then(
      () => stopper.signal.aborted && "Stopped",
      (error) => error,
    )
    .then((cause) => {
      stopper.abort();
      stoppers.delete(id);
      settle(
        id,
        cause instanceof Error ? { ending: "Failed", failure: cause.message } : { ending: cause },
      );
    });
}

async function sendAll(id, queue, signal) {
  signal.throwIfAborted();
  change(id, { phase: "sending" });
  const sender = async () => {
    while (queue.length) {
      let size = 0;
      const full = queue.findIndex(
        ({ file }, at) => at === BATCH_FILES || ((size += file.size) > BATCH_BYTES && at),
      );
      await sendBatch(id, queue.splice(0, full < 0 ? queue.length : full), signal);
    }
  };
  await Promise.all(Array.from({ length: SENDERS }, sender));
}

async function sendBatch(id, batch, signal) {
  while (batch.length) {
    const form = new FormData();
    for (const { name, file } of batch) form.append("files", file, name);
    try {
      await send("POST", "/api/uploads", { upload: id }, form, signal);
      change(id, { phase: "sending", sent: uploadWith(id).sent + batch.length });
      return poll();
    } catch (error) {
      if (!error.isOutage) throw error;
    }
    // A file that has gone since it was picked looks like a server that has gone.
    const gone = await unreadable(batch);
    signal.throwIfAborted();
    const { skipped, total } = uploadWith(id);
    const lost = gone.map(({ name }) => ({ name, reason: UNREADABLE }));
    change(
      id,
      gone.length
        ? { skipped: [...skipped, ...lost], total: total - gone.length }
        : { phase: "retrying" },
    );
    batch = batch.filter((item) => !gone.includes(item));
    if (!gone.length) await pause(RETRY_MILLISECONDS);
  }
}

async function unreadable(batch) {
  const reads = await Promise.allSettled(batch.map(({ file }) => file.slice(0, 1).arrayBuffer()));
  return batch.filter((_, at) => reads[at].status === "rejected");
}

/** Wait until what arrived is indexed, and take the server's account of it. */
async function settle(id, outcome) {
  change(id, { ...outcome, phase: "indexing" });
  // A request that was cut off may not have reached the server's account yet.
  if (outcome.ending) await pause(SETTLE_MILLISECONDS);
  while (uploadWith(id)) {
    const account = await get(`/api/uploads/${id}`).catch(() => null);
    if (account?.settled) {
      await poll();
      return change(id, { account, phase: "done" });
    }
    await pause(SETTLE_MILLISECONDS);
  }
}

/** Files cannot be read again after a reload, but their reports go on. */
export function resumeUploads() {
  const earlier = recall("sessionStorage", storageKey()) ?? [];
  setUploads([...earlier, ...state.uploads]);
  for (const { id, phase } of earlier) {
    if (phase !== "done") settle(id, phase === "indexing" ? {} : { ending: "Interrupted" });
  }
  addEventListener("beforeunload", (event) => stoppers.size && event.preventDefault());
  addEventListener("pagehide", () => {
    const keep = (uploads) => memorize("sessionStorage", storageKey(), uploads);
    // If the names are too many for the storage, the counts still fit.
    const brief = (one) => ({
      ...one,
      names: [],
      account: null,
      phase: one.account ? "indexing" : one.phase,
    });
    if (!keep(state.uploads)) keep(state.uploads.map(brief));
  });
}
