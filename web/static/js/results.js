// A query's matches, and refining them by marks.

import { latest } from "./api.js";
import { card } from "./cards.js";
import { byId, clamp, element, iconButton } from "./dom.js";
import { counted, fileName, sentence } from "./format.js";
import { setMarks } from "./marks.js";
import { complain } from "./notices.js";
import { pick } from "./picked.js";
import { FILTERS, idsIn, isByExample, isQuery, photosWith, search } from "./query.js";
import { go, state } from "./route.js";
import { poll } from "./status.js";

const FIRST_K = 24;
const MOST_K = 768;
const GROUPS = { same: "Same cell", neighbour: "Neighbouring cells", far: "Farther off" };
const results = byId("results");
const pending = new Map();
let found = [];

const kOf = ({ k }) => clamp(Math.round(k) || FIRST_K, 1, MOST_K);

export const showResults = latest(
  async (signal, query) => {
    if (!query.k) pending.clear();
    showPending();
    showMarked(query);
    if (!isQuery(query)) {
      const painted = "Paint rough patches of colour. What you leave blank may be anything.";
      return show([], query, query.ask === "sketch" ? painted : "");
    }
    results.setAttribute("aria-busy", "true");
    const slow = setTimeout(() => signal.aborted || (note("Searching…"), poll()), 400);
    const photos = await search(query, kOf(query), signal).finally(() => clearTimeout(slow));
    const isNarrowed = [...FILTERS, "rings"].some((name) => query[name]);
    const none = isNarrowed ? "No photo passes these filters." : "There are no other photos.";
    const some = `${counted(photos.length, "similar photo")}. Mark some with + or − to refine.`;
    show(photos, query, photos.length ? some : none);
  },
  (error) => show([], {}, sentence(error.message), { isError: true }),
);

function note(text, isError = false) {
  byId("search-note").textContent = text;
  byId("search-note").classList.toggle("error", isError);
}

function show(photos, query, text, { isError } = {}) {
  found = photos;
  const list = (some) => element("ul", { class: "cards" }, some.map(resultCard));
  const group = ([relation, title]) => {
    const some = photos.filter((photo) => photo.relation === relation);
    const heading = element("h3", {}, title, element("span", {}, `${some.length}`));
    return some.length ? [element("div", { "data-relation": relation }, heading, list(some))] : [];
  };
  // Colours and sketches have no cell of their own to measure from.
  results.replaceChildren(
    ...(isByExample(query) ? Object.entries(GROUPS).flatMap(group) : [list(photos)]),
  );
  results.setAttribute("aria-busy", "false");
  note(text, isError);
  byId("results-foot").hidden = !photos.length;
  byId("more-results").hidden = photos.length < kOf(query) || kOf(query) >= MOST_K;
  setMarks(
    "results",
    isByExample(query) ? photos : photos.map((one) => ({ ...one, relation: "same" })),
  );
}

function resultCard(photo) {
  const button = (verdict, icon, label) =>
    iconButton(icon, label, {
      class: verdict,
      "aria-pressed": String(pending.get(photo.id) === verdict),
      onclick: () => {
        if (pending.get(photo.id) === verdict) pending.delete(photo.id);
        else pending.set(photo.id, verdict);
        for (const one of buttons) {
          one.setAttribute("aria-pressed", one.className === pending.get(photo.id));
        }
        showPending();
      },
    });
  const buttons = [
    button("more", "add", "More like this"),
    button("less", "less", "Less like this"),
  ];
  return card(photo, ...buttons);
}

function showPending() {
  const canRefine = isByExample(state()) || [...pending.values()].includes("more");
  const button = byId("refine").firstElementChild;
  byId("refine").hidden = !pending.size;
  button.disabled = !canRefine;
  button.textContent = canRefine
    ? `Refine with ${counted(pending.size, "mark")}`
    : "Also mark one with + to refine";
}

/** The marks that the results already rest on. */
const showMarked = latest(async (signal, query) => {
  const photos = await photosWith([...idsIn(query.more), ...idsIn(query.less)], query, signal);
  const chip = (verdict, { id, path, thumbnail }) => {
    const rest = idsIn(query[verdict]).filter((other) => other !== id);
    const onclick = () => go({ [verdict]: rest.join(",") });
    const image = element("img", { src: thumbnail, alt: `Unmark ${fileName(path)}` });
    return element("button", { type: "button", class: "chip", title: "Unmark", onclick }, image);
  };
  const chips = (verdict, label) => {
    const some = idsIn(query[verdict]).filter((id) => photos.has(id));
    return some.length
      ? [element("span", {}, label), ...some.map((id) => chip(verdict, photos.get(id)))]
      : [];
  };
  const onclick = () => go({ more: null, less: null });
  const clear = element("button", { type: "button", class: "quiet", onclick }, "Clear marks");
  byId("marked").hidden = !photos.size;
  byId("marked").replaceChildren(
    ...chips("more", "More like"),
    ...chips("less", "Less like"),
    clear,
  );
}, complain);

byId("refine").firstElementChild.addEventListener("click", () => {
  const joined = (verdict) =>
    [
      ...idsIn(state()[verdict]),
      ...[...pending.keys()].filter((id) => pending.get(id) === verdict),
    ].join(",");
  go({ more: joined("more"), less: joined("less"), k: null });
  byId("panel-title").focus();
});
byId("more-results").addEventListener("click", () =>
  go({ k: 2 * kOf(state()) }, { replace: true }),
);
byId("pick-all").addEventListener("click", () =>
  pick(
    found.map(({ id }) => id),
    true,
  ),
);
