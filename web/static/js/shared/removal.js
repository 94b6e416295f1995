// Taking photos out of the library, after a confirmation with counts. Only uploads are deleted.

import { post } from "./api.js";
import { element } from "./dom.js";
import { counted, number, plain } from "./format.js";
import { confirm, toast } from "./notices.js";
import { runJob } from "./status.js";

const preview = (what) => post("/api/remove", { ...what, dry_run: true });

function deletionWarnings({ uploads, only_copies: alone }) {
  const risk = `${number(alone)} of them ${alone === 1 ? "has" : "have"} no other copy in the library.`;
  return [
    `This deletes ${counted(uploads, "uploaded file")} for good. What you uploaded from is not touched.`,
    alone
      ? element("p", { class: "warning" }, risk)
      : "Each has an identical file elsewhere in the library.",
  ];
}

export async function removeFolder(folder, name, fate = "No file in the folder is touched.") {
  const found = await preview({ folder });
  const photos = counted(found.photos, "photo");
  const parts = found.uploads
    ? deletionWarnings(found)
    : [`${photos} will leave the library. ${fate}`];
  const action = `${found.uploads ? "Delete" : "Remove"} ${photos}`;
  if (!(await confirm(`Remove ${plain(name)}?`, parts, action, { danger: found.uploads > 0 })))
    return;
  await runJob("POST", "/api/remove", { folder });
  toast(`Removed ${plain(name)}.`);
}

/** With `spareOnly`, an upload goes only while its twin is on the disk. Resolves to how many went. */
export async function deleteUploads(ids, { spareOnly = false } = {}) {
  const what = { ids, spare_only: spareOnly };
  const found = await preview(what);
  const others = ids.length - found.uploads;
  const why = spareOnly ? "the other copy is out of reach" : "imgsom deletes nothing but uploads";
  const staying = others > 0 && `${counted(others, "photo")} will stay, because ${why}.`;
  if (!found.uploads) {
    toast(staying);
    return 0;
  }
  const uploads = counted(found.uploads, "upload");
  const parts = [...deletionWarnings(found), staying];
  // Spares lose nothing, and need no second click.
  if (!spareOnly && !(await confirm(`Delete ${uploads}?`, parts, "Delete", { danger: true })))
    return 0;
  await runJob("POST", "/api/remove", what);
  toast(`Deleted ${uploads}. ${staying || ""}`);
  return found.uploads;
}
