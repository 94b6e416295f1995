// The zoomable mosaic. A slot is one unit of the map's plane, so at zoom z it is 2^z pixels wide.

import { url } from "./api.js";
import { byId, clamp, debounced, onTheme, theme } from "./dom.js";
import { go, remember, state } from "./route.js";

const DEEPEST_ZOOM = 10;
const CLOSE_ZOOM = 7.4; // the nearest that needs no originals
const MARGIN = 12;
const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;

export const map = L.map("map", {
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

/** The mosaic on show, as `/api/map` gave it. Requests about places name its version. */
export let shown = null;
let layer = null;
let isWhole = true;
let isResizing = false;

export const point = (row, column) => L.latLng(-row, column);

export function showMosaic(next) {
  byId("mosaic").hidden = false;
  fitFrame();
  const { extractor, version, rows, columns } = next;
  const address = url("/api/map/tiles/{z}/{x}/{y}", { extractor, version, theme: theme() });
  if (address === shown?.address) return;
  const isAnother = extractor !== shown?.extractor;
  shown = { ...next, address };
  const old = layer;
  if (isAnother) old?.remove();
  const bounds = L.latLngBounds(point(0, 0), point(rows, columns));
  layer = L.tileLayer(address, { bounds, minZoom: -4, minNativeZoom: 0, updateWhenZooming: false });
  // The old tiles stay underneath until the new ones are there.
  layer.once("load remove", () => old?.remove());
  layer.on("loading", () => byId("map").setAttribute("aria-busy", "true"));
  layer.on("load", () => byId("map").setAttribute("aria-busy", "false"));
  if (isAnother) lookAsAddressed();
  else settle();
  layer.addTo(map);
  map.fire("mosaic");
}

/** Ask again for tiles that failed while the server was away. */
export function repair() {
  const tiles = [...byId("map").querySelectorAll(".leaflet-tile")];
  if (tiles.some((tile) => tile.complete && !tile.naturalWidth)) layer.redraw();
}

function lookAsAddressed() {
  if (!isVisible()) return;
  const at = state().at?.split(",").map(Number);
  const isGiven = at?.length === 3 && at.every(Number.isFinite);
  isWhole = !isGiven;
  settle();
  if (isGiven) map.setView(point(at[1], at[2]), at[0], { animate: false });
}

export function jumpTo([row, column]) {
  isWhole = false;
  const zoom = Math.max(map.getZoom(), CLOSE_ZOOM);
  go({ at: [zoom, row + 0.5, column + 0.5].join(",") });
  // No flight: it would fetch the tiles of every level on the way.
  map.setView(point(row + 0.5, column + 0.5), zoom, { animate: !isCalm && zoom === map.getZoom() });
}

const isVisible = () => shown !== null && byId("map").clientHeight > 2 * MARGIN;

function wholeZoom() {
  const { x, y } = map.getSize();
  const side = Math.min((x - 2 * MARGIN) / shown.columns, (y - 2 * MARGIN) / shown.rows);
  return Math.min(Math.log2(side), 8);
}

/** After the mosaic or its frame has changed: limit the zoom, and keep the whole in view if it was. */
function settle({ animate = false } = {}) {
  if (!isVisible()) return;
  // The option itself, because `setMinZoom` would start a zoom of its own.
  map.options.minZoom = wholeZoom();
  if (isWhole || map.getZoom() < wholeZoom()) showWhole({ animate });
}

function showWhole(options) {
  const middle = point(shown.rows / 2, shown.columns / 2);
  const isThere =
    map.getZoom() === wholeZoom() && map.getCenter().equals(middle, 2 ** -wholeZoom());
  if (!isThere) map.setView(middle, wholeZoom(), options);
}

map.on("zoom viewreset", () => byId("map").style.setProperty("--slot", `${2 ** map.getZoom()}px`));

const noteView = debounced(() => {
  const { lat, lng } = map.getCenter();
  const at = [map.getZoom(), -lat, lng].map((value) => +value.toFixed(2)).join(",");
  remember({ at: isWhole ? null : at });
}, 150);

map.on("moveend", () => {
  if (!isVisible() || isResizing) return;
  isWhole = map.getZoom() <= map.getMinZoom() + 0.01;
  const { lat, lng } = map.getCenter();
  const inside = point(clamp(-lat, 0, shown.rows), clamp(lng, 0, shown.columns));
  // The photos cannot be dragged out of sight.
  if (!inside.equals([lat, lng], 2 * 2 ** -map.getZoom())) map.panTo(inside);
  noteView();
});

function fitFrame(options) {
  if (!byId("map").clientHeight) return;
  isResizing = true;
  map.invalidateSize({ animate: false });
  settle(options);
  isResizing = false;
}

// Late, so that when a click opens the panel, its results do not queue behind new tiles.
// Animated, because Leaflet then keeps the old tiles until it has the new ones.
new ResizeObserver(debounced(() => fitFrame({ animate: true }), 120)).observe(byId("map"));

addEventListener("popstate", lookAsAddressed);
onTheme(() => shown && !byId("mosaic").hidden && showMosaic(shown));
byId("zoom-in").addEventListener("click", () => map.zoomIn());
byId("zoom-out").addEventListener("click", () => map.zoomOut());
byId("zoom-fit").addEventListener("click", () => showWhole());
