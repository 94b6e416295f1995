// Which groups are shown and in what order, and deciding on all of them.

import { byId, element } from "../../shared/dom.js";
import { number } from "../../shared/format.js";
import { toast, trying } from "../../shared/notices.js";
import { go } from "../../shared/route.js";
import { state, watch } from "../../shared/store.js";
import { decideMany } from "./bulk.js";
import { KINDS, queryOf, stepOf, tally } from "./terms.js";

const QUESTIONS = {
  confirmed: (groups) => [
    `Confirm ${groups}?`,
    "Each undecided group that passes the filters keeps its suggested files.",
    `Confirm ${groups}`,
  ],
  plain: (groups) => [
    `Confirm ${groups}?`,
    "Only copies that add nothing are given up: identical, smaller, saved again or in another format. Crops, filters and other edits are kept.",
    `Confirm ${groups}`,
  ],
  dismissed: (groups) => [
    `Keep all the files of ${groups}?`,
    "These are the undecided groups that pass the filters. None of their files will be listed.",
    "Keep them all",
  ],
  open: (groups) => [
    `Reopen ${groups}?`,
    "The decided groups that pass the filters become undecided again.",
    `Reopen ${groups}`,
  ],
};

export function mountChoices() {
  const [bar, menu] = [byId("review-choices"), byId("review-bulk")];
  const handBack = () => byId("review").focus();
  const tabs = [[null, { tab: "All" }], ...Object.entries(KINDS)].map(([kind, { tab }]) => {
    const onclick = ({ detail }) => {
      go({ kind });
      if (detail) handBack();
    };
    return {
      kind,
      button: element("button", { type: "button", onclick }, `${tab} `, element("span")),
    };
  });
  byId("review-kinds").append(...tabs.map(({ button }) => button));

  // After a choice with the mouse, the next key is meant for the groups.
  let isPointing = false;
  bar.addEventListener("pointerdown", () => (isPointing = true));
  bar.addEventListener("keydown", () => (isPointing = false));
  bar.addEventListener("change", ({ target: { name, value } }) => {
    // Undecided groups have no latest decision.
    const widened = value === "decided" && !state.address.status && { status: "any" };
    go({ [name]: value, ...widened });
    if (isPointing) handBack();
  });

  const slider = byId("looseness");
  slider.addEventListener("change", () => go({ looseness: slider.value }, { replace: true }));
  slider.addEventListener("pointerup", () => setTimeout(handBack));
  watch(
    ({ address }) => [address.kind, address.looseness],
    ({ address }) => {
      byId("series-bar").hidden = address.kind !== "series";
      slider.value = queryOf(address).looseness ?? slider.defaultValue;
    },
  );

  menu.addEventListener("beforetoggle", () => {
    menu.style.top = `${bar.getBoundingClientRect().bottom}px`;
  });
  menu.addEventListener(
    "click",
    trying(async ({ target: { name, value: status } }) => {
      if (!status) return;
      menu.hidePopover();
      handBack();
      if (state.review.marked) return toast("Confirm or undo your marks in this group first.");
      const decision = { status, keep_edited: name === "plain" };
      await decideMany(queryOf(state.address), decision, QUESTIONS[name || status]);
    }),
  );

  watch(
    (now) => [stepOf(now), now.address, now.tallies, now.review.isLoaded],
    ({ address, tallies, review }) => {
      const { kind: chosen, status, order } = queryOf(address);
      for (const { kind, button } of tabs) {
        button.ariaPressed = kind === chosen;
        // Series are searched for only once their tab is open.
        const isKnown = tallies && (kind !== "series" || (chosen === kind && review.isLoaded));
        button.lastChild.textContent = isKnown ? number(tally("groups", { kind, status })) : "";
      }
      byId("review-status").value = status === "open" ? "" : (status ?? "any");
      byId("review-sort").value = order ?? "";
      for (const choice of menu.children)
        choice.hidden =
          (status && (choice.value === "open") === (status === "open")) ||
          (chosen === "series" && choice.value === "confirmed");
    },
  );
}
