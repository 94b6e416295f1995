// Telling the user something in passing, and asking before an action.

import { button, byId, debounced, element } from "./dom.js";
import { number, plain, sentence } from "./format.js";

const MOST_NAMES = 1000;
const clearToast = debounced(() => (byId("toast").hidden = true), 6000);

/** With `undo`, it offers a button that calls it. */
export function toast(text, { isError = false, undo } = {}) {
  const shown = byId("toast");
  const undone = () => {
    shown.hidden = true;
    undo();
  };
  shown.replaceChildren(element("span", {}, text), undo ? button("Undo", undone) : "");
  shown.classList.toggle("trouble", isError);
  shown.hidden = false;
  clearToast();
}

export const complain = (error) => toast(sentence(error.message), { isError: true });

/** For a view that loads by itself: an outage has a notice already. */
export const complainOnce = (error) => error.isOutage || complain(error);

/** A listener that runs `action`, and tells of its failure. */
export const trying = (action) => (event) => action(event).catch(complain);

/** Resolves to the value of the button that closed `dialog`, or to "" if none did. */
export function answerOf(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true });
  });
}

/** Resolves to whether the user chose `action`. `parts` are paragraphs' texts, or elements. */
export async function confirm(title, parts, action, { danger = false } = {}) {
  if (byId("confirm").open) return false; // a double click asks once
  const paragraph = (part) => (typeof part === "string" ? element("p", {}, part) : part);
  byId("confirm-title").textContent = title;
  byId("confirm-text").replaceChildren(...parts.filter(Boolean).map(paragraph));
  byId("confirm-yes").textContent = action;
  byId("confirm-yes").classList.toggle("danger", danger);
  return (await answerOf(byId("confirm"))) === "yes";
}

/** A line for a list of files, with why it is there. */
export const fileLine = (name, reason) =>
  element("li", {}, plain(name), reason && element("span", {}, sentence(reason)));

/** A list that scrolls, of names or of `{ name, reason }`. It grows as its end comes into view. */
export function fileList(label, files) {
  const list = element("ul", {
    class: "names",
    tabindex: 0,
    "aria-label": `${label}: ${number(files.length)}`,
  });
  const extend = () => {
    const some = files.slice(list.children.length, list.children.length + MOST_NAMES);
    list.append(...some.map((file) => fileLine(file.name ?? file, file.reason)));
  };
  list.addEventListener("scroll", () => {
    if (list.scrollTop + 2 * list.clientHeight > list.scrollHeight) extend();
  });
  extend();
  return list;
}
