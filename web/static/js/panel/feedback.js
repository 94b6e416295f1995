// "More like this" and "less like this". Marks live in the address, so they belong to one search
// and come back with it.

import { button, byId, element, fill, iconButton, onClick } from "../shared/dom.js";
import { counted, fileName } from "../shared/format.js";
import { photosWith } from "../shared/lists.js";
import { complainOnce } from "../shared/notices.js";
import { go, idsIn, valuesOf, without } from "../shared/route.js";
import { live, state, watch } from "../shared/store.js";

/** The address's key for new marks, and its key once a search uses them. */
const VERDICTS = [
  { fresh: "plus", used: "more", icon: "add", label: "More like" },
  { fresh: "minus", used: "less", icon: "less", label: "Less like" },
];
export const MARKS = ["plus", "minus", "more", "less"];

const marked = (key) => idsIn(state.address[key]);
const allBut = (key, id) => marked(key).filter((other) => other !== id);

function toggle(key, id) {
  const changes = { plus: allBut("plus", id), minus: allBut("minus", id) };
  if (!marked(key).includes(id)) changes[key].push(id);
  go({ plus: changes.plus.join(), minus: changes.minus.join() }, { replace: true });
}

/** The options that give a grid's matches their two buttons. */
export const feedbackOnCards = () => ({
  tools: ({ id, distance }) =>
    distance !== undefined &&
    VERDICTS.map(({ fresh, icon, label }) =>
      iconButton(icon, `${label} this`, { class: fresh, onclick: () => toggle(fresh, id) }),
    ),
  showState(card, { id }) {
    for (const { fresh } of VERDICTS)
      card.querySelector(`.${fresh}`)?.setAttribute("aria-pressed", marked(fresh).includes(id));
  },
});

export function mountFeedback() {
  watch(
    ({ address }) => [address.plus, address.minus],
    () => {
      const count = marked("plus").length + marked("minus").length;
      byId("refine").hidden = !count;
      byId("refine").textContent = `Refine with ${counted(count, "mark")}`;
    },
  );
  onClick("refine", () => {
    const joined = VERDICTS.map(({ fresh, used }) => [
      used,
      [...marked(used), ...marked(fresh)].join(),
    ]);
    go({ ...Object.fromEntries(joined), plus: null, minus: null, k: null });
    byId("panel-title").focus();
  });
  live(({ address }) => valuesOf(address, ["more", "less"]), showUsed, complainOnce);
}

/** The marks that the results rest on. */
async function showUsed(signal) {
  const ids = [...marked("more"), ...marked("less")];
  const photos = await photosWith(ids, {}, signal);
  const known = (key) => marked(key).filter((id) => photos.has(id));
  // A search with a mark on a removed photo would fail.
  if (ids.some((id) => !photos.has(id)))
    return go({ more: known("more").join(), less: known("less").join() }, { replace: true });
  const chip = (key, { id, path, thumbnail }) =>
    button(
      element("img", { src: thumbnail, alt: `Unmark ${fileName(path)}` }),
      () => go({ [key]: allBut(key, id).join() }),
      { title: "Unmark" },
    );
  const chips = ({ used, label }) =>
    known(used).length > 0 && [
      element("span", {}, label),
      ...known(used).map((id) => chip(used, photos.get(id))),
    ];
  byId("marked").hidden = !ids.length;
  fill(
    byId("marked"),
    VERDICTS.map(chips),
    button("Clear marks", () => go(without(MARKS)), { class: "quiet" }),
  );
}
