// Taking photos away, as paths or as a ZIP. Both go by the ids of what is shown.

import { post, url } from "./api.js";
import { button, element, iconButton } from "./dom.js";
import { bytes, counted, number, pathLines } from "./format.js";
import { complain, confirm, fileList, toast, trying } from "./notices.js";
import { selectAll } from "./selection.js";

const standIns = (count) =>
  count > 0 && `An identical file stands in for ${counted(count, "photo")} out of reach.`;

/** Call it in the click itself: Safari allows no later write. `text` is a promise of the string. */
export function copyText(text) {
  const blob = text.then((lines) => new Blob([lines], { type: "text/plain" }));
  // There is no clipboard API on plain HTTP from another machine, as with a NAS.
  const written =
    navigator.clipboard?.write([new ClipboardItem({ "text/plain": blob })]) ?? Promise.reject();
  return Promise.all([blob, written.catch(() => text.then(copyBySelecting))]);
}

/** Call it in the click, as `copyText`. `ids` may be a promise of them. */
export function copyPaths(ids) {
  const reply = Promise.resolve(ids).then((ids) => post("/api/selection/paths", { ids }));
  Promise.all([reply, copyText(reply.then(({ paths }) => pathLines(paths)))]).then(([found]) => {
    const away = found.out_of_reach > 0 && `Out of reach now: ${number(found.out_of_reach)}.`;
    const parts = [
      `Copied ${counted(found.paths.length, "path")}.`,
      standIns(found.stand_ins),
      away,
    ];
    toast(parts.filter(Boolean).join(" "));
  }, complain);
}

function copyBySelecting(text) {
  const [area, focused] = [element("textarea", { class: "unseen" }, text), document.activeElement];
  document.body.append(area);
  area.select();
  const isCopied = document.execCommand("copy");
  area.remove();
  focused?.focus();
  if (!isCopied) throw new Error("the browser did not allow copying");
}

export async function downloadZip(ids) {
  const {
    key,
    photos,
    size,
    stand_ins,
    out_of_reach: away,
  } = await post("/api/selection", { ids });
  if (!photos) throw new Error("none of these photos is in reach; is their drive unplugged?");
  const contents = `${counted(photos, "photo")}, ${bytes(size)}`;
  if (away.length) {
    const title = `${counted(away.length, "photo")} out of reach`;
    const text = `The ZIP will hold ${contents}, and lack these:`;
    const parts = [text, fileList("Out of reach", away), standIns(stand_ins)];
    if (!(await confirm(title, parts, `Download ${number(photos)}`))) return;
  }
  element("a", { href: url("/api/selection/zip", { key }), download: true }).click();
  toast(`Downloading ${contents}. ${standIns(stand_ins) || ""}`);
}

/** The buttons that act on a whole list, which `current()` gives. */
export const listTools = (current) => [
  button("Select all", () => selectAll(current(), true), { class: "quiet" }),
  iconButton("copy", "Copy the paths of all", {
    class: "quiet square",
    onclick: () => copyPaths(current().ids()),
  }),
  iconButton("download", "Download all as a ZIP", {
    class: "quiet square",
    onclick: trying(async () => downloadZip(await current().ids())),
  }),
];
