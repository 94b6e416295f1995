// Correcting photos' labels. No file is touched, and no later audit overwrites them.

import { get, post } from "./api.js";
import { button, byId, fill } from "./dom.js";
import { counted, plain } from "./format.js";
import { answerOf, complainOnce, toast } from "./notices.js";
import { poll } from "./status.js";

const MOST_OFFERED = 24;

export async function relabel(name, ids) {
  await post("/api/labels/correct", { name, ids });
  await poll();
  toast(`Labelled ${counted(ids.length, "photo")} “${plain(name)}”.`);
}

export async function askForLabel(ids) {
  const [dialog, field] = [byId("labelling"), byId("label-name")];
  if (dialog.open) return;
  const photos = counted(ids.length, "photo");
  const choose = (name) => () => {
    field.value = name;
    field.focus();
  };
  byId("labelling-title").textContent = `Label ${photos}`;
  get("/api/labels").then(({ labels, flags }) => {
    const offered = labels.length <= MOST_OFFERED ? labels : []; // the field suggests them all
    fill(
      byId("known-labels"),
      offered.map(({ name }) => button(plain(name), choose(name), { class: "chip" })),
    );
    byId("accept-labels").hidden = !flags.some(({ name }) => name === "mislabelled");
  }, complainOnce);
  field.value = "";
  const change = await answerOf(dialog);
  if (change === "correct") return relabel(field.value.trim(), ids);
  if (!change) return;
  const reply = await post(`/api/labels/${change}`, { ids });
  await poll();
  toast(
    change === "accept"
      ? `Gave ${counted(reply.photos, "photo")} the likelier label.`
      : `No correction is left on ${photos}.`,
  );
}
