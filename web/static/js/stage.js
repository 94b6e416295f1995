// What fills the stage: the mosaic, the cells, or a word on why neither is there yet.

import { get, latest } from "./api.js";
import { showCells } from "./cells.js";
import { byId, mark, pause, say } from "./dom.js";
import { sentence } from "./format.js";
import { repair, showMosaic } from "./mosaic.js";
import { go } from "./route.js";

const CELL_VIEWS = ["clusters", "regions", "u-matrix"];
const PATIENCE_MILLISECONDS = 300;
let onStage = null;
let firstAnswer = Promise.resolve();

/** Resolves when the stage has heard from the server since its last change. */
export const settled = () => firstAnswer;

export function showStage({ view, extractor }, { isBusy }) {
  const chosen = CELL_VIEWS.includes(view) ? view : "mosaic";
  for (const link of byId("views").children) {
    mark(link, "aria-current", link.dataset.view === chosen && "page");
  }
  byId("select-area").hidden = chosen !== "mosaic";
  firstAnswer = new Promise((answered) => load(chosen, extractor, isBusy, answered).then(answered));
}

/** Cover the stage with a message, and maybe a button that runs `action.run`. */
export function showMessage(title, text, { action, isWaiting = false, cancel = true } = {}) {
  if (cancel) load.cancel();
  reveal("waiting", null);
  byId("waiting-art").hidden = !isWaiting;
  say(byId("waiting-title"), title);
  say(byId("waiting-text"), text);
  say(byId("waiting-action"), action?.label);
  byId("waiting-action").onclick = action?.run;
}

function reveal(id, key) {
  onStage = key;
  for (const other of ["mosaic", "cells-view", "waiting"]) byId(other).hidden = other !== id;
}

const load = latest(async (signal, view, extractor, isBusy, answered) => {
  const key = `${view} ${extractor}`;
  const wait = (title, text, action) => {
    if (onStage === key || signal.aborted) return;
    showMessage(title, text, { action, isWaiting: true, cancel: false });
  };
  if (view !== "mosaic") {
    const text = "Each photo is being given its cell.";
    const timer = setTimeout(wait, PATIENCE_MILLISECONDS, "Building the map", text);
    try {
      do {
        const cells = await get("/api/map/cells", { extractor }, signal);
        clearTimeout(timer);
        reveal("cells-view", key);
        showCells(cells, view);
      } while (isBusy() && (await pause(4000), true));
    } finally {
      clearTimeout(timer);
    }
    return;
  }
  for (;;) {
    const mosaic = await get("/api/map", { extractor }, signal);
    if (mosaic.error) throw new Error(mosaic.error);
    if (mosaic.version) {
      reveal("mosaic", key);
      showMosaic(mosaic);
      repair();
    } else if (!mosaic.final) {
      const text =
        "Every photo gets a place beside those most like it. This is done once, and kept.";
      const action = {
        label: "Browse the clusters meanwhile",
        run: () => go({ view: "clusters" }),
      };
      wait("Arranging the mosaic", text, action);
    }
    answered();
    if (mosaic.final) return;
    await pause(mosaic.version ? 1000 : 100);
  }
}, failed);

function failed(error) {
  // What is on show stays while the server is away; the notice says so, and its return reloads.
  if (onStage && [0, 401].includes(error.status)) return;
  const action = { label: "Go to the main map", run: () => location.assign("/") };
  showMessage("The map cannot be shown", sentence(error.message), { action });
}
