// The extractors, and the user's consent before one of them starts a long job.

import { get } from "./api.js";
import { element } from "./dom.js";
import { complainOnce, confirm } from "./notices.js";
import { go, onMapOf } from "./route.js";
import { live, state, update, watch } from "./store.js";

export function followExtractors() {
  const load = async (signal) => update({ extractors: await get("/api/extractors", {}, signal) });
  live(
    ({ page, status }) => status && ["explore", "compare"].includes(page) && [page],
    load,
    complainOnce,
  );
}

export function extractorNamed(name) {
  const wanted = name?.trim().toLowerCase();
  return state.extractors?.find((one) => (wanted ? one.name === wanted : one.default));
}

/** Whether using it would start a download or a long build that nobody has asked for. */
export const needsConsent = (one) =>
  one?.available && !(one.default || one.built || one.quick || state.agreed.includes(one.name));

/** Whether the map that the address names may be asked for. */
export const isMapOpen = ({ page, status, address, extractors }) =>
  page === "explore" &&
  status.photos > 0 &&
  (!address.extractor || (extractors !== null && !needsConsent(extractorNamed(address.extractor))));

export async function askToBuild({ name }) {
  const download = name === "dino" ? " On first use it also downloads its model." : "";
  const text = `It looks at every photo once, which can take a while. The result is kept.${download}`;
  const isAgreed = await confirm(`Build the ${name} map?`, [text], "Build");
  if (isAgreed) update({ agreed: [...state.agreed, name] });
  return isAgreed;
}

/** Make `select` show and change the address's extractor. */
export function offerExtractors(select) {
  const draw = ({ extractors, address }) => {
    if (!extractors) return;
    if (select.length !== extractors.length) select.replaceChildren(...extractors.map(option));
    select.value = extractorNamed(address.extractor)?.name;
  };
  watch(({ extractors, address }) => [extractors?.length, address.extractor], draw);
  select.addEventListener("change", async () => {
    const one = extractorNamed(select.value);
    if (needsConsent(one) && !(await askToBuild(one))) return draw(state);
    go(onMapOf(one.default ? null : one.name));
  });
}

const option = ({ name, summary, available }) =>
  element(
    "option",
    { value: name, title: summary, disabled: !available },
    available ? name : `${name} (not installed)`,
  );
