// Results marked on the mosaic and on the cells, and jumping to a photo's place.

import { latest } from "./api.js";
import { markCells } from "./cells.js";
import { element, pause } from "./dom.js";
import { extractorNamed } from "./extractors.js";
import { jumpTo, map, point, shown } from "./mosaic.js";
import { complain, toast } from "./notices.js";
import { photosWith } from "./query.js";
import { go, state } from "./route.js";
import { settled } from "./stage.js";

const layer = L.layerGroup().addTo(map);
const rings = new Map();
const marked = { query: [], results: [] };
let lit = null;

/** Mark photos, each with a `place` and maybe a `cell` and `relation`, in place of those of `kind`. */
export function setMarks(kind, photos) {
  marked[kind] = photos;
  draw();
  if (shown && photos.some(({ place }) => !place)) replace(); // they may predate the mosaic
}

export function light(id) {
  rings.get(lit)?.classList.remove("lit");
  lit = id;
  rings.get(lit)?.classList.add("lit");
}

export const locate = latest(async (signal, id) => {
  go({ view: null });
  await settled();
  const place = shown && (await photosWith([id], shown, signal)).get(id)?.place;
  if (!place) return toast("That photo has no place in the mosaic yet.");
  jumpTo(place);
  light(id);
  await pause(2500);
  if (lit === id) light(null);
}, complain);

function draw() {
  layer.clearLayers();
  rings.clear();
  const queries = marked.query.map((photo) => ({ ...photo, relation: "query" }));
  for (const { id, place, relation } of [...marked.results, ...queries]) {
    if (!place) continue;
    const html = element("i", { "data-relation": relation, "data-id": id });
    L.marker(point(place[0] + 0.5, place[1] + 0.5), {
      icon: L.divIcon({ className: "mark", iconSize: [0, 0], html }),
      interactive: false,
      keyboard: false,
      zIndexOffset: relation === "query" ? 1e5 : 0,
    }).addTo(layer);
    rings.set(id, html);
  }
  markCells(marked.results);
}

/** Places belong to one mosaic, so another needs them looked up again. */
const replace = latest(async (signal) => {
  const photos = [...marked.query, ...marked.results];
  if (shown.extractor !== (await extractorNamed(state().extractor))?.name) return;
  const found = await photosWith(
    photos.map(({ id }) => id),
    shown,
    signal,
  );
  for (const photo of photos) photo.place = found.get(photo.id)?.place;
  draw();
}, complain);
map.on("mosaic", () => replace());
