// The home page: the map on its stage with the panel beside it, or a welcome while there is none.

import { mountStage } from "../map/stage.js";
import { mountPanel } from "../panel/panel.js";
import { get } from "../shared/api.js";
import { byId, onClick, say } from "../shared/dom.js";
import { counted } from "../shared/format.js";
import { complainOnce, trying } from "../shared/notices.js";
import { runJob } from "../shared/status.js";
import { live, watch } from "../shared/store.js";

const isNew = ({ status }) => !status.photos && !status.busy;

export function mount() {
  watch(
    (now) => [isNew(now)],
    (now) => {
      byId("welcome").hidden = !isNew(now);
      byId("stage").hidden = isNew(now);
    },
  );
  mountStage();
  mountPanel();
  onClick(
    "try-samples",
    trying(() => runJob("POST", "/api/samples")),
  );
  live((now) => isNew(now) && [true], showLeftovers, complainOnce);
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
