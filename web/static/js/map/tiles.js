// The mosaic's tiles, and how a newer mosaic takes the place of the one on show.

import { url } from "../shared/api.js";
import { byId } from "../shared/dom.js";
import { toast } from "../shared/notices.js";
import { state, update, watch } from "../shared/store.js";
import { covering } from "./mosaic.js";

const POINTING_MILLISECONDS = 3000;
const RECHECK_MILLISECONDS = 100;

function layerOf(mosaic, theme, options) {
  const { extractor, version } = mosaic;
  const address = url("/api/map/tiles/{z}/{x}/{y}", { extractor, version, theme });
  return L.tileLayer(address, { ...covering(mosaic), ...options });
}

export function mountTiles(map) {
  const frame = byId("map");
  const takeLoaded = followNewer(map);
  let layer = null;
  watch(
    ({ mosaic, theme }) => [mosaic, theme],
    ({ mosaic, theme }) => {
      const old = layer;
      if (!mosaic) return old?.remove();
      const loaded = takeLoaded(mosaic);
      layer = loaded ?? layerOf(mosaic, theme);
      layer.on("loading load", ({ type }) => update({ isMosaicDrawn: type === "load" }));
      if (loaded) {
        layer.setOpacity(1);
        old.off("loading load").remove();
        return update({ isMosaicDrawn: !layer.isLoading() });
      }
      // The tiles of the other theme stay underneath until the new ones are there.
      layer.once("load remove", () => old?.remove());
      layer.addTo(map);
    },
  );
  const isBusy = ({ isMosaicDrawn, newerMosaic }) => !isMosaicDrawn || newerMosaic !== null;
  watch(
    (now) => [isBusy(now)],
    (now) => frame.setAttribute("aria-busy", isBusy(now)),
  );
  // Tiles that failed while the server was away are asked for again.
  const hasFailed = (tile) => tile.complete && !tile.naturalWidth;
  watch(
    ({ revision }) => [revision],
    () => [...frame.querySelectorAll("img.leaflet-tile")].some(hasFailed) && layer.redraw(),
  );
}

/**
 * A newer mosaic's tiles load unseen, and then it replaces the old one in a single step, so a click
 * always means the photo that is seen. Returns a function that hands over the layer of a mosaic.
 */
function followNewer(map) {
  const isInUse = followPointer();
  let waiting = null;
  let timer;

  function swapWhenReady() {
    const { mosaic, newerMosaic, address } = state;
    // One with the same photos is in no hurry.
    const isFiner = mosaic.rough && mosaic.version.startsWith(`${newerMosaic.version}-`);
    if (waiting.layer.isLoading() || (isFiner && (isInUse() || address.area))) {
      timer = setTimeout(swapWhenReady, RECHECK_MILLISECONDS);
      return;
    }
    update({ mosaic: newerMosaic });
    update({ newerMosaic: null });
    if (isFiner && address.at) toast("The mosaic is finished, so some photos have moved.");
  }

  watch(
    ({ newerMosaic, theme }) => [newerMosaic, theme],
    ({ newerMosaic: mosaic, theme }) => {
      clearTimeout(timer);
      waiting?.layer.remove();
      waiting = mosaic && { mosaic, layer: layerOf(mosaic, theme, { opacity: 0 }).addTo(map) };
      if (waiting) timer = setTimeout(swapWhenReady, RECHECK_MILLISECONDS);
    },
  );

  return (mosaic) => {
    if (waiting?.mosaic !== mosaic) return null;
    const { layer } = waiting;
    waiting = null;
    return layer;
  };
}

/** Returns a function that tells whether the user is pointing at the mosaic, or just was. */
function followPointer() {
  const frame = byId("map");
  let usedAt = -Infinity;
  let isPressed = false;
  for (const type of ["pointermove", "pointerdown", "wheel", "keydown"]) {
    frame.addEventListener(type, () => (usedAt = performance.now()), { passive: true });
  }
  frame.addEventListener("pointerleave", ({ pointerType }) => {
    if (pointerType === "mouse") usedAt = -Infinity;
  });
  frame.addEventListener("pointerdown", () => (isPressed = true));
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, () => (isPressed = false), { capture: true });
  }
  return () => isPressed || performance.now() - usedAt < POINTING_MILLISECONDS;
}
