// Pointing at the mosaic: hover names a photo, a click opens it, and a drag selects an area.

import { get } from "../shared/api.js";
import { dragBox } from "../shared/box.js";
import { byId, clamp, onClick, pause } from "../shared/dom.js";
import { fileName } from "../shared/format.js";
import { complain } from "../shared/notices.js";
import { go, idsIn, opening } from "../shared/route.js";
import { latest, state, update, watch } from "../shared/store.js";
import { point } from "./mosaic.js";

const LARGE_ENOUGH_ZOOM = 7;

function slotAt({ lat, lng }) {
  const [row, column] = [Math.floor(-lat), Math.floor(lng)];
  const { rows = 0, columns = 0 } = state.mosaic ?? {};
  return row >= 0 && row < rows && column >= 0 && column < columns ? `${row}/${column}` : null;
}

export function mountPointing(map) {
  // A click usually follows a hover, which has asked already.
  let known = {};
  async function photoIn(slot, signal) {
    const { extractor, version } = state.mosaic;
    const key = `${slot} ${version} ${state.revision}`;
    if (known.key !== key) {
      known = { key, photo: await get(`/api/map/slots/${slot}`, { extractor, version }, signal) };
    }
    return known.photo;
  }

  const open = latest(async (signal, place) => {
    const slot = slotAt(place);
    const photo = slot && (await photoIn(slot, signal));
    if (!photo) return;
    update({ located: null });
    go(opening({ photo: photo.id }));
  }, complain);

  mountHover(map, photoIn);
  mountAreas(map, open);
}

function mountHover(map, photoIn) {
  const [surface, hover] = [byId("map"), byId("hover")];
  let hovered = null;
  let pointer;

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

  function placeHover() {
    const beside = (at, size, room) =>
      at + 18 + size > room ? Math.max(0, at - 12 - size) : at + 18;
    const left = beside(pointer.x, hover.offsetWidth, surface.clientWidth);
    hover.style.translate = `${left}px ${beside(pointer.y, hover.offsetHeight, surface.clientHeight)}px`;
  }

  surface.addEventListener("pointermove", (event) => {
    if (event.pointerType === "touch" || event.buttons) return;
    pointer = map.mouseEventToContainerPoint(event);
    const isOnName = event.target.matches(".map-name");
    const slot = isOnName ? null : slotAt(map.containerPointToLatLng(pointer));
    if (slot === hovered) return placeHover();
    leave();
    hovered = slot;
    if (slot) name(slot);
  });
  surface.addEventListener("pointerleave", leave);
  map.on("movestart zoomstart click", leave);
  watch(({ mosaic }) => [mosaic], leave);
}

/** A click or Enter goes to `open`, unless an area is being selected. */
function mountAreas(map, open) {
  const surface = byId("map");
  const style = { color: "#fff", weight: 3, fillOpacity: 0.15, interactive: false };
  const outline = L.rectangle([point(0, 0), point(0, 0)], style);
  let isSelecting = false;
  let lastDragEnded = -Infinity;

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
    const span = (from, to, slots) =>
      [Math.floor(from), Math.ceil(to)].map((one) => clamp(one, 0, slots));
    const rows = span(-first.lat, -last.lat, state.mosaic.rows);
    const columns = span(first.lng, last.lng, state.mosaic.columns);
    setSelecting(false);
    go(opening({ area: [rows[0], columns[0], rows[1], columns[1]].join(",") }));
  }

  function dragged(box) {
    byId("area-box").hidden = true;
    lastDragEnded = performance.now();
    if (box) select(box);
  }
  dragBox(surface, byId("area-box"), dragged, (event) => isSelecting || event.shiftKey);

  map.on("click", ({ latlng, originalEvent }) => {
    if (!isSelecting && originalEvent.timeStamp - lastDragEnded > 100) open(latlng);
  });
  onClick("select-area", () => {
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
  watch(
    ({ address }) => [address.area],
    ({ address }) => {
      const [top, left, bottom, right] = idsIn(address.area);
      if (right === undefined) outline.remove();
      else outline.setBounds([point(top, left), point(bottom, right)]).addTo(map);
    },
  );
}
