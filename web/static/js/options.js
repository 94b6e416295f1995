// The options of a search: extractor, rings, balance and filters.

import { byId, debounced, say } from "./dom.js";
import { extractorNamed, offerExtractors } from "./extractors.js";
import { FILTERS, isByExample } from "./query.js";
import { go, onRoute } from "./route.js";

const NAMES = [...FILTERS, "rings", "structure"];
const EVEN = "0.5";
const form = byId("options");
const field = (name) => form.elements.namedItem(name);

function apply() {
  const values = NAMES.filter((name) => field(name).validity.valid).map((name) => [
    name,
    field(name).value,
  ]);
  const changes = Object.fromEntries(values);
  if (changes.structure === EVEN) changes.structure = null;
  go(changes, { replace: true });
}

onRoute(async (state) => {
  for (const name of NAMES) {
    const value = state[name] ?? (name === "structure" ? EVEN : "");
    // Setting a date that is half typed would wipe it.
    if (field(name).value !== value) field(name).value = value;
  }
  byId("near-only").checked = state.rings === "1";
  const active = NAMES.filter((name) => state[name]).length;
  say(byId("filter-count"), active && `${active} on`);
  byId("ranking").hidden = byId("rings").hidden = !isByExample(state);
  const extractor = await extractorNamed(state.extractor).catch(() => null);
  byId("balance").hidden = !isByExample(state) || !extractor?.balances;
});

offerExtractors(byId("alike-by"));
byId("filters").addEventListener("input", debounced(apply, 200));
form.addEventListener("submit", (event) => event.preventDefault());
byId("near-only").addEventListener("change", ({ target }) =>
  go({ rings: target.checked ? 1 : null }),
);
byId("clear-filters").addEventListener("click", () => {
  go(Object.fromEntries(NAMES.map((name) => [name, null])));
});
