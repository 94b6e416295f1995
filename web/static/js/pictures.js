// Outside pictures and sketches. They stay in this browser, under a key that an address can hold.

import { fileForm, request } from "./api.js";

const MOST_KEPT = 40;
const inMemory = new Map();
let shown = {};

const settled = (operation) =>
  new Promise((resolve, reject) => {
    operation.onsuccess = () => resolve(operation.result);
    operation.onerror = () => reject(operation.error);
  });

let database;
async function shelf() {
  if (!database) {
    const opening = indexedDB.open("imgsom");
    opening.onupgradeneeded = () => opening.result.createObjectStore("pictures");
    database = settled(opening);
  }
  return (await database).transaction("pictures", "readwrite").objectStore("pictures");
}

async function store(key, file) {
  const pictures = await shelf();
  const keys = await settled(pictures.getAllKeys());
  for (const old of keys.slice(0, -MOST_KEPT)) pictures.delete(old);
  pictures.put(file, key);
  await new Promise((resolve) => {
    pictures.transaction.oncomplete = pictures.transaction.onabort = resolve;
  });
}

export async function keep(file) {
  const key = Date.now().toString(36);
  inMemory.set(key, file);
  for (const old of [...inMemory.keys()].slice(0, -MOST_KEPT)) inMemory.delete(old);
  await store(key, file).catch(() => {}); // without storage, it lasts until the page is left
  return key;
}

export async function kept(key) {
  const stored = () => shelf().then((pictures) => settled(pictures.get(key)));
  const file = inMemory.get(key) ?? (await stored().catch(() => null));
  if (!file) throw new Error("this browser no longer has that picture; drop it here again");
  return file;
}

/** A kept picture's name, and a URL that shows it whatever its format. */
export async function preview(key, signal) {
  if (shown.key !== key) {
    const file = await kept(key);
    const options = { method: "POST", body: fileForm(file), signal };
    const jpeg = await (await request("/api/preview", {}, options)).blob();
    URL.revokeObjectURL(shown.url);
    shown = { key, name: file.name, url: URL.createObjectURL(jpeg) };
  }
  return shown;
}
