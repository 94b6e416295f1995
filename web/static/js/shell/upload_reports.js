// A notice for each upload: its progress, and then what became of every file, by name.

import { button, byId, element } from "../shared/dom.js";
import { counted, number, plain, sentence } from "../shared/format.js";
import { fileList, trying } from "../shared/notices.js";
import { deleteUploads } from "../shared/removal.js";
import { watch } from "../shared/store.js";
import { dismissUpload, noteSparesRemoved, stopUpload } from "./uploads.js";

export function mountUploadReports() {
  const notices = new Map();
  watch(
    ({ uploads }) => [uploads],
    ({ uploads }) => {
      for (const [id, { made }] of notices) {
        if (uploads.some((one) => one.id === id)) continue;
        made.remove();
        notices.delete(id);
      }
      for (const upload of uploads) {
        if (!notices.has(upload.id)) notices.set(upload.id, createNotice(upload));
        notices.get(upload.id).draw(upload);
      }
    },
  );
}

function createNotice({ id, label }) {
  let shown;
  const isUnderWay = () => !["indexing", "done"].includes(shown.phase);
  const title = element("strong", { role: "status" });
  const close = button("", () => (isUnderWay() ? stopUpload(id) : dismissUpload(id)), {
    class: "quiet",
  });
  const progress = element("progress", { "aria-label": `Upload of ${plain(label)}` });
  const body = element("div", {});
  const heading = element("div", {}, title, element("p", { class: "muted small" }, plain(label)));
  const made = element(
    "div",
    { class: "upload" },
    element("div", { class: "row" }, heading, close),
    progress,
    body,
  );
  byId("uploads").append(made);
  made.scrollIntoView();

  function draw(upload) {
    if (upload === shown) return;
    shown = upload;
    const { phase, sent, total } = upload;
    const count = `${number(sent)} of ${counted(total, "file")}`;
    const titles = {
      waiting: "Waiting for the upload before",
      sending: `Uploading ${count}`,
      retrying: `Connection lost at ${count}. Trying again…`,
      indexing: `${upload.ending ? `${upload.ending}. ` : ""}Indexing what arrived…`,
    };
    title.textContent = titles[phase] ?? headline(upload);
    close.textContent = isUnderWay() ? "Stop" : "Close";
    progress.hidden = !isUnderWay();
    progress.value = sent / (total || 1);
    if (phase === "done") body.replaceChildren(...report(upload).filter(Boolean));
  }
  return { made, draw };
}

const headline = ({ ending, account }) =>
  `${ending ? `${ending}. ` : ""}Added ${counted(account.added.length, "photo")}`;

function report({ id, names, total, sent, skipped, ignored, failure, account, sparesRemoved }) {
  const nameOf = (file) => file.name ?? file;
  const arrived = [...account.added, ...account.already, ...account.skipped, ...account.ignored];
  const settled = new Set([...arrived, ...skipped].map(nameOf));
  // A server that was restarted has lost its account, but kept the files.
  const uncounted = Math.max(0, sent - arrived.length);
  const unsent = total - arrived.length - uncounted;
  const unsentNames = unsent ? names.slice(uncounted).filter((name) => !settled.has(name)) : [];
  const part = (label, files, count = files.length) =>
    count > 0 &&
    element(
      "details",
      {},
      element("summary", {}, `${label}: ${number(count)}`),
      fileList(label, files),
    );
  const spares = account.elsewhere.length;
  const removeSpares = trying(async () => {
    const count = await deleteUploads(account.elsewhere, { spareOnly: true });
    if (count) noteSparesRemoved(id, count);
  });
  return [
    failure && element("p", { class: "error" }, sentence(failure)),
    part("Added", account.added),
    part("Already there", account.already),
    part("Skipped", [...skipped, ...account.skipped]),
    part("Passed over as no photos", [...ignored, ...account.ignored]),
    part("Not sent", unsentNames, unsent),
    unsent > 0 &&
      element("p", { class: "muted" }, "To finish, upload the same again. Nothing is added twice."),
    uncounted > 0 &&
      element("p", {}, `${counted(uncounted, "more file")} arrived before imgsom was restarted.`),
    sparesRemoved &&
      element("p", {}, `Took out ${number(sparesRemoved)} that the library had elsewhere.`),
    spares > 0 &&
      !sparesRemoved &&
      element("p", {}, `The library already had ${number(spares)} of these elsewhere.`),
    spares > 0 &&
      !sparesRemoved &&
      button(`Take ${spares > 1 ? `those ${number(spares)}` : "it"} out again`, removeSpares),
  ];
}
