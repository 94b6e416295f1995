// Files that are picked, dropped or pasted: one picture is searched with, and more are uploaded.

import { byId, debounced } from "../shared/dom.js";
import { keep } from "../shared/pictures.js";
import { go, opening } from "../shared/route.js";
import { state } from "../shared/store.js";
import { upload } from "./uploads.js";

const named = (files) =>
  files.map((file) => ({ name: file.webkitRelativePath || file.name, file }));

const isEmpty = () => state.status?.photos === 0;

async function searchWith(file) {
  const picture = await keep("picture", file);
  go(opening({ picture }), { page: state.page === "compare" ? "compare" : "explore" });
}

export function mountDropping() {
  const onPicked = (id, use) =>
    byId(id).addEventListener("change", ({ target }) => {
      const files = [...target.files];
      target.value = ""; // so that picking the same again counts as a change
      byId("picker").close();
      if (files.length) use(files);
    });
  onPicked("folder-input", (files) => upload(named(files)));
  onPicked("files-input", (files) => upload(named(files)));
  onPicked("picture-input", ([file]) => searchWith(file));
  for (const button of document.querySelectorAll("[data-opens]")) {
    button.addEventListener("click", () => byId(button.dataset.opens).click());
  }

  // Browsers offer a picture dragged from this very page as a file too.
  let isOwnDrag = false;
  addEventListener("dragstart", () => (isOwnDrag = true));
  addEventListener("dragend", () => (isOwnDrag = false));
  const hideHint = () => (byId("dropping").hidden = true);
  const hideHintSoon = debounced(hideHint, 400);

  addEventListener("dragover", (event) => {
    if (isOwnDrag || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("dropping").hidden = false;
    byId("dropping").firstElementChild.hidden = isEmpty();
    hideHintSoon();
  });

  addEventListener("drop", async (event) => {
    const files = [...event.dataTransfer.files];
    if (isOwnDrag || !files.length) return;
    event.preventDefault();
    hideHint();
    byId("picker").close();
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
    if (entries.some((entry) => entry?.isDirectory)) upload(await filesIn(entries.filter(Boolean)));
    else if (files.length > 1 || isEmpty()) upload(named(files));
    else searchWith(files[0]);
  });

  addEventListener("paste", (event) => {
    const [file] = event.clipboardData.files;
    if (!file || isEmpty()) return;
    event.preventDefault();
    searchWith(file);
  });
}

/** Every file in what was dropped, as `{ name, file }`. An unreadable one has no `file`. */
async function filesIn(entries) {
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
      found.push({ name });
    }
  }
  return found.reverse();
}
