// What can be done with the selection, on every page.

import { get } from "../shared/api.js";
import { byId, onClick } from "../shared/dom.js";
import { counted, number } from "../shared/format.js";
import { copyPaths, downloadZip } from "../shared/hand_over.js";
import { askForLabel } from "../shared/labels.js";
import { complainOnce, toast, trying } from "../shared/notices.js";
import { deleteUploads } from "../shared/removal.js";
import { go, opening } from "../shared/route.js";
import { select } from "../shared/selection.js";
import { live, state, watch } from "../shared/store.js";
import { askForTag } from "../shared/tags.js";

export function mountSelectionBar() {
  const ids = () => [...state.selection];
  watch(
    ({ selection }) => [selection.size],
    ({ selection }) => {
      byId("selection").hidden = !selection.size;
      byId("selection-count").textContent = `${number(selection.size)} selected`;
    },
  );
  live(
    ({ selection }) => selection.size > 0 && [true],
    async (signal) => {
      byId("selection-delete").hidden = !(await get("/api/library", {}, signal)).uploads;
    },
    complainOnce,
  );
  onClick("selection-open", () => {
    go(opening({ ask: "selection" }), { page: state.page === "explore" ? "explore" : "photos" });
  });
  onClick(
    "selection-tag",
    trying(() => askForTag(ids())),
  );
  onClick(
    "selection-label",
    trying(() => askForLabel(ids())),
  );
  onClick("selection-copy", () => copyPaths(ids()));
  onClick(
    "selection-zip",
    trying(() => downloadZip(ids())),
  );
  onClick(
    "selection-delete",
    trying(() => deleteUploads(ids())),
  );
  onClick("selection-clear", () => {
    const cleared = ids();
    select(cleared, false);
    toast(`Unselected ${counted(cleared.length, "photo")}.`, { undo: () => select(cleared, true) });
    byId("main").focus();
  });
}
