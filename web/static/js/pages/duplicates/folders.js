// Merging backups: the pairs of folders that overlap, and keeping one folder's files.

import { get } from "../../shared/api.js";
import { button, byId, element, fill, say } from "../../shared/dom.js";
import { bytes, counted, fileName, number, plain, sentence } from "../../shared/format.js";
import { trying } from "../../shared/notices.js";
import { FILTERS, opening, routed, without } from "../../shared/route.js";
import { live } from "../../shared/store.js";
import { decideMany } from "./bulk.js";
import { stepOf } from "./terms.js";

export function mountFolders() {
  live(
    (now) => stepOf(now) === "folders" && [true],
    async (signal) => {
      const [pairs, { roots }] = await Promise.all(
        ["overlaps", "library"].map((name) => get(`/api/${name}`, {}, signal)),
      );
      fill(
        byId("overlaps"),
        pairs.map(({ first, second }) =>
          element("li", {}, side(first, second), side(second, first)),
        ),
      );
      say(byId("overlaps-note"), !pairs.length && "No two folders hold identical files.");
      fill(
        byId("keep-folder-choices"),
        roots.map(({ path }) => element("option", { value: path })),
      );
    },
    (error) => say(byId("overlaps-note"), sentence(error.message)),
  );
  byId("keep-folder").form.addEventListener(
    "submit",
    trying((event) => {
      event.preventDefault();
      return keepFolder(byId("keep-folder").value.trim());
    }),
  );
}

const keepFolder = (path) =>
  decideMany({}, { keep_folder: path }, (groups) => [
    "Keep this folder's files?",
    `In ${groups}, the files in ${plain(path)} are kept, and identical files anywhere else are given up.`,
    "Keep its files",
  ]);

function side({ path, photos, shared, size }, other) {
  const own = photos - shared;
  const onlyHere = routed(
    element("a", {}, `See the ${counted(own, "photo")} that the other lacks`),
    opening({ ...without(FILTERS), folder: path, not_in: other.path }),
    { page: "photos" },
  );
  const share = { class: "share", style: { "--share": `${(100 * shared) / photos}%` } };
  return element(
    "div",
    {},
    element("h3", {}, fileName(path) || plain(path)),
    element("p", { class: "path" }, plain(path)),
    element("div", share),
    element(
      "p",
      {},
      `Also in the other: ${number(shared)} of ${counted(photos, "photo")}, ${bytes(size)}`,
    ),
    element("p", { class: "muted" }, own ? onlyHere : "It has no photo that the other lacks."),
    button(
      "Keep this folder's files",
      trying(() => keepFolder(path)),
      { "data-folder": path },
    ),
  );
}
