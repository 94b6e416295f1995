// Outside pictures and sketches. They stay in this browser, under a key that an address can hold.

import { fileForm, post } from "./api.js";

// Each kind has its own limit, since every stroke of a sketch is kept.
const MOST_KEPT = { picture: 40, sketch: 200 };
const LARGE_SIDE = 2048;
const inMemory = new Map();
let database;
let shown = { key: null };

const settled = (operation) =>
  new Promise((resolve, reject) => {
    operation.onsuccess = () => resolve(operation.result);
    operation.onerror = () => reject(operation.error);
  });

async function shelf() {
  if (!database) {
    const opening = indexedDB.open("imgsom");
    opening.onupgradeneeded = () => opening.result.createObjectStore("pictures");
    database = settled(opening);
  }
  return (await database).transaction("pictures", "readwrite").objectStore("pictures");
}

const kindOf = (key) => (key.startsWith("sketch-") ? "sketch" : "picture");

/** Of keys in the order of their making, those that a new one of `kind` pushes out. */
const evicted = (keys, kind) =>
  keys.filter((key) => kindOf(key) === kind).slice(0, 1 - MOST_KEPT[kind]);

async function store(key, file) {
  const pictures = await shelf();
  for (const old of evicted(await settled(pictures.getAllKeys()), kindOf(key)))
    pictures.delete(old);
  pictures.put(file, key);
  await new Promise((resolve) => {
    pictures.transaction.oncomplete = pictures.transaction.onabort = resolve;
  });
}

/** `kind` is "picture" or "sketch". Resolves to the key. */
export async function keep(kind, file) {
  const key = `${kind}-${Date.now().toString(36)}`;
  for (const old of evicted([...inMemory.keys()], kind)) inMemory.delete(old);
  inMemory.set(key, file);
  await store(key, file).catch(() => {}); // without storage, it lasts until the page is left
  return key;
}

export async function kept(key) {
  const stored = () => shelf().then((pictures) => settled(pictures.get(key)));
  const file = inMemory.get(key) ?? (await stored().catch(() => null));
  if (!file) throw new Error("this browser no longer has that picture; drop it here again");
  return file;
}

/** A kept picture with a photo's fields, in a form that the browser can show whatever its format. */
export async function preview(key, signal) {
  if (shown.key !== key) {
    const file = await kept(key);
    const jpeg = await post("/api/preview", fileForm(file), signal);
    const { width, height } = await createImageBitmap(jpeg);
    signal.throwIfAborted();
    if (shown.key === key) return shown; // two views asked at once
    URL.revokeObjectURL(shown.large);
    const address = URL.createObjectURL(jpeg);
    shown = { key, path: file.name, thumbnail: address, large: address, width, height };
  }
  return shown;
}

/** For a photo shown at `share` of its size. Only a magnified large picture needs the original. */
export function addressesFor({ width, height, thumbnail, large, full }, share, isZoomed) {
  const needsOriginal =
    full && isZoomed && Math.max(width, height) * Math.min(share, 1) > LARGE_SIDE;
  return [thumbnail, large, ...(needsOriginal ? [full] : [])];
}

/** Show each of `addresses` in turn, from the small stored picture to the sharpest. */
export async function sharpen(image, addresses, signal) {
  const [first, ...sharper] = addresses.slice(
    Math.max(0, addresses.indexOf(image.getAttribute("src"))),
  );
  if (image.getAttribute("src") !== first || !image.naturalWidth) image.src = first;
  for (const address of sharper) {
    const sharp = Object.assign(new Image(), { fetchPriority: "low", src: address });
    signal.addEventListener("abort", () => sharp.removeAttribute("src"));
    const isLoaded = await new Promise((resolve) => {
      sharp.onload = sharp.onerror = ({ type }) => resolve(type === "load");
    });
    signal.throwIfAborted();
    if (!isLoaded) return false;
    image.src = address;
  }
  return true;
}
