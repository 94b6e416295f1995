// From the address's state to matches, each joined with its photo.

import { fileForm, get, send } from "./api.js";
import { kept } from "./pictures.js";

export const FILTERS = ["folder", "name", "taken_from", "taken_to"];

const picked = (state, names) => Object.fromEntries(names.map((name) => [name, state[name]]));

export const idsIn = (text) => (text ? text.split(",").map(Number) : []);

/** Whether results come from pictures, so that cells, rings and balance apply. */
export const isByExample = (state) => Boolean(state.photo || state.picture || state.more);

export const isQuery = (state) => isByExample(state) || Boolean(state.colours || state.sketch);

export async function search(state, k, signal) {
  const matches = await matchesFor(state, k, signal);
  const photos = await photosWith(
    matches.map(({ id }) => id),
    state,
    signal,
  );
  return matches
    .filter(({ id }) => photos.has(id))
    .map((one) => ({ ...photos.get(one.id), ...one }));
}

/** The photos with these ids, by id, each with its place in the mosaic. */
export async function photosWith(ids, { extractor, version }, signal) {
  const parameters = { ids: ids.join(","), extractor, version };
  const photos = ids.length ? await get("/api/images", parameters, signal) : [];
  return new Map(photos.map((photo) => [photo.id, photo]));
}

async function matchesFor(state, k, signal) {
  const scope = { k, ...picked(state, ["extractor", ...FILTERS]) };
  const ranking = { ...scope, ...picked(state, ["rings", "structure", "more", "less", "region"]) };
  const post = async (path, parameters, key) =>
    send("POST", path, parameters, fileForm(await kept(key)), signal);

  if (state.photo) return get(`/api/images/${Number(state.photo)}/similar`, ranking, signal);
  if (state.picture) return post("/api/search", ranking, state.picture);
  if (state.more) return get("/api/search/feedback", ranking, signal);
  if (state.sketch) return post("/api/search/sketch", scope, state.sketch);
  const colour = state.colours.split(",").map((one) => `#${one.replace("-", ":")}`);
  return get("/api/search/colours", { ...scope, colour }, signal);
}
