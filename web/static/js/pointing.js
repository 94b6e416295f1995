// Pointing at the mosaic: hover names a photo, a click opens it, and a drag selects an area.

import { get, latest } from "./api.js";
import { dragBox } from "./box.js";
import { byId, clamp, pause } from "./dom.js";
import { fileName } from "./format.js";
import { map, point, shown } from "./mosaic.js";
import { complain } from "./notices.js";
import { go, onRoute, opening } from "./route.js";

const LARGE_ENOUGH_ZOOM = 7;
const surface = byId("map");
const hover = byId("hover");
const outline = L.rectangle([point(0, 0), point(0, 0)], {
  color: "#fff",
  weight: 3,
  fillOpacity: 0.15,
  interactive: false,
});
let known = {};
let hovered = null;
let isSelecting = false;
let lastDragEnded = -Infinity;

function slotAt({ lat, lng }) {
  const [row, column] = [Math.floor(-lat), Math.floor(lng)];
  const isInside = shown && row >= 0 && row < shown.rows && column >= 0 && column < shown.columns;
  return isInside ? `${row}/${column}` : null;
}

async function photoIn(slot, signal) {
  const { extractor, version } = shown;
  if (known.slot !== slot || known.version !== version) {
    const photo = await get(`/api/map/slots/${slot}`, { extractor, version }, signal);
    known = { slot, version, photo };
  }
  return known.photo;
}

const open = latest(async (signal, place) => {
  const slot = slotAt(place);
  const photo = slot && (await photoIn(slot, signal));
  if (photo) go(opening({ photo: photo.id }));
}, complain);

const name = latest(async (signal, slot) => {
  await pause(40);
  const photo = await photoIn(slot, signal);
  signal.throwIfAborted();
  if (!photo) return;
  const [image, label] = hover.children;
  image.hidden = map.getZoom() >= LARGE_ENOUGH_ZOOM;
  if (!image.hidden) {
    image.src = photo.thumbnail;
    await image.decode();
    signal.throwIfAborted();
  }
  label.textContent = fileName(photo.path);
  hover.hidden = false;
  placeHover();
}, leave);

function leave() {
  name.cancel();
  hovered = null;
  hover.hidden = true;
}

let pointer;
function placeHover() {
  const beside = (at, size, room) =>
    at + 18 + size > room ? Math.max(0, at - 12 - size) : at + 18;
  const left = beside(pointer.x, hover.offsetWidth, surface.clientWidth);
  hover.style.translate = `${left}px ${beside(pointer.y, hover.offsetHeight, surface.clientHeight)}px`;
}

surface.addEventListener("pointermove", (event) => {
  if (event.pointerType === "touch" || event.buttons) return;
  pointer = map.mouseEventToContainerPoint(event);
  const slot = slotAt(map.containerPointToLatLng(pointer));
  if (slot === hovered) return placeHover();
  leave();
  hovered = slot;
  if (slot) name(slot);
});
surface.addEventListener("pointerleave", leave);
map.on("movestart zoomstart click", leave);
map.on("click", ({ latlng, originalEvent }) => {
  if (!isSelecting && originalEvent.timeStamp - lastDragEnded > 100) open(latlng);
});

function setSelecting(wanted) {
  isSelecting = wanted;
  byId("select-area").setAttribute("aria-pressed", wanted);
  surface.classList.toggle("selecting", wanted);
  map.dragging[wanted ? "disable" : "enable"]();
}

function select([left, top, right, bottom]) {
  const at = (x, y) =>
    map.containerPointToLatLng([x * surface.clientWidth, y * surface.clientHeight]);
  const [first, last] = [at(left, top), at(right, bottom)];
  const rows = [Math.floor(-first.lat), Math.ceil(-last.lat)].map((row) =>
    clamp(row, 0, shown.rows),
  );
  const columns = [Math.floor(first.lng), Math.ceil(last.lng)].map((one) =>
    clamp(one, 0, shown.columns),
  );
  setSelecting(false);
  go(opening({ area: [rows[0], columns[0], rows[1], columns[1]].join(",") }));
}

dragBox(
  surface,
  byId("area-box"),
  (box) => {
    byId("area-box").hidden = true;
    lastDragEnded = performance.now();
    if (box) select(box);
  },
  (event) => isSelecting || event.shiftKey,
);

byId("select-area").addEventListener("click", () => {
  setSelecting(!isSelecting);
  if (isSelecting) surface.focus();
});
surface.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && isSelecting) {
    event.stopPropagation();
    setSelecting(false);
  } else if (event.key === "Enter") {
    if (isSelecting) select([0, 0, 1, 1]);
    else open(map.getCenter());
  }
});

onRoute(({ area }) => {
  const [top, left, bottom, right] = (area ?? "").split(",").map(Number);
  if ([top, left, bottom, right].every(Number.isFinite)) {
    outline.setBounds([point(top, left), point(bottom, right)]).addTo(map);
  } else outline.remove();
});
