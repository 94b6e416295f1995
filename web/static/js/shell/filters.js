// The bar of filters: chips for those in use, the likeliest a click away, and a form for the rest.

import { get } from "../shared/api.js";
import { button, byId, debounced, element, fill, icon, mark } from "../shared/dom.js";
import { counted, day, fileName, number, plain } from "../shared/format.js";
import { CHOICE, isNarrowed } from "../shared/lists.js";
import { complainOnce } from "../shared/notices.js";
import { FILTERS, go, only, opening, routed, valuesOf, without } from "../shared/route.js";
import { live, state, watch } from "../shared/store.js";
import { hasFilters } from "./frame.js";

const MOST_SUGGESTED = 8;
const lastStep = (folder) => fileName(folder) || plain(folder);
const LABELS = {
  folder: (folder) => `Folder: ${lastStep(folder)}`,
  name: (name) => `Name: ${plain(name)}`,
  taken_from: (date) => `From ${day(date)}`,
  taken_to: (date) => `Until ${day(date)}`,
  tag: (tag) => `Tag: ${plain(tag)}`,
  label: (label) => `Label: ${plain(label)}`,
  split: (split) => `Split: ${plain(split)}`,
  flag: (flag) => `Finding: ${plain(flag)}`,
  not_in: (folder) => `No copy in: ${lastStep(folder)}`,
};

const wholeYear = (year) => ({ taken_from: `${year}-01-01`, taken_to: `${year}-12-31` });

export function mountFilters() {
  const strip = byId("chips").parentElement;
  // A click moves the chips, so the second of a double click would land on another.
  strip.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), true);
  strip.addEventListener("wheel", ({ deltaY }) => strip.scrollBy(deltaY, 0), { passive: true });
  let facets = { years: [], tags: [], labels: [], splits: [], flags: [] };
  const draw = () => {
    fill(byId("chips"), chips(state.address));
    fill(byId("suggestions"), suggestions(facets, state.address));
  };
  watch(
    ({ address }) => valuesOf(address, FILTERS),
    () => {
      draw();
      strip.scrollLeft = 0; // where the chips in use are
    },
  );
  live(
    (now) => hasFilters(now) && [true],
    async (signal) => {
      const [years, tags, others] = await Promise.all(
        ["years", "tags", "labels"].map((name) => get(`/api/${name}`, {}, signal)),
      );
      facets = { years, tags, ...others };
      for (const kind of ["tag", "label", "split", "flag"]) {
        fill(
          byId(`${kind}-choices`),
          facets[`${kind}s`].map(({ name }) => element("option", { value: name })),
        );
      }
      draw();
    },
    complainOnce,
  );
  mountForm();
  mountCount();
}

function chips(address) {
  const { taken_from: from, taken_to: to } = address;
  const chip = (label, keys) => {
    const remove = () => {
      go(without(keys));
      if (document.activeElement === document.body) byId("filter-button").focus();
    };
    const attributes = {
      class: "chip on",
      title: plain(address[keys[0]]),
      "aria-label": `Remove the filter ${label}`,
    };
    return button([element("span", {}, label), icon("close")], remove, attributes);
  };
  const year = from?.slice(0, 4);
  const isYear = from === wholeYear(year).taken_from && to === wholeYear(year).taken_to;
  const period = isYear ? year : from && from === to && day(from);
  const keys = FILTERS.filter((key) => address[key] && !(period && key.startsWith("taken")));
  return [
    period && chip(period, ["taken_from", "taken_to"]),
    ...keys.map((key) => chip(LABELS[key](address[key]), [key])),
  ];
}

function suggestions({ years, tags, labels, splits, flags }, address) {
  const offer = (label, photos, changes) =>
    Object.entries(changes).some(([key, value]) => address[key] !== value) &&
    button(label, () => go(changes), {
      class: "chip",
      title: `${counted(photos, "photo")} in the library`,
    });
  const mostUsed = (all) => all.toSorted((a, b) => b.photos - a.photos).slice(0, MOST_SUGGESTED);
  const named = (key, sign, all) =>
    all.map(({ name, photos }) =>
      offer([icon(sign), element("span", {}, plain(name))], photos, { [key]: name }),
    );
  return [
    ...named("flag", "flag", flags),
    ...named("tag", "tag", mostUsed(tags)),
    ...named("split", "folder", mostUsed(splits)),
    ...named("label", "label", mostUsed(labels)),
    ...years
      .toReversed()
      .map(({ year, photos }) => offer(`${year}`, photos, wholeYear(`${year}`.padStart(4, "0")))),
  ];
}

function mountForm() {
  const form = byId("filter-form");
  const fields = [...form.querySelectorAll("input")];
  const apply = () => {
    // Half the name of a kind of finding would be refused.
    const isWhole = ({ name, value, list }) =>
      name !== "flag" || !value || [...list.options].some((one) => one.value === value);
    const typed = fields
      .filter((field) => field.validity.valid && isWhole(field))
      .map(({ name, value }) => [name, value.trim()]);
    go(Object.fromEntries(typed), { replace: true });
  };
  form.addEventListener("input", debounced(apply, 250));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    apply();
    form.hidePopover();
  });
  form.addEventListener("reset", () => go(without(FILTERS)));
  form.addEventListener("beforetoggle", ({ newState }) => {
    if (newState !== "open") return;
    form.style.top = `${byId("filters").getBoundingClientRect().bottom}px`;
    get("/api/library").then(({ roots, upload_folders: uploads }) => {
      fill(
        byId("folder-choices"),
        [...roots, ...uploads].map(({ path }) => element("option", { value: path })),
      );
    }, complainOnce);
  });
  watch(
    ({ address }) => valuesOf(address, FILTERS),
    ({ address }) => {
      for (const field of fields) {
        const value = address[field.name] ?? "";
        if (field.value.trim() !== value) field.value = value; // setting a half-typed date would wipe it
      }
    },
  );
}

/** How many photos are lit on the map. It leads to their list. */
function mountCount() {
  const count = byId("count");
  routed(count, () => opening({ ask: "list", text: state.address.text }));
  live(
    ({ page, address }) => page === "explore" && [page, ...valuesOf(address, CHOICE)],
    async (signal) => {
      const { address } = state;
      const lit =
        isNarrowed(address) &&
        (await get("/api/photos", { ...only(address, CHOICE), limit: 1 }, signal));
      const all = counted(state.status.photos, "photo");
      count.textContent = lit ? `${number(lit.total)} of ${all}` : all;
      mark(count, "data-narrowed", Boolean(lit));
    },
    () => (count.textContent = "All photos"),
  );
}
