// A list of photos of any length, of which only a few pages are in memory.

import { get } from "./api.js";
import { number } from "./format.js";
import { FILTERS, only } from "./route.js";
import { state } from "./store.js";

export const MOST_IDS = 100_000;
export const NO_NAME =
  "No name, folder or tag has these words. To search what the photos show, press Words.";
const PAGE = 120;
const MOST_PAGES = 12;

class PhotoList {
  #pages = new Map();
  #fetchPage;
  #fetchIds;

  /** Lists with one `key` are the same list at different times. */
  constructor(key, total, fetchPage, fetchIds) {
    Object.assign(this, { key: JSON.stringify(key), total });
    this.#fetchPage = fetchPage;
    this.#fetchIds = fetchIds;
  }

  /** Undefined until it is loaded, and null if it has left the library. */
  at(index) {
    const page = this.#pages.get(Math.floor(index / PAGE));
    return page && (page[index % PAGE] ?? null);
  }

  /** Among those that are loaded, or -1. */
  indexOf(id) {
    for (const [page, photos] of this.#pages) {
      const at = photos.findIndex((photo) => photo?.id === id);
      if (at >= 0) return page * PAGE + at;
    }
    return -1;
  }

  async load(from, to, signal) {
    const last = Math.ceil(Math.min(to, this.total) / PAGE);
    for (let page = Math.floor(Math.max(from, 0) / PAGE); page < last; page++) {
      this.put(page, this.#pages.get(page) ?? (await this.#fetchPage(page * PAGE, signal)));
    }
  }

  put(page, photos) {
    this.#pages.delete(page);
    this.#pages.set(page, photos);
    for (const old of [...this.#pages.keys()].slice(0, -MOST_PAGES)) this.#pages.delete(old);
  }

  async ids(from = 0, to = this.total) {
    if (to - from > MOST_IDS) {
      throw new Error(
        `that is over the limit of ${number(MOST_IDS)} photos; narrow the list first`,
      );
    }
    return this.#fetchIds(from, to);
  }
}

/** The photos with these ids, by id. With a `mosaic`, each has its place in that one. */
export async function photosWith(ids, { extractor, version }, signal) {
  const parameters = { ids: ids.join(","), extractor, version };
  const photos = ids.length ? await get("/api/images", parameters, signal) : [];
  return new Map(photos.map((photo) => [photo.id, photo]));
}

export function listOf(key, photos) {
  const ids = (from, to) => photos.slice(from, to).map(({ id }) => id);
  const list = new PhotoList(key, photos.length, (from) => photos.slice(from, from + PAGE), ids);
  for (let from = 0; from < photos.length; from += PAGE)
    list.put(from / PAGE, photos.slice(from, from + PAGE));
  return list;
}

function listOfIds(key, ids, total = ids.length) {
  const fetchPage = async (from, signal) => {
    const some = ids.slice(from, from + PAGE);
    const photos = await photosWith(some, {}, signal);
    return some.map((id) => photos.get(id));
  };
  const list = new PhotoList(key, ids.length, fetchPage, (from, to) => ids.slice(from, to));
  return Object.assign(list, { beyond: total - ids.length });
}

async function listOfLibrary(parameters, signal) {
  const ask = (offset, signal) =>
    get("/api/photos", { ...parameters, offset, limit: PAGE }, signal);
  const { total, photos } = await ask(0, signal);
  const fetchIds = async (from, to) => {
    const now = await get("/api/photos/ids", { ...parameters, offset: from, limit: to - from });
    if (now.total !== total)
      throw new Error("this list has just changed; look at it and try again");
    return now.ids;
  };
  const fetchPage = async (from, signal) => (await ask(from, signal)).photos;
  const list = new PhotoList(parameters, total, fetchPage, fetchIds);
  list.put(0, photos);
  return list;
}

/** The keys that choose photos by what the catalogue knows of them. */
export const CHOICE = [...FILTERS, "text"];

/** Findings come worst first. */
export const usualOrder = ({ flag }) => (flag ? "-score" : "-date");

export const orderOf = (address) => address.order ?? usualOrder(address);

export const isNarrowed = (address) => CHOICE.some((key) => address[key]);

/** The values of the store on which `browsed` depends. */
export const browsing = ({ address, selection, mosaic }) => [
  JSON.stringify(only(address, [...CHOICE, "ask", "cell", "area", "order", "extractor"])),
  address.ask === "selection" && selection,
  address.area && mosaic?.version,
];

/** What the address lists without a query: the selection, a cell, an area, or all that pass. */
export async function browsed(signal) {
  const { address, selection, mosaic } = state;
  if (address.ask === "selection") return listOfIds("selection", [...selection]);
  const chosen = only(address, CHOICE);
  if (!address.cell && !address.area) {
    return listOfLibrary({ ...chosen, order: orderOf(address) }, signal);
  }
  const place = { ...chosen, ...only(address, ["cell", "area", "extractor"]) };
  const version = address.area && mosaic?.version;
  const { ids, total } = await get("/api/selection/ids", { ...place, version }, signal);
  return listOfIds(place, ids, total);
}
