// The zoomable mosaic. A slot is one unit of the map's plane, so at zoom z it is 2^z pixels wide.

import { byId, clamp, debounced, onClick } from "../shared/dom.js";
import { photosWith } from "../shared/lists.js";
import { complainOnce, toast } from "../shared/notices.js";
import { go } from "../shared/route.js";
import { live, state, update, watch } from "../shared/store.js";

const DEEPEST_ZOOM = 10;
const CLOSE_ZOOM = 7.4; // the nearest that needs no originals
const MARGIN = 12;

export const point = (row, column) => L.latLng(-row, column);

/** The options of a layer of tiles over a mosaic. */
export const covering = ({ rows, columns }) => ({
  bounds: L.latLngBounds(point(0, 0), point(rows, columns)),
  minZoom: -4,
  minNativeZoom: 0,
  updateWhenZooming: false,
});

/** Returns Leaflet's map, which shows the store's mosaic at the address's place. */
export function mountMosaic() {
  const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const map = L.map("map", {
    crs: L.CRS.Simple,
    attributionControl: false,
    zoomControl: false,
    boxZoom: false,
    doubleClickZoom: false,
    trackResize: false,
    zoomSnap: 0,
    minZoom: -4,
    maxZoom: DEEPEST_ZOOM,
    wheelPxPerZoomLevel: 70,
    zoomAnimation: !isCalm,
    fadeAnimation: false,
  }).setView([0, 0], 0);
  followPlace(map);
  followLocated();
  return map;
}

/** `locate` in the address waits for the right mosaic, and then turns into a place on it. */
function followLocated() {
  let arrivedAt = null;

  async function locate(signal) {
    const id = Number(state.address.locate);
    const place = (await photosWith([id], state.mosaic, signal)).get(id)?.place;
    if (!place) toast("That photo has no place in the mosaic yet.");
    const zoom = Math.max(parseFloat(state.address.at) || 0, CLOSE_ZOOM);
    arrivedAt = place && [zoom, place[0] + 0.5, place[1] + 0.5].join(",");
    go({ locate: null, at: arrivedAt ?? state.address.at }, { replace: true });
    update({ pointed: id, located: id });
  }
  live(
    ({ address, mosaic }) => address.locate && mosaic && [address.locate, mosaic],
    locate,
    complainOnce,
  );

  // A newer mosaic has it elsewhere. Unless the user has moved on, the view goes along.
  watch(
    ({ mosaic }) => [mosaic],
    ({ mosaic, located, address }) => {
      if (mosaic && located && address.at === arrivedAt) go({ locate: located }, { replace: true });
    },
  );
}

/** Keeps the map's view and the address's `at` in step. Without `at`, the whole is in view. */
function followPlace(map) {
  const frame = byId("map");
  let shownAt = null;
  let isPlacing = false;
  // Leaflet ignores a new view during a move, so one is put off until that ends.
  let isMoving = false;
  let isOwed = false;
  let hasNewAddress = false;
  const isVisible = () => state.mosaic !== null && frame.clientHeight > 2 * MARGIN;

  function wholeZoom() {
    const { x, y } = map.getSize();
    const { rows, columns } = state.mosaic;
    return Math.min(Math.log2(Math.min((x - 2 * MARGIN) / columns, (y - 2 * MARGIN) / rows)), 8);
  }

  function place({ animate = false } = {}) {
    isOwed = isMoving;
    if (isOwed || !isVisible()) return;
    hasNewAddress = false;
    isPlacing = true;
    map.invalidateSize({ animate: false });
    // The option itself, because `setMinZoom` would start a zoom of its own.
    map.options.minZoom = wholeZoom();
    const { rows, columns } = state.mosaic;
    const at = shownAt?.split(",").map(Number);
    const isGiven = at?.length === 3 && at.every(Number.isFinite) && at[0] > wholeZoom();
    const [zoom, row, column] = isGiven ? at : [wholeZoom(), rows / 2, columns / 2];
    const centre = point(clamp(row, 0, rows), clamp(column, 0, columns));
    const isThere =
      Math.abs(map.getZoom() - zoom) < 0.006 &&
      map.getCenter().equals(centre, Math.max(2 ** -zoom, 0.006));
    // No flight: it would fetch the tiles of every level on the way.
    if (!isThere) map.setView(centre, zoom, { animate });
    isPlacing = false;
  }

  const noteSoon = debounced((address) => {
    const isCurrent = state.page === "explore" && state.address.at === address.at;
    if (isCurrent && shownAt !== (address.at ?? null)) go({ at: shownAt }, { replace: true });
  }, 150);

  map.on("movestart", () => (isMoving = !isPlacing));
  map.on("moveend", () => {
    isMoving = false;
    if (!isVisible() || isPlacing) return;
    if (!hasNewAddress) noteView();
    if (isOwed) requestAnimationFrame(() => place());
  });

  function noteView() {
    const { lat, lng } = map.getCenter();
    const inside = point(clamp(-lat, 0, state.mosaic.rows), clamp(lng, 0, state.mosaic.columns));
    // The photos cannot be dragged out of sight.
    if (!inside.equals([lat, lng], 2 * 2 ** -map.getZoom())) return map.panTo(inside);
    const at = [map.getZoom(), -lat, lng].map((value) => +value.toFixed(2)).join(",");
    shownAt = map.getZoom() <= map.getMinZoom() + 0.01 ? null : at;
    noteSoon(state.address);
  }

  map.on("zoom viewreset", () => frame.style.setProperty("--slot", `${2 ** map.getZoom()}px`));

  watch(
    ({ page, address }) => page === "explore" && [address.at],
    ({ page, address: { at = null } }) => {
      if (page !== "explore" || at === shownAt) return;
      shownAt = at;
      hasNewAddress = true;
      place();
    },
  );
  watch(
    ({ mosaic }) => [mosaic],
    () => place(),
  );
  // Late, so that when a click opens the panel, its results do not queue behind new tiles.
  // Animated, because Leaflet then keeps the old tiles until it has the new ones.
  const placeSoon = debounced(() => place({ animate: true }), 120);
  let wasVisible = false;
  new ResizeObserver(() => {
    if (wasVisible) placeSoon();
    else place();
    wasVisible = isVisible();
  }).observe(frame);

  onClick("zoom-in", () => map.zoomIn());
  onClick("zoom-out", () => map.zoomOut());
  onClick("zoom-fit", () => {
    shownAt = null;
    hasNewAddress = true;
    place({ animate: true });
    go({ at: null }, { replace: true });
  });
}
