// The ways to ask that sit in the top bar.

import { byId, debounced, isField } from "../shared/dom.js";
import { go, opening, routed } from "../shared/route.js";
import { state, watch } from "../shared/store.js";

export function mountSearchBox() {
  const field = byId("text");

  function search() {
    const text = field.value.trim();
    const page = state.page === "explore" ? "explore" : "photos";
    // One step in the history for the whole word, not one for each letter.
    if (text !== (state.address.text ?? ""))
      go(opening({ text }), { page, replace: Boolean(state.address.text) });
  }
  field.addEventListener("input", debounced(search, 250));
  field.form.addEventListener("submit", (event) => {
    event.preventDefault();
    search();
  });
  watch(
    ({ address }) => [address.text],
    ({ address: { text = "" } }) => field.value.trim() === text || (field.value = text),
  );
  watch(
    ({ status }) => [!status?.photos],
    ({ status }) => (field.form.hidden = !status?.photos),
  );

  addEventListener("keydown", (event) => {
    if (event.key !== "/" || isField(event.target) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    field.focus();
    field.select();
  });
  for (const link of document.querySelectorAll("[data-ask]")) {
    routed(link, opening({ ask: link.dataset.ask }), { page: "explore" });
  }
}
