// What the library holds and what it could not read, and looking after both.

import { get } from "../shared/api.js";
import { button, byId, element, fill, onClick } from "../shared/dom.js";
import { counted, fileName, folderOf, number, plain, sentence } from "../shared/format.js";
import { complainOnce, confirm, fileLine, toast, trying } from "../shared/notices.js";
import { removeFolder } from "../shared/removal.js";
import { FILTERS, onMapOf, opening, routed, without } from "../shared/route.js";
import { runJob } from "../shared/status.js";
import { live, state } from "../shared/store.js";
import { retag } from "../shared/tags.js";

const FILES_AT_ONCE = 200;
const FIGURES = {
  photos: "Photos",
  uploads: "Uploaded",
  offline: "Offline",
  missing: "Missing",
  skipped: "Skipped",
};

export function mount() {
  const lists = [
    mountFiles("missing", "Nothing is missing."),
    mountFiles("skipped", "Nothing was skipped."),
  ];
  const load = (signal) =>
    Promise.all([showSummary, showTags, showFlags, ...lists].map((show) => show(signal)));
  live(({ page }) => page === "library" && [page], load, complainOnce);
  byId("audit").addEventListener("submit", trying(audit));
  byId("audit-folder").addEventListener("change", ({ target }) => {
    byId("audit-labels").disabled = !target.value;
  });
  onClick("rescan", trying(rescan));
  onClick("clear-missing", trying(forgetMissing));
  onClick("clear-skipped", trying(clearSkipped));
}

const line = (name, facts, ...actions) =>
  element(
    "li",
    {},
    element("div", { class: "grow" }, name),
    element("span", { class: "muted" }, facts),
    actions,
  );

const fillLines = (id, lines, ifNone) =>
  fill(byId(id), lines.length ? lines : element("li", { class: "muted" }, ifNone));

/** A link to the photos that pass `filters` and no others. */
const showing = (label, filters) =>
  routed(element("a", {}, plain(label)), opening({ ...without(FILTERS), ...filters }), {
    page: "photos",
  });

const removing = (name, action) =>
  button("Remove…", trying(action), { class: "quiet", "aria-label": `Remove ${plain(name)}` });

async function showSummary(signal) {
  const info = await get("/api/library", {}, signal);
  const figure = ([key, label]) =>
    element("div", {}, element("dt", {}, label), element("dd", {}, number(info[key])));
  byId("home").textContent = plain(info.folder);
  fill(byId("figures"), Object.entries(FIGURES).map(figure));

  fill(
    byId("audit-folder"),
    element("option", { value: "" }, "All photos"),
    info.roots.map(({ path }) => element("option", { value: path }, fileName(path) || plain(path))),
  );

  const reasons = new Map(info.offline_folders.map(({ path, reason }) => [path, reason]));
  const folder = ({ path, photos, name, fate }) => {
    const called = name ?? (fileName(path) || path);
    const away =
      reasons.has(path) &&
      `Offline, and still searchable. ${sentence(reasons.get(path))} If its photos are gone for good, remove it.`;
    const about = [
      showing(name ?? path, { folder: path }),
      away && element("p", { class: "warning" }, away),
    ];
    return line(
      about,
      counted(photos, "photo"),
      removing(called, () => removeFolder(path, called, fate)),
    );
  };
  const offlineBelow = info.offline_folders.filter(
    ({ path }) => !info.roots.some((root) => root.path === path),
  );
  const samples = { name: "Sample photos", fate: "They can be made again." };
  const isSamples = ({ path }) =>
    info.samples && folderOf(path) === info.folder && fileName(path) === "imgsom-samples";
  const roots = info.roots.map((root) => (isSamples(root) ? { ...root, ...samples } : root));
  fillLines("roots", [...roots, ...offlineBelow].map(folder), "No folders yet.");
  const allUploads = { name: "All uploads", path: info.uploads_folder, photos: info.uploads };
  const isOneFolder = info.upload_folders.some(({ photos }) => photos === info.uploads);
  const uploads = [...info.upload_folders, ...(info.uploads && !isOneFolder ? [allUploads] : [])];
  fillLines("uploaded", uploads.map(folder), "Nothing has been uploaded.");

  const map = ({ extractor, shape, dimensions }) =>
    line(
      routed(element("a", {}, extractor), opening(onMapOf(extractor)), { page: "explore" }),
      `${shape.join(" × ")} cells · ${counted(dimensions, "dimension")}`,
    );
  fillLines("maps", info.maps.map(map), "A map is built as soon as there are photos.");
}

async function showFlags(signal) {
  const { flags } = await get("/api/labels", {}, signal);
  const flag = ({ name, photos }) => line(showing(name, { flag: name }), counted(photos, "photo"));
  const ifNone = "No photo is flagged. An audit finds poor pictures, copies and wrong labels.";
  fillLines("flags", flags.map(flag), ifNone);
}

async function audit(event) {
  event.preventDefault();
  const [folder, labels] = [byId("audit-folder").value || null, byId("audit-labels").checked];
  await runJob("POST", "/api/audit", { folder, labels });
  toast("The audit is done.");
}

async function showTags(signal) {
  const remove = async ({ name, photos }) => {
    const text = `It is taken off ${counted(photos, "photo")}. The photos stay.`;
    if (await confirm(`Remove the tag “${plain(name)}”?`, [text], "Remove the tag"))
      await retag("remove", name, null);
  };
  const tag = (one) =>
    line(
      showing(one.name, { tag: one.name }),
      counted(one.photos, "photo"),
      removing(`the tag ${one.name}`, () => remove(one)),
    );
  fillLines(
    "tags",
    (await get("/api/tags", {}, signal)).map(tag),
    "Select some photos and press Tag to make one.",
  );
}

/** The list of missing or of skipped files. Returns the function that loads it. */
function mountFiles(kind, ifNone) {
  let wanted = FILES_AT_ONCE;
  async function show(signal) {
    const files = [];
    let total;
    do {
      const page = await get(
        `/api/${kind}`,
        { offset: files.length, limit: FILES_AT_ONCE },
        signal,
      );
      files.push(...page.files);
      total = page.files.length ? page.total : files.length;
    } while (files.length < Math.min(wanted, total));
    fillLines(
      kind,
      files.map(({ path, reason }) => fileLine(path, reason)),
      ifNone,
    );
    byId(`more-${kind}`).hidden = files.length >= total;
    byId(`clear-${kind}`).hidden = !total;
  }
  onClick(
    `more-${kind}`,
    trying(() => {
      wanted += FILES_AT_ONCE;
      return show();
    }),
  );
  return show;
}

async function rescan() {
  await runJob("POST", "/api/rescan");
  toast(`Up to date: ${counted(state.status.photos, "photo")}.`);
}

async function forgetMissing() {
  const { total } = await get("/api/missing", { limit: 1 });
  const text = "Their names and stored pictures are erased. A file that comes back is read again.";
  if (await confirm(`Forget ${counted(total, "missing photo")}?`, [text], "Forget"))
    await runJob("POST", "/api/prune");
}

async function clearSkipped() {
  const { total, uploads } = await get("/api/skipped", { limit: 1 });
  const parts = [
    uploads > 0 && `This deletes ${counted(uploads, "unreadable upload")} for good.`,
    total > uploads &&
      `In your folders, no file is touched: ${number(total - uploads)} will be listed again only after a change.`,
  ];
  if (
    await confirm(`Clear ${counted(total, "skipped file")}?`, parts, "Clear", {
      danger: uploads > 0,
    })
  )
    await runJob("DELETE", "/api/skipped");
}
