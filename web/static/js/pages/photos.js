// The whole library as one grid, sorted and narrowed; or the selection.

import { byId, say } from "../shared/dom.js";
import { bytes, counted, fileName, folderOf, plain, sentence } from "../shared/format.js";
import { createGrid } from "../shared/grid.js";
import { listTools } from "../shared/hand_over.js";
import { NO_NAME, browsed, browsing, isNarrowed, orderOf, usualOrder } from "../shared/lists.js";
import { go, opening, routed } from "../shared/route.js";
import { live, state } from "../shared/store.js";

const month = (time) =>
  new Date(time).toLocaleDateString(undefined, { month: "long", year: "numeric" });
/** Where in each order a photo stands. */
const LANDMARKS = {
  date: ({ taken, modified }) => month(taken ?? modified * 1000),
  name: ({ path }) => fileName(path),
  path: ({ path }) => plain(folderOf(path)),
  size: ({ size }) => bytes(size),
};

export function mount() {
  const order = byId("order");
  let list = null;

  function showLandmark(photo) {
    const landmark = !order.hidden && LANDMARKS[order.value.replace("-", "")];
    if (photo !== undefined)
      byId("landmark").textContent = photo && landmark ? landmark(photo) : "";
  }
  const grid = createGrid(byId("photos"), {
    scroller: byId("photos-scroll"),
    label: "Photos",
    onView: showLandmark,
  });

  async function load(signal) {
    const { address } = state;
    const isSelection = address.ask === "selection";
    order.value = orderOf(address);
    order.hidden = isSelection;
    byId("all-photos").hidden = !isSelection;
    byId("photos-title").textContent = isSelection ? "Selection" : "Photos";
    byId("photos").classList.toggle(
      "captioned",
      Boolean(address.text) || /name|path/.test(order.value),
    );
    const next = await browsed(signal);
    await grid.show(next, signal);
    list = next;
    describe(list.total, !list.total && whyNone(address));
  }

  live(
    (now) => now.page === "photos" && browsing(now),
    load,
    (error) => {
      grid.clear();
      describe(0, sentence(error.message));
    },
  );
  byId("photos-tools").append(...listTools(() => list));
  order.addEventListener("change", () =>
    go({ order: order.value === usualOrder(state.address) ? null : order.value }),
  );
  routed(byId("all-photos"), opening({}));
}

function describe(total, note) {
  byId("photos-count").textContent = counted(total, "photo");
  byId("photos-tools").hidden = byId("landmark").hidden = !total;
  say(byId("photos-note"), note);
}

function whyNone(address) {
  if (address.ask === "selection") return "Nothing is selected.";
  if (!state.status.photos) return "There are no photos yet. Add a folder first.";
  if (address.text && !isNarrowed({ ...address, text: null }))
    return NO_NAME;
  return "No photo passes these filters.";
}
