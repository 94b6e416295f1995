// Deciding on many groups at once, after a preview of exactly what that does.

import { send } from "../../shared/api.js";
import { bytes, counted, number } from "../../shared/format.js";
import { confirm, fileList, toast } from "../../shared/notices.js";
import { refresh } from "../../shared/store.js";
import { noteBulk, saved, undo } from "./decisions.js";

/** `wording(groups)` gives the question's title and text and its button, for "12 groups". */
export async function decideMany(query, decision, wording) {
  await saved();
  const ask = (plan) => send("POST", "/api/duplicates/bulk", query, { ...decision, plan });
  const preview = await ask();
  if (!preview.groups) return toast("That would change no group.");
  const groups = counted(preview.groups, "group");
  const [title, text, action] = wording(groups);
  if (!(await confirm(title, [text, ...consequences(preview)], action))) return;
  noteBulk(await ask(preview.plan).finally(refresh));
  toast(`Changed ${groups}.`, { undo });
}

function consequences({ files, size, with_companions: accompanied, examples }) {
  if (!files) return [];
  const lines = examples.map(({ path, kept }) => ({ name: path, reason: `Its keeper is ${kept}` }));
  return [
    `This gives up ${counted(files, "file")}, ${bytes(size)}. No file moves until you set them aside.`,
    accompanied > 0 &&
      `With a sidecar, video or RAW beside it: ${number(accompanied)}. Each is listed only if the file to keep has the same.`,
    files > lines.length && `The first ${lines.length}:`,
    fileList("Files to give up", lines),
  ];
}
