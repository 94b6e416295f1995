// Adding a folder where it lies. The server lists the folders, since a browser tells no paths.

import { get } from "../shared/api.js";
import { button, byId, element, icon, onClick, say } from "../shared/dom.js";
import { counted, fileName, plain, sentence } from "../shared/format.js";
import { complain, toast } from "../shared/notices.js";
import { runJob } from "../shared/status.js";
import { latest } from "../shared/store.js";

export function mountFolderPicker() {
  const [dialog, field, list] = ["picker", "picker-path", "picker-folders"].map(byId);
  let shown = { path: null, parent: null };
  const refuse = (error) => say(byId("picker-error"), sentence(error.message));
  const isTyped = () => field.value !== plain(shown.path ?? "");

  async function enter(signal, path) {
    const hadFocus =
      list.contains(document.activeElement) || document.activeElement === byId("picker-up");
    const typed = field.value;
    shown = await get("/api/folders", { path }, signal);
    const line = ({ name, path }) =>
      element(
        "li",
        {},
        button(
          [
            icon("folder"),
            element("span", {}, plain(name)),
            !shown.path && element("span", { class: "muted" }, plain(path)),
          ],
          () => open(path),
          {
            class: "quiet",
          },
        ),
      );
    list.replaceChildren(...shown.folders.map(line));
    list.scrollTop = 0;
    if (field.value === typed) field.value = plain(shown.path ?? "");
    field.scrollLeft = field.scrollWidth;
    byId("picker-up").disabled = !shown.path;
    byId("picker-add").disabled = !field.value;
    byId("picker-add").textContent = shown.known ? "Rescan this folder" : "Add this folder";
    byId("picker-note").textContent = describe(shown);
    say(byId("picker-error"), "");
    if (hadFocus) (list.querySelector("button") ?? byId("picker-add")).focus();
  }
  const open = latest(enter, refuse);

  const add = latest(async (signal) => {
    if (isTyped()) await enter(signal, field.value);
    const { path } = shown;
    const indexed = runJob("POST", "/api/roots", { path }, () => dialog.close());
    indexed
      .then(() => tellOf(path))
      .catch((error) => (dialog.open ? refuse(error) : complain(error)));
  }, refuse);

  for (const opener of document.querySelectorAll("[data-adds]")) {
    opener.addEventListener("click", () => {
      dialog.showModal();
      open(shown.path);
    });
  }
  field.addEventListener("input", () => (byId("picker-add").disabled = !field.value.trim()));
  field.form.addEventListener("submit", (event) => {
    event.preventDefault();
    open(field.value);
  });
  onClick("picker-up", () => open(shown.parent));
  onClick("picker-add", add);
  onClick("picker-close", () => dialog.close());
}

function describe({ path, photos, known, folders }) {
  if (!path) {
    return folders.length
      ? "Open the folder that holds your photos, or type its path."
      : "This server is open to other machines, so it offers only the folders named at its start.";
  }
  const below = folders.length ? `, and ${counted(folders.length, "folder")} to look through` : "";
  return `${known ? "In the library already. " : ""}${counted(photos, "picture")} here${below}.`;
}

async function tellOf(folder) {
  const { total } = await get("/api/photos", { folder, limit: 1 });
  toast(`The library has ${counted(total, "photo")} from ${fileName(folder) || plain(folder)}.`);
}
