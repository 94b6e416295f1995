// Taking photos away: the hand-picked selection, and copying paths or downloading any selection.

import { get, url } from "./api.js";
import { byId, element } from "./dom.js";
import { counted, number, pathLines } from "./format.js";
import { complain, toast } from "./notices.js";

const MOST_PICKED = 2000; // their ids have to fit in the download's address
const picked = new Set();

export const isPicked = (id) => picked.has(id);

export function pick(ids, wanted) {
  for (const id of ids) {
    if (!wanted) picked.delete(id);
    else if (picked.size < MOST_PICKED) picked.add(id);
    else toast(`You can pick ${number(MOST_PICKED)} photos. For more, select an area.`);
  }
  byId("picked").hidden = !picked.size;
  byId("picked-count").textContent = `${number(picked.size)} selected`;
  byId("picked-zip").href = zipUrl(selection());
  for (const box of document.querySelectorAll(".card .pick input")) {
    box.checked = picked.has(Number(box.value));
  }
}

export const zipUrl = (selected) => url("/api/selection/zip", selected);

export async function copyPaths(selected) {
  try {
    const paths = await get("/api/selection/paths", selected);
    await copy(pathLines(paths));
    toast(`Copied ${counted(paths.length, "path")}.`);
  } catch (error) {
    complain(error);
  }
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // There is no clipboard API on plain HTTP from another machine, as with a NAS.
    const [area, focused] = [
      element("textarea", { class: "unseen" }, text),
      document.activeElement,
    ];
    document.body.append(area);
    area.select();
    const isCopied = document.execCommand("copy");
    area.remove();
    focused?.focus();
    if (!isCopied) throw new Error("the browser did not allow copying");
  }
}

const selection = () => ({ ids: [...picked].join(",") });

byId("picked-copy").addEventListener("click", () => copyPaths(selection()));
byId("picked-clear").addEventListener("click", () => pick([...picked], false));
