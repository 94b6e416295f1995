// The photos of a cell or of an area, a page at a time.

import { get, latest } from "./api.js";
import { card } from "./cards.js";
import { byId } from "./dom.js";
import { counted, number, sentence } from "./format.js";
import { setMarks } from "./marks.js";
import { shown } from "./mosaic.js";
import { copyPaths, zipUrl } from "./picked.js";
import { go } from "./route.js";
import { settled } from "./stage.js";

const PAGE = 96;
let selected = null;
let offset = 0;

export const showGroup = latest(
  async (signal, { cell, area, extractor, view, ...rest }) => {
    const title = cell ? `Cell ${Number(cell)}` : "Selected area";
    byId("panel-title").textContent = title;
    if (area) await settled();
    selected = { cell, area, extractor, version: area && !view ? shown?.version : null };
    offset = Math.max(0, Math.round(rest.offset) || 0);
    const { total, photos } = await get(
      "/api/selection",
      { ...selected, offset, limit: PAGE },
      signal,
    );
    byId("panel-title").textContent = `${title} · ${counted(total, "photo")}`;
    show(photos, total, total ? "" : "There are no photos here.");
    setMarks("results", cell ? photos : []);
  },
  (error) => show([], 0, sentence(error.message)),
);

function show(photos, total, note) {
  byId("group-cards").replaceChildren(...photos.map((photo) => card(photo)));
  byId("group-note").textContent = note;
  byId("group-actions").hidden = !total;
  byId("group-zip").href = zipUrl(selected);
  byId("group-pages").hidden = total <= PAGE;
  byId("group-range").textContent = `${number(offset + 1)}–${number(offset + photos.length)}`;
  byId("group-previous").disabled = !offset;
  byId("group-next").disabled = offset + PAGE >= total;
  byId("panel-body").scrollTop = 0;
}

byId("group-copy").addEventListener("click", () => copyPaths(selected));
byId("group-previous").addEventListener("click", () =>
  go({ offset: Math.max(0, offset - PAGE) || null }),
);
byId("group-next").addEventListener("click", () => go({ offset: offset + PAGE }));
