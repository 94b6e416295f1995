// The panel beside the map: which of its parts the address calls for.

import { byId, isField, onClick } from "../shared/dom.js";
import { isMapOpen } from "../shared/extractors.js";
import { cameFrom, go, opening, valuesOf } from "../shared/route.js";
import { state, watch } from "../shared/store.js";
import { mountColours } from "./colours.js";
import { mountFeedback } from "./feedback.js";
import { kindOf, titleOf } from "./kinds.js";
import { mountOptions } from "./options.js";
import { mountResults } from "./results.js";
import { mountSketch } from "./sketch.js";
import { mountSubject } from "./subject.js";

export function mount() {
  const panel = byId("panel");
  const shownKind = () => (isMapOpen(state) ? kindOf(state.address) : null);
  let opener = null;

  function turn() {
    const kind = shownKind();
    // Focus falls to the body when the part of the panel that had it is hidden.
    const focused = document.activeElement;
    const hadFocus = panel.contains(focused) || focused === document.body;
    if (!hadFocus) opener = focused;
    panel.hidden = !kind;
    panel.dataset.kind = kind;
    for (const id of ["subject", "colours", "sketch"]) byId(id).hidden = id !== kind;
    byId("panel-title").textContent = kind ? titleOf(state.address) : "";
    if (state.address.show || (!hadFocus && isField(focused))) return;
    if (kind) byId("panel-title").focus({ preventScroll: true });
    else if (hadFocus && state.page === "explore") opener?.focus({ preventScroll: true });
  }
  watch(
    ({ address }) => [
      shownKind(),
      ...valuesOf(address, ["photo", "picture", "cell", "area", "ask", "text", "words"]),
    ],
    turn,
  );

  watch(
    ({ address }) => [address, shownKind()],
    ({ address }) => {
      byId("panel-back").hidden = !kindOf(cameFrom() ?? {});
      byId("panel-widen").setAttribute("aria-pressed", Boolean(address.wide));
      byId("main").classList.toggle("wide", Boolean(shownKind() && address.wide));
    },
  );

  const close = () => go(opening({ wide: null }));
  onClick("panel-close", close);
  onClick("panel-back", () => history.back());
  onClick("panel-widen", () => go({ wide: state.address.wide ? null : 1 }, { replace: true }));
  addEventListener("keydown", ({ key, target }) => {
    const isTaken = isField(target) || document.querySelector("dialog[open], :popover-open");
    if (key === "Escape" && !panel.hidden && !isTaken) close();
  });

  mountResults();
  mountSubject();
  mountColours();
  mountSketch();
  mountOptions();
  mountFeedback();
}
