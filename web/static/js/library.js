// What the library holds, and what it could not read.

import "./shell.js";
import { get, latest, send, url } from "./api.js";
import { byId, element } from "./dom.js";
import { counted, number, plain } from "./format.js";
import { complain, confirm, skipLine, toast } from "./notices.js";
import { idle, onStatus, poll } from "./status.js";

const SKIPS_AT_ONCE = 200;
const FIGURES = {
  photos: "Photos",
  uploads: "Uploaded",
  offline: "Offline",
  missing: "Missing",
  skipped: "Skipped",
};

const line = (name, facts) =>
  element("li", {}, element("span", {}, name), element("span", {}, facts));

function fill(id, lines, ifNone) {
  byId(id).replaceChildren(...(lines.length ? lines : [element("li", { class: "muted" }, ifNone)]));
}

const render = latest(async (signal) => {
  const info = await get("/api/library", {}, signal);
  byId("home").textContent = plain(info.folder);
  const figure = ([key, label]) =>
    element("div", {}, element("dt", {}, label), element("dd", {}, number(info[key])));
  byId("figures").replaceChildren(...Object.entries(FIGURES).map(figure));
  const roots = info.roots.map(({ path, photos, offline }) =>
    line(
      plain(path),
      `${counted(photos, "photo")}${offline ? " · offline, still searchable" : ""}`,
    ),
  );
  if (info.uploads) roots.push(line("Uploads", counted(info.uploads, "photo")));
  fill("roots", roots, "No folders yet.");
  const maps = info.maps.map(({ extractor, shape, dimensions }) =>
    line(
      element("a", { href: url("/", { extractor }) }, extractor),
      `${shape.join(" × ")} cells · ${counted(dimensions, "dimension")}`,
    ),
  );
  fill("maps", maps, "A map is built as soon as there are photos.");
  byId("remove-samples").hidden = !info.samples;
  await showSkipped(0, signal);
}, complain);

async function showSkipped(offset, signal) {
  const { total, files } = await get("/api/skipped", { offset, limit: SKIPS_AT_ONCE }, signal);
  const lines = files.map(({ path, reason }) => skipLine(path, reason));
  if (offset) byId("skipped").append(...lines);
  else fill("skipped", lines, "Nothing was skipped.");
  byId("more-skipped").hidden = offset + files.length >= total;
}

byId("more-skipped").addEventListener("click", () => {
  showSkipped(byId("skipped").children.length).catch(complain);
});

async function rescan() {
  await send("POST", "/api/rescan");
  const { photos, error } = await idle();
  if (!error) toast(`Up to date: ${counted(photos, "photo")}.`);
  render();
}
byId("rescan").addEventListener("click", () => rescan().catch(complain));

byId("remove-samples").addEventListener("click", async () => {
  if (await confirm("Remove the sample photos?", "Your own photos stay.", "Remove")) {
    send("DELETE", "/api/samples").then(poll, complain);
  }
});

onStatus((_, isNews) => isNews && render());
