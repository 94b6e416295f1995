// Telling the user something in passing, and asking before an action.

import { byId, debounced, element, say } from "./dom.js";
import { plain, sentence } from "./format.js";

const clearToast = debounced(() => say(byId("toast"), ""), 5000);

export function toast(text, { isError = false } = {}) {
  say(byId("toast"), text);
  byId("toast").classList.toggle("trouble", isError);
  clearToast();
}

export const complain = (error) => toast(sentence(error.message), { isError: true });

/** Resolves to whether the user chose `action`. */
export function confirm(title, text, action, { danger = false } = {}) {
  const dialog = byId("confirm");
  byId("confirm-title").textContent = title;
  byId("confirm-text").textContent = text;
  byId("confirm-yes").textContent = action;
  byId("confirm-yes").classList.toggle("danger", danger);
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

/** A line for a list of skipped files. */
export const skipLine = (name, reason) =>
  element("li", {}, plain(name), element("span", {}, sentence(reason)));
