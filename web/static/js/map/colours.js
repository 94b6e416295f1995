// The map coloured by label, split, folder, year or tag, and the legend that says which is which.

import { get } from "../shared/api.js";
import { button, byId, element, fill, mark } from "../shared/dom.js";
import { number, plain } from "../shared/format.js";
import { complainOnce } from "../shared/notices.js";
import { go, only, without } from "../shared/route.js";
import { live, state, watch } from "../shared/store.js";
import { slotLayer } from "./slots.js";

const NOTHING = {
  label: "No photo has a label. Audit a folder on the Library page to take its subfolders.",
  split: "No photo has a split. Audit a folder that has train and test in it.",
  folder: "No photo is in this folder.",
  year: "No photo has a date taken.",
  tag: "No photo has a tag.",
};
// From this size on a photo is worth seeing, and gets a frame in place of a wash.
const FRAMED_PIXELS = 32;

/** `viewOf(state)` is the view on show, or false. */
export function mountColours(map, viewOf) {
  const [menu, key] = [byId("colour-by"), byId("colour-key")];
  let layer = null;
  let drawn = null;
  let legend = [];
  const byOf = ({ address }) => (Object.hasOwn(NOTHING, address.colour) ? address.colour : "");
  /** What is coloured: the mosaic or the clusters, as they are drawn now. */
  const surface = (now) =>
    byOf(now) && { mosaic: now.mosaic, clusters: now.cellsDrawn }[viewOf(now)];

  function clear() {
    layer?.remove();
    layer = drawn = null;
    key.hidden = true;
    tintCells([]);
  }

  async function load(signal) {
    const { address, mosaic } = state;
    const [by, isMosaic] = [byOf(state), viewOf(state) === "mosaic"];
    const place = isMosaic ? only(mosaic, ["extractor", "version"]) : { of: "cells" };
    const asked = { by, ...only(address, ["folder", "extractor"]), ...place };
    const found = await get("/api/map/colours", asked, signal);
    const tints = Array.from(atob(found.places), (byte) => found.legend[byte.charCodeAt(0) - 1]);
    const next = JSON.stringify([asked, found]);
    if (next !== drawn) {
      clear();
      drawn = next;
      if (isMosaic) layer = wash(mosaic, tints).addTo(map);
    }
    if (!isMosaic) tintCells(tints);
    legend = found.legend;
    key.hidden = false;
    showKey(state);
  }

  function showKey({ address }) {
    const entry = ({ name, photos, colour, filters }) => {
      const parts = [
        element("i", { style: { background: colour } }),
        element("span", {}, plain(name)),
        element("small", {}, number(photos)),
      ];
      if (!filters) return element("div", {}, parts);
      const isOn = Object.entries(filters).every(([name, value]) => address[name] === value);
      const toggle = () => go(isOn ? without(Object.keys(filters)) : filters);
      return button(parts, toggle, { class: "quiet", "aria-pressed": `${isOn}` });
    };
    fill(key, legend.length ? legend.map(entry) : element("p", {}, NOTHING[byOf(state)]));
  }

  menu.addEventListener("change", () => go({ colour: menu.value }));
  watch(
    (now) => [byOf(now), viewOf(now), Boolean(surface(now))],
    (now) => {
      menu.value = byOf(now);
      menu.parentElement.hidden = !["mosaic", "clusters"].includes(viewOf(now));
      clear();
    },
  );
  watch(({ address }) => [address], showKey);
  live((now) => surface(now) && [surface(now), byOf(now), now.address.folder], load, complainOnce);
}

function tintCells(tints) {
  for (const [cell, shown] of [...byId("cells").children].entries()) {
    mark(shown, "data-group", tints[cell]?.name);
    shown.style.setProperty("--group", tints[cell]?.colour ?? null);
  }
}

function wash(mosaic, tints) {
  return slotLayer(mosaic, { className: "wash", zIndex: 5 }, (context, side, slots) => {
    const width = Math.min(side / 8, 12);
    context.lineWidth = width;
    for (const [slot, x, y] of slots()) {
      if (!tints[slot]) continue;
      context.fillStyle = context.strokeStyle = tints[slot].colour;
      context.globalAlpha = side < FRAMED_PIXELS ? 0.8 : (0.4 * FRAMED_PIXELS) / side;
      context.fillRect(x, y, side, side);
      context.globalAlpha = 1;
      if (side >= FRAMED_PIXELS)
        context.strokeRect(x + width / 2, y + width / 2, side - width, side - width);
    }
  });
}
