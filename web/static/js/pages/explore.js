// The home page: the map on its stage with the panel beside it, or a welcome while there is none.

import { mountStage } from "../map/stage.js";
import { get } from "../shared/api.js";
import { byId, onClick, pause, say } from "../shared/dom.js";
import { counted } from "../shared/format.js";
import { complainOnce, trying } from "../shared/notices.js";
import { runJob } from "../shared/status.js";
import { live, watch, when } from "../shared/store.js";

const PATIENCE_MILLISECONDS = 1000;

const isNew = ({ status }) => !status.photos && !status.busy;

/** Resolves when the bare map is on the screen, or as soon as more than that is needed. */
export function mount() {
  watch(
    (now) => [isNew(now)],
    (now) => {
      byId("welcome").hidden = !isNew(now);
      byId("stage").hidden = isNew(now);
    },
  );
  mountStage();
  onClick(
    "try-samples",
    trying(() => runJob("POST", "/api/samples")),
  );
  live((now) => isNew(now) && [true], showLeftovers, complainOnce);
  const isBare = ({ page, status, address }) =>
    page === "explore" && status.photos && Object.keys(address).length === 0;
  return Promise.race([
    when((now) => now.isMosaicDrawn || !isBare(now)),
    pause(PATIENCE_MILLISECONDS),
  ]);
}

/** A library without photos may still have something to explain. */
async function showLeftovers(signal) {
  const { skipped, missing, roots } = await get("/api/library", {}, signal);
  const reasons = [
    skipped && `${counted(skipped, "file")} could not be read: see why`,
    missing && `${counted(missing, "photo")} went missing: see which`,
    roots.length && `No photos were found in ${counted(roots.length, "folder")}: see which`,
  ];
  say(byId("welcome-leftovers"), reasons.find(Boolean));
}
