// Filters light up their photos on the mosaic: a veil lies over all the others.

import { get } from "../shared/api.js";
import { CHOICE, isNarrowed } from "../shared/lists.js";
import { complainOnce } from "../shared/notices.js";
import { only, valuesOf } from "../shared/route.js";
import { live, state, watch } from "../shared/store.js";
import { slotLayer } from "./slots.js";

const VEILS = { light: "#f0f0f0d9", dark: "#101010d9" };
const BEACONS = { light: "#1f5ad6", dark: "#8ab4ff" };
// A few photos among very many would be lost at their own size, and each gets a dot.
const BEACON_PIXELS = 6;
const SPARSE_SHARE = 0.01;

export function mountHighlight(map) {
  let layer = null;
  let drawn = null;
  const isLit = ({ mosaic, address }) => mosaic !== null && isNarrowed(address);

  function clear() {
    layer?.remove();
    layer = drawn = null;
  }

  async function load(signal) {
    const { mosaic, address, theme } = state;
    const found = await get(
      "/api/map/mask",
      { ...only(address, CHOICE), ...only(mosaic, ["extractor", "version"]) },
      signal,
    );
    const key = `${theme} ${found.version} ${found.mask}`;
    if (key === drawn) return;
    clear();
    drawn = key;
    layer = veil(found, theme).addTo(map);
  }

  watch((now) => [isLit(now)], clear);
  live(
    (now) => isLit(now) && [now.mosaic, now.theme, ...valuesOf(now.address, CHOICE)],
    load,
    (error) => {
      clear();
      complainOnce(error);
    },
  );
}

function veil({ rows, columns, mask }, theme) {
  const bits = Uint8Array.from(atob(mask), (byte) => byte.charCodeAt(0));
  const passes = (slot) => bits[slot >> 3] & (128 >> (slot & 7));
  const isSparse = bits.filter(Boolean).length < SPARSE_SHARE * rows * columns;
  const options = { className: "veil", zIndex: 10 };
  return slotLayer({ rows, columns }, options, (context, side, slots) => {
    const reach = isSparse && side < BEACON_PIXELS ? BEACON_PIXELS : 0;
    const inset = (side - reach) / 2;
    context.fillStyle = VEILS[theme];
    context.fillRect(0, 0, context.canvas.width, context.canvas.height);
    context.fillStyle = BEACONS[theme];
    for (const [slot, x, y] of slots(reach)) {
      if (!passes(slot)) continue;
      if (reach) context.fillRect(x + inset, y + inset, reach, reach);
      else context.clearRect(x, y, side, side);
    }
  });
}
