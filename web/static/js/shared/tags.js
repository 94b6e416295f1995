// Putting tags on photos, and taking them off.

import { get, post } from "./api.js";
import { button, byId, fill } from "./dom.js";
import { counted, plain } from "./format.js";
import { answerOf, complainOnce, toast } from "./notices.js";
import { poll } from "./status.js";

/** `change` is "add" or "remove". With null for `ids`, the tag is taken off every photo. */
export async function retag(change, name, ids) {
  await post(`/api/tags/${change}`, { name, ids });
  await poll();
}

export async function askForTag(ids) {
  const [dialog, field] = [byId("tagging"), byId("tag-name")];
  if (dialog.open) return;
  const photos = counted(ids.length, "photo");
  const choose = (name) => () => {
    field.value = name;
    field.focus();
  };
  byId("tagging-title").textContent = `Tag ${photos}`;
  get("/api/tags").then((tags) => {
    fill(
      byId("known-tags"),
      tags.map(({ name }) => button(plain(name), choose(name), { class: "chip" })),
    );
    byId("untag").hidden = !tags.length;
  }, complainOnce);
  field.value = "";
  const change = await answerOf(dialog);
  if (!change) return;
  const name = field.value.trim();
  await retag(change, name, ids);
  toast(
    change === "add"
      ? `Tagged ${photos} “${plain(name)}”.`
      : `No “${plain(name)}” is left on ${photos}.`,
  );
}
