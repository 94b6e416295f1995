// The address is the page's state: every change goes through it, so links and Back just work.

import { url } from "./api.js";

const SUBJECT = "photo picture ask colours sketch cell area region more less k offset".split(" ");
const listeners = [];

export const state = () => Object.fromEntries(new URLSearchParams(location.search));

/** The address after `changes`, in which null removes a key. */
export const href = (changes) => url(location.pathname, { ...state(), ...changes });

/** The changes that put `subject` in the panel, in place of what is there. */
export const opening = (subject) => ({
  ...Object.fromEntries(SUBJECT.map((key) => [key, null])),
  ...subject,
});

export function go(changes, { replace = false } = {}) {
  const next = href(changes);
  if (replace || next === href({})) history.replaceState(history.state, "", next);
  else history.pushState({ cameFrom: state() }, "", next);
  announce();
}

/** Note something in the address that the page shows already. */
export const remember = (changes) => history.replaceState(history.state, "", href(changes));

/** Calls `listener` now, and after each change. */
export function onRoute(listener) {
  listeners.push(listener);
  listener(state());
}

/** Make a link change this page's state. With a modifier key it opens as any link does. */
export function routed(link, changes) {
  const refresh = () => (link.href = href(changes));
  refresh();
  link.addEventListener("pointerdown", refresh);
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(changes);
  });
  return link;
}

function announce() {
  for (const listener of listeners) listener(state());
}

addEventListener("popstate", announce);
// The cookie is set by now, and the token should not be bookmarked or shown.
if (state().token) remember({ token: null });
