// The options of a search by example: its extractor, its rings of cells and its balance.

import { byId, debounced, say } from "../shared/dom.js";
import { extractorNamed, offerExtractors } from "../shared/extractors.js";
import { isByExample } from "../shared/query.js";
import { go } from "../shared/route.js";
import { watch } from "../shared/store.js";

const EVEN = "0.5";

export function mountOptions() {
  const form = byId("options");
  const { rings, structure } = form.elements;

  function draw({ address }) {
    form.hidden = !isByExample(address);
    structure.value = address.structure ?? EVEN;
    if (rings.value !== (address.rings ?? "")) rings.value = address.rings ?? "";
    byId("near-only").checked = address.rings === "1";
    byId("balance").hidden = !extractorNamed(address.extractor)?.balances;
    const tuned = [address.structure, address.rings && address.rings !== "1"].filter(
      Boolean,
    ).length;
    say(byId("tuned"), tuned && `${tuned} on`);
  }
  watch(
    ({ address, extractors }) => [
      isByExample(address),
      address.rings,
      address.structure,
      address.extractor,
      extractors,
    ],
    draw,
  );

  const apply = () => {
    const balance = structure.value === EVEN ? null : structure.value;
    go(
      { structure: balance, ...(rings.validity.valid && { rings: rings.value }) },
      { replace: true },
    );
  };
  const applySoon = debounced(apply, 200);
  for (const field of [rings, structure]) field.addEventListener("input", applySoon);
  form.addEventListener("submit", (event) => event.preventDefault());
  byId("near-only").addEventListener("change", ({ target }) =>
    go({ rings: target.checked ? 1 : null }),
  );
  offerExtractors(byId("alike-by"));
}
