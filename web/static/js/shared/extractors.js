// The extractors, and the user's consent before one of them starts a long job.

import { get, send } from "./api.js";
import { element, pause } from "./dom.js";
import { bytes } from "./format.js";
import { complainOnce, confirm } from "./notices.js";
import { go, onMapOf } from "./route.js";
import { live, state, update, watch } from "./store.js";

const POLL_MILLISECONDS = 1000;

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
  one?.available &&
  (one.download_size > 0 ||
    !(one.default || one.built || one.quick || state.agreed.includes(one.name)));

/** Whether the map that the address names may be asked for. */
export const isMapOpen = ({ page, status, address, extractors }) =>
  page === "explore" &&
  status.photos > 0 &&
  (!address.extractor || (extractors !== null && !needsConsent(extractorNamed(address.extractor))));

export async function askToBuild({ name, download_size }) {
  const parts = [
    "It looks at every photo once, which can take a while. The result is kept.",
    download_size > 0 && `First it downloads a model of ${bytes(download_size)}, once.`,
  ];
  if (!(await confirm(`Build the ${name} map?`, parts, "Build"))) return false;
  if (download_size && !(await fetchModel(name))) return false;
  update({ agreed: [...state.agreed, name] });
  return true;
}

/** Resolves to whether it came. The notice shows its progress, and why it did not. */
async function fetchModel(name) {
  await agreeToModel(name);
  while (state.words.stage && extractorNamed(name).download_size) {
    await pause(POLL_MILLISECONDS);
    update({ extractors: await get("/api/extractors") });
  }
  return !extractorNamed(name).download_size;
}

export const agreeToModel = async (name) =>
  update({ fetching: name, words: await send("POST", `/api/models/${name}`) });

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
