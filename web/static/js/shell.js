// What works on every page: the theme, adding photos, and dropping or pasting a picture.

import { url } from "./api.js";
import { byId, debounced, theme } from "./dom.js";
import { keep } from "./pictures.js";
import { go, opening } from "./route.js";
import { onStatus } from "./status.js";
import { filesIn, upload } from "./upload.js";

let isEmpty = false;
onStatus(({ photos }) => {
  isEmpty = !photos;
  byId("ask").hidden = isEmpty;
});

const named = (files) =>
  [...files].map((file) => ({ name: file.webkitRelativePath || file.name, file }));

async function searchWith(file) {
  const picture = await keep(file);
  if (["/", "/compare"].includes(location.pathname)) go(opening({ picture }));
  else location.assign(url("/", { picture }));
}

function onPicked(id, use) {
  byId(id).addEventListener("change", ({ target }) => {
    const files = [...target.files];
    target.value = ""; // so that picking the same again counts as a change
    if (files.length) use(files);
  });
}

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
  byId("dropping").firstElementChild.hidden = isEmpty;
  hideHintSoon();
});

addEventListener("drop", async (event) => {
  const files = [...event.dataTransfer.files];
  if (isOwnDrag || !files.length) return;
  event.preventDefault();
  hideHint();
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
  if (entries.some((entry) => entry?.isDirectory)) upload(await filesIn(entries.filter(Boolean)));
  else if (files.length > 1 || isEmpty) upload(named(files));
  else searchWith(files[0]);
});

addEventListener("paste", (event) => {
  const [file] = event.clipboardData.files;
  if (!file || isEmpty) return;
  event.preventDefault();
  searchWith(file);
});

byId("theme").addEventListener("click", () => {
  const next = theme() === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = next;
  localStorage.theme = next;
});
