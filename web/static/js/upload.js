// Sending folders in batches, and ending with what was skipped and why.

import { get, send } from "./api.js";
import { byId, say } from "./dom.js";
import { bytes, counted, number } from "./format.js";
import { skipLine } from "./notices.js";
import { idle, poll } from "./status.js";

const BATCH_FILES = 100;
const BATCH_BYTES = 32 << 20;
const SENDERS = 2;
const GOOD_NEWS_MILLISECONDS = 15000;
const { mostBytes, notPhotos } = byId("folder-input").dataset;
const NOT_PHOTOS = new Set(notPhotos.split(" "));

let job = null;
let hiding;

/** Every file in what was dropped, as `{ name, file }`, or `{ name, reason }` if unreadable. */
export async function filesIn(entries) {
  const found = [];
  for (const queue = [...entries]; queue.length;) {
    const entry = queue.pop();
    const name = entry.fullPath.slice(1);
    try {
      if (entry.isFile) {
        found.push({ name, file: await new Promise(entry.file.bind(entry)) });
        continue;
      }
      // A reader gives a hundred entries at a time, and an empty list at the end.
      const reader = entry.createReader();
      for (let some; (some = await new Promise(reader.readEntries.bind(reader))).length;) {
        queue.push(...some);
      }
    } catch {
      found.push({ name, reason: "the browser could not read it" });
    }
  }
  return found.reverse();
}

/** Add `{ name, file }` items to the library. More may be added while it runs. */
export async function upload(items) {
  const isRunning = job !== null;
  job ??= { queue: [], total: 0, sent: 0, ignored: 0, saved: new Map(), skipped: [] };
  for (const item of items) enqueue(item);
  if (isRunning) return;
  const mine = job;
  showProgress();
  while (job.queue.length) await Promise.all(Array.from({ length: SENDERS }, sendQueue));
  job = null;
  if (mine.saved.size && !mine.failure) {
    show(`Indexing ${counted(mine.saved.size, "photo")}…`, { button: "Hide", progress: null });
    mine.failure = (await idle()).error;
    await addUnreadable(mine).catch((error) => (mine.failure = error.message));
  }
  if (!job) showOutcome(mine);
}

function enqueue({ name, file, reason }) {
  if (NOT_PHOTOS.has(name.split(".").at(-1).toLowerCase()) && name.includes(".")) job.ignored++;
  else if (reason) job.skipped.push({ name, reason });
  else if (file.size > mostBytes) {
    job.skipped.push({ name, reason: `the file is over the limit of ${bytes(mostBytes)}` });
  } else {
    job.queue.push({ name, file });
    job.total++;
  }
}

async function sendQueue() {
  while (job.queue.length) {
    let size = 0;
    const full = job.queue.findIndex(
      ({ file }, place) => place === BATCH_FILES || ((size += file.size) > BATCH_BYTES && place),
    );
    await sendBatch(job.queue.splice(0, full < 0 ? job.queue.length : full));
  }
}

async function sendBatch(batch) {
  const form = new FormData();
  for (const { name, file } of batch) form.append("files", file, name);
  try {
    const { saved, skipped, ignored } = await send("POST", "/api/uploads", {}, form);
    for (const { name, path } of saved) job.saved.set(path, name);
    job.skipped.push(...skipped);
    job.ignored += ignored.length;
  } catch (error) {
    // A file that has gone since it was picked looks like a server that has gone.
    const isReachable = !error.status && (await get("/api/health").catch(() => false));
    if (isReachable && batch.length > 1) {
      for (const item of batch) await sendBatch([item]);
      return;
    }
    if (!isReachable) {
      job.failure = error.message;
      job.queue = [];
      return;
    }
    job.skipped.push({ name: batch[0].name, reason: "the browser could not read it" });
  }
  job.sent += batch.length;
  showProgress();
  poll();
}

async function addUnreadable({ saved, skipped }) {
  for (let offset = 0, total = 1; offset < total;) {
    const page = await get("/api/skipped", { uploads: true, offset });
    for (const { path, reason } of page.files) {
      if (saved.has(path)) skipped.push({ name: saved.get(path), reason });
      saved.delete(path);
    }
    total = page.total;
    offset += page.files.length || total;
  }
}

function showProgress() {
  const title = `Uploading ${number(job.sent)} of ${counted(job.total, "file")}`;
  show(title, { button: "Stop", progress: job.sent / (job.total || 1) });
}

function showOutcome({ saved, skipped, ignored, total, sent, failure }) {
  const notes = [
    failure && `It did not finish: ${failure}.`,
    sent < total && `${counted(total - sent, "file")} not sent; add the folder again to go on.`,
    ignored && `Passed over ${counted(ignored, "other file")}, such as videos and sidecars.`,
  ];
  const added = `${failure ? "Uploaded" : "Added"} ${counted(saved.size, "photo")}`;
  const title = skipped.length ? `${added}, skipped ${number(skipped.length)}` : added;
  show(title, { button: "Close", note: notes.filter(Boolean).join(" "), skipped });
  if (!skipped.length && !notes.some(Boolean)) hiding = setTimeout(hide, GOOD_NEWS_MILLISECONDS);
}

function show(title, { button, progress, note, skipped = [] }) {
  clearTimeout(hiding);
  byId("upload").hidden = false;
  byId("upload-title").textContent = title;
  byId("upload-close").textContent = button;
  byId("upload-progress").hidden = progress == null;
  byId("upload-progress").value = progress ?? 0;
  say(byId("upload-note"), note);
  const list = byId("upload-skipped");
  list.hidden = !skipped.length;
  list.replaceChildren();
  for (const { name, reason } of skipped) list.append(skipLine(name, reason));
}

const hide = () => (byId("upload").hidden = true);

byId("upload-close").addEventListener("click", () => {
  if (job) job.queue = [];
  else hide();
});
addEventListener("beforeunload", (event) => job && event.preventDefault());
