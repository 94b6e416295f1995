// The Duplicates page: its three steps, and the totals above them.

import { get } from "../shared/api.js";
import { byId, mark } from "../shared/dom.js";
import { bytes, number } from "../shared/format.js";
import { complainOnce } from "../shared/notices.js";
import { routed } from "../shared/route.js";
import { live, refresh, state, update, watch } from "../shared/store.js";
import { mountChoices } from "./duplicates/choices.js";
import { mountControls } from "./duplicates/controls.js";
import { mountDecisions } from "./duplicates/decisions.js";
import { mountFolders } from "./duplicates/folders.js";
import { mountGroup } from "./duplicates/group.js";
import { mountList } from "./duplicates/list.js";
import { mountQueue } from "./duplicates/queue.js";
import { mountStrip } from "./duplicates/strip.js";
import { bytesGivenUp, countedKind, stepOf, tally } from "./duplicates/terms.js";

export function mount() {
  mountSteps();
  mountTotals();
  mountQueue();
  mountDecisions();
  mountChoices();
  mountStrip();
  mountControls(mountGroup());
  mountFolders();
  mountList();
}

function mountSteps() {
  const page = byId("duplicates-page");
  for (const link of page.querySelectorAll("a[data-step]"))
    routed(link, { step: link.dataset.step === "groups" ? null : link.dataset.step });
  watch(
    (now) => [stepOf(now)],
    (now) => {
      for (const link of byId("steps").children)
        mark(link, "aria-current", link.dataset.step === stepOf(now) && "step");
      for (const part of page.querySelectorAll("[data-of-step]"))
        part.hidden = part.dataset.ofStep !== stepOf(now);
      if (stepOf(now) === "groups" && !now.address.show) byId("review").focus();
    },
  );
}

function mountTotals() {
  // Decisions are also taken in other tabs, and in Python.
  watch(
    ({ status }) => [status.decisions],
    (now) => stepOf(now) && refresh(),
  );
  // Among the groups, each reply brings the totals along.
  live(
    (now) => ["folders", "list"].includes(stepOf(now)) && [true],
    async (signal) => {
      if (!state.status.busy)
        update({ tallies: (await get("/api/duplicates", { limit: 1 }, signal)).tallies });
    },
    complainOnce,
  );
  watch(
    (now) => [now.tallies, countedKind(now)],
    ({ tallies }) => {
      if (!tallies) return;
      const kind = countedKind();
      const [all, open] = [tally("groups", { kind }), tally("groups", { kind, status: "open" })];
      byId("gain-open").parentElement.hidden = Boolean(kind);
      byId("groups-decided").textContent = `${number(all - open)} of ${number(all)}`;
      byId("gain-ready").textContent = bytes(bytesGivenUp());
      byId("gain-open").textContent = bytes(tally("gain", { status: "open" }));
      byId("review-progress").style.scale = `${all ? 1 - open / all : 0} 1`;
    },
  );
}
