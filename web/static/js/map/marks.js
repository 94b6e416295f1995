// Rings on the mosaic: around the query, the photos in the panel, and the one that was looked for.

import { element } from "../shared/dom.js";
import { photosWith } from "../shared/lists.js";
import { complainOnce } from "../shared/notices.js";
import { live, state, watch } from "../shared/store.js";
import { point } from "./mosaic.js";

export function mountMarks(map) {
  const layer = L.layerGroup().addTo(map);
  const rings = new Map();

  /** Places belong to one mosaic, so they are looked up in the one on show. */
  async function load(signal) {
    const { marks, address, located, mosaic } = state;
    const relations = new Map(marks.map(({ id, relation }) => [id, relation]));
    if (located && !relations.has(located)) relations.set(located, "located");
    if (address.photo) relations.set(Number(address.photo), "query");
    const photos = await photosWith([...relations.keys()], mosaic, signal);
    layer.clearLayers();
    rings.clear();
    for (const [id, { place }] of photos) {
      if (!place) continue;
      const html = element("i", { "data-relation": relations.get(id), "data-id": id });
      L.marker(point(place[0] + 0.5, place[1] + 0.5), {
        icon: L.divIcon({ className: "mark", iconSize: [0, 0], html }),
        interactive: false,
        keyboard: false,
        zIndexOffset: relations.get(id) === "query" ? 1e5 : 0,
      }).addTo(layer);
      rings.set(id, html);
    }
    light();
  }

  function light() {
    for (const [id, ring] of rings) ring.classList.toggle("lit", id === state.pointed);
  }

  live(
    // A new query's marks follow it at once; drawing the old ones again would only delay them.
    ({ marks, address, located, mosaic }) =>
      mosaic && [marks, marks.length ? Boolean(address.photo) : address.photo, located, mosaic],
    load,
    complainOnce,
  );
  watch(
    ({ mosaic }) => [!mosaic],
    () => layer.clearLayers(),
  );
  watch(({ pointed }) => [pointed], light);
}
