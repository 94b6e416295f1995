// The extractors, and the user's consent before one of them starts a long job.

import { get } from "./api.js";
import { element } from "./dom.js";
import { confirm } from "./notices.js";
import { go, onRoute, state } from "./route.js";
import { onStatus } from "./status.js";

const agreed = new Set();
let list = null;

/** The list as last fetched, or with `fresh` as it is now. */
export function extractors({ fresh = false } = {}) {
  if (fresh || !list) {
    list = get("/api/extractors").catch((error) => {
      list = null;
      throw error;
    });
  }
  return list;
}

export async function extractorNamed(name) {
  const wanted = name?.trim().toLowerCase();
  return (await extractors()).find((one) => (wanted ? one.name === wanted : one.default));
}

/** Whether using it would start a download or a long build that nobody has asked for. */
export const needsConsent = (one) =>
  one.available && !(one.default || one.built || one.quick || agreed.has(one.name));

export async function askToBuild({ name }) {
  const download = name === "dino" ? " On first use it also downloads its model." : "";
  const text = `It looks at every photo once, which can take a while. The result is kept.${download}`;
  if (await confirm(`Build the ${name} map?`, text, "Build")) agreed.add(name);
  return agreed.has(name);
}

/** Make `select` show and change the address's extractor. */
export function offerExtractors(select) {
  const fill = async () => {
    const all = await extractors().catch(() => null);
    if (!all) return;
    if (select.length !== all.length) select.replaceChildren(...all.map(option));
    select.value = (await extractorNamed(state().extractor))?.name;
  };
  onRoute(fill);
  onStatus((_, isNews) => isNews && fill());
  select.addEventListener("change", async () => {
    const one = await extractorNamed(select.value);
    if (needsConsent(one) && !(await askToBuild(one))) return fill();
    // Cells and places belong to one map.
    const stale = { cell: null, area: null, offset: null, at: null, structure: null };
    go({ extractor: one.default ? null : one.name, ...stale });
  });
}

const option = ({ name, summary, available }) =>
  element(
    "option",
    { value: name, title: summary, disabled: !available },
    available ? name : `${name} (not installed)`,
  );

// A small library's maps are quick to build, but it may have grown since the list was fetched.
let counted = null;
onStatus(({ photos }) => {
  if (counted !== null && counted !== photos) list = null;
  counted = photos;
});
