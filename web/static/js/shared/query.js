// From an address to matches, the nearest first, each joined with its photo.

import { fileForm, get, send } from "./api.js";
import { photosWith } from "./lists.js";
import { kept } from "./pictures.js";
import { FILTERS, idsIn, only } from "./route.js";
import { state } from "./store.js";

const MOST_MATCHES = 1000;
const LOOK_ALIKES = 12;
const SCOPE = ["extractor", ...FILTERS];
const RANKING = ["rings", "structure", "more", "less", "region"];
/** All of an address that decides the order of its matches. */
export const QUERY = ["photo", "picture", "colours", "sketch", "words", ...SCOPE, ...RANKING];

/** Whether results come from pictures, so that cells, rings and balance apply. */
export const isByExample = ({ photo, picture, more, words }) =>
  !words && Boolean(photo || picture || more);

export const isQuery = (address) =>
  isByExample(address) || Boolean(address.colours || address.sketch || address.words);

/**
 * The matches have `described`, the counts of what they cover. Where some photos were only roughly
 * compared, a `thorough` search gives a better answer later. With `exact`, keypoints do not aid
 * the extractor.
 */
export async function search(address, k, signal, { exact, thorough } = {}) {
  const find = address.words ? byWords : isByExample(address) ? byExample : byImpression;
  const matches = await find(address, k, signal, { exact, thorough });
  const photos = await photosWith(
    matches.map(({ id }) => id),
    {},
    signal,
  );
  return changed(matches, (all) =>
    all.filter(({ id }) => photos.has(id)).map((one) => ({ ...photos.get(one.id), ...one })),
  );
}

const changed = (matches, change) =>
  Object.assign(change(matches), { described: matches.described });

/** For a query that has no cell of its own to measure from. */
const unrelated = (matches) => matches.map(({ relation, ...match }) => match);

const withFile = async (path, parameters, key, signal) =>
  send("POST", path, parameters, fileForm(await kept(key)), signal);

function byExample(address, k, signal, { exact, thorough }) {
  const quick = address.structure && !thorough ? true : null;
  const parameters = { k, exact, quick, ...only(address, [...SCOPE, ...RANKING]) };
  if (address.photo) return get(`/api/images/${Number(address.photo)}/similar`, parameters, signal);
  if (address.picture) return withFile("/api/search", parameters, address.picture, signal);
  return get("/api/search/feedback", parameters, signal);
}

async function byWords(address, k, signal, { thorough }) {
  if (state.words?.is_on === false) return [];
  const more = [...idsIn(address.photo), ...idsIn(address.more)].join();
  const parameters = { k, more, refine: thorough, ...only(address, [...SCOPE, "words", "less"]) };
  const matches = await (address.picture
    ? withFile("/api/search/words", parameters, address.picture, signal)
    : get("/api/search/words", parameters, signal));
  return changed(matches, unrelated);
}

/** Colours and sketches have no vector to move away, so "less like" drops a photo's look-alikes. */
async function byImpression(address, k, signal, { thorough }) {
  const scope = only(address, SCOPE);
  const less = idsIn(address.less);
  const alike = (id) => get(`/api/images/${id}/similar`, { ...scope, k: LOOK_ALIKES }, signal);
  const disliked = (await Promise.all(less.map(alike))).flat().map(({ id }) => id);
  const dropped = new Set([...less, ...disliked]);
  const parameters = { ...scope, quick: !thorough, k: Math.min(k + dropped.size, MOST_MATCHES) };
  const colour = address.colours?.split(",").map((one) => `#${one.replace("-", ":")}`);
  const matches = await (colour
    ? get("/api/search/colours", { ...parameters, colour }, signal)
    : withFile("/api/search/sketch", parameters, address.sketch, signal));
  return changed(matches, (all) => unrelated(all.filter(({ id }) => !dropped.has(id)).slice(0, k)));
}
