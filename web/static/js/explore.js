// The home page: the map on its stage, and the panel beside it.

import "./shell.js";
import "./pointing.js";
import { get, latest, send } from "./api.js";
import { byId } from "./dom.js";
import { askToBuild, extractorNamed, needsConsent, offerExtractors } from "./extractors.js";
import { counted } from "./format.js";
import { complain } from "./notices.js";
import { showPanel } from "./panel.js";
import { onRoute, opening, routed, state } from "./route.js";
import { showMessage, showStage } from "./stage.js";
import { onStatus, poll } from "./status.js";

let status = null;
let staged = null;

const render = latest(async (signal, { again = false } = {}) => {
  const isEmpty = status?.photos === 0;
  byId("welcome").hidden = !isEmpty || status.busy;
  byId("stage").hidden = isEmpty && !status.busy;
  byId("toolbar").hidden = isEmpty;
  if (isEmpty) return showEmpty();

  const extractor = state().extractor && (await extractorNamed(state().extractor));
  signal.throwIfAborted();
  if (extractor && needsConsent(extractor)) return showUnbuilt(extractor);
  const now = state();
  const key = `${now.view} ${now.extractor}`;
  if (key !== staged || again) showStage(now, { isBusy: () => status?.busy });
  staged = key;
  showPanel(now, { again: again && byId("panel").querySelector(".note.error") !== null });
}, complain);

function cover(...message) {
  staged = null;
  showPanel({});
  showMessage(...message);
}

async function showEmpty() {
  cover("Reading your photos", "The first of them appear here in a moment.", { isWaiting: true });
  if (status.busy) return;
  const { total } = await get("/api/skipped", { limit: 1 });
  byId("welcome-skipped").hidden = !total;
  byId("welcome-skipped").firstElementChild.textContent =
    `${counted(total, "file")} could not be read: see why`;
}

function showUnbuilt(extractor) {
  const run = async () => (await askToBuild(extractor)) && render();
  cover(`There is no ${extractor.name} map yet`, extractor.summary, {
    action: { label: "Build it…", run },
  });
}

for (const link of byId("views").children) {
  routed(link, { view: link.dataset.view === "mosaic" ? null : link.dataset.view });
}
for (const link of document.querySelectorAll("[data-ask]")) {
  routed(link, opening({ ask: link.dataset.ask }));
}
byId("try-samples").addEventListener("click", () => {
  send("POST", "/api/samples").then(poll, complain);
});

onStatus((next, isNews) => {
  const before = status;
  status = next;
  byId("count").textContent = counted(next.photos, "photo");
  const hasTurned = !before || before.busy !== next.busy || !before.photos !== !next.photos;
  // While an index runs, the stage follows it at its own pace.
  if (hasTurned || (isNews && !next.busy)) render({ again: before !== null });
});
onRoute(() => status && render());
offerExtractors(byId("extractor"));
