// What fills the stage: the mosaic, the cells, or a word on why neither is there yet.

import { get } from "../shared/api.js";
import { byId, mark, pause, say } from "../shared/dom.js";
import {
  askToBuild,
  extractorNamed,
  isMapOpen,
  needsConsent,
  offerExtractors,
} from "../shared/extractors.js";
import { sentence } from "../shared/format.js";
import { CHOICE } from "../shared/lists.js";
import { go, onMapOf, only, routed, valuesOf } from "../shared/route.js";
import { live, refresh, state, update, watch } from "../shared/store.js";
import { mountCells } from "./cells.js";
import { mountColours } from "./colours.js";
import { mountHighlight } from "./highlight.js";
import { mountMarks } from "./marks.js";
import { mountMosaic } from "./mosaic.js";
import { mountNames } from "./names.js";
import { mountPointing } from "./pointing.js";
import { mountTiles } from "./tiles.js";

const CELL_VIEWS = ["clusters", "regions", "u-matrix"];
const PATIENCE_MILLISECONDS = 300;

const viewOf = ({ view }) => (CELL_VIEWS.includes(view) ? view : "mosaic");

const isStaged = (now, isMosaic) =>
  isMapOpen(now) && (viewOf(now.address) === "mosaic") === isMosaic;

export function mountStage() {
  // A mosaic that is not being followed may be another map's, and must not be asked for a place.
  const followed = (now) => isStaged(now, true) && [now.address.extractor];
  watch(followed, () =>
    update({ mosaic: null, newerMosaic: null, isMosaicDrawn: false, located: null }),
  );
  live(followed, loadMosaic, failed);
  const map = mountMosaic();
  mountTiles(map);
  mountHighlight(map);
  mountMarks(map);
  mountPointing(map);
  const viewOnShow = (now) => isMapOpen(now) && viewOf(now.address);
  mountNames(map, viewOnShow);
  mountColours(map, viewOnShow);

  const showCells = mountCells();
  live(
    (now) => isStaged(now, false) && valuesOf(now.address, ["view", "extractor", ...CHOICE]),
    (signal, isRefresh) => loadCells(signal, isRefresh, showCells),
    failed,
  );

  for (const link of byId("views").children) {
    routed(link, { view: link.dataset.view === "mosaic" ? null : link.dataset.view });
  }
  offerExtractors(byId("extractor"));
  watch(({ address }) => [viewOf(address)], showViews);
  watch(
    (now) => [
      isMapOpen(now),
      now.page,
      !now.status.photos,
      extractorNamed(now.address.extractor)?.name,
    ],
    explainClosed,
  );
}

function showViews({ address }) {
  for (const link of byId("views").children) {
    mark(link, "aria-current", link.dataset.view === viewOf(address) && "page");
  }
  byId("select-area").hidden = viewOf(address) !== "mosaic";
}

function explainClosed({ page, status, address }) {
  if (page !== "explore") return;
  const extractor = extractorNamed(address.extractor);
  byId("toolbar").hidden = !status.photos;
  if (!status.photos) {
    showMessage("Reading your photos", "The first of them appear here in a moment.", {
      isWaiting: true,
    });
  } else if (needsConsent(extractor)) {
    const action = { label: "Build it…", run: () => askToBuild(extractor) };
    showMessage(`There is no ${extractor.name} map yet`, extractor.summary, { action });
  }
}

function reveal(id) {
  for (const other of ["mosaic", "cells-view", "waiting"]) byId(other).hidden = other !== id;
}

/** Cover the stage with a message, and maybe a button that runs `action.run`. */
function showMessage(title, text, { action, isWaiting = false } = {}) {
  reveal("waiting");
  byId("waiting-art").hidden = !isWaiting;
  say(byId("waiting-title"), title);
  say(byId("waiting-text"), text);
  say(byId("waiting-action"), action?.label);
  byId("waiting-action").onclick = action?.run;
}

async function loadMosaic(signal) {
  const { extractor } = state.address;
  const text = "Every photo gets a place beside those most like it. This is done once, and kept.";
  const action = { label: "Browse the clusters meanwhile", run: () => go({ view: "clusters" }) };
  const wait = () =>
    state.mosaic || showMessage("Arranging the mosaic", text, { action, isWaiting: true });
  for (;;) {
    const mosaic = await patiently(get("/api/map", { extractor }, signal), wait);
    if (mosaic.error) throw new Error(mosaic.error);
    if (mosaic.version) reveal("mosaic");
    else wait();
    if (mosaic.version && mosaic.version !== (state.newerMosaic ?? state.mosaic)?.version) {
      update(state.mosaic ? { newerMosaic: mosaic } : { mosaic });
    }
    if (mosaic.final) return;
    await pause(mosaic.version ? 1000 : 100);
  }
}

async function loadCells(signal, isRefresh, showCells) {
  const { address } = state;
  const text = "Each photo is being given its cell.";
  const wait = () => isRefresh || showMessage("Building the map", text, { isWaiting: true });
  const cells = await patiently(
    get("/api/map/cells", only(address, ["extractor", ...CHOICE]), signal),
    wait,
  );
  reveal("cells-view");
  showCells(cells, address.view);
}

/** Calls `wait` if `reply` is slow. */
function patiently(reply, wait) {
  const timer = setTimeout(wait, PATIENCE_MILLISECONDS);
  return reply.finally(() => clearTimeout(timer));
}

function failed(error) {
  if (error.isOutage && state.mosaic) return;
  const action = state.address.extractor
    ? { label: "Go to the main map", run: () => go(onMapOf(null)) }
    : { label: "Try again", run: refresh };
  showMessage("The map cannot be shown", sentence(error.message), { action });
}
