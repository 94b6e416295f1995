// The address is the app's state: every change goes through it, so links and Back just work.

import { url } from "./api.js";
import { state, update } from "./store.js";

const PATHS = {
  explore: "/",
  photos: "/photos",
  compare: "/compare",
  duplicates: "/duplicates",
  learn: "/learn",
  library: "/library",
};
/** These go along from page to page. */
export const FILTERS = "folder name taken_from taken_to tag not_in label split flag".split(" ");
/** What is being asked or shown. `more` and `less` are marks in use, `plus` and `minus` new ones. */
const SUBJECT =
  "photo picture ask text words colours sketch cell area region more less plus minus k show locate".split(
    " ",
  );

export const valuesOf = (address, keys) => keys.map((key) => address[key]);

export const only = (address, keys) => Object.fromEntries(keys.map((key) => [key, address[key]]));

/** The changes that take `keys` out of the address. */
export const without = (keys) => only({}, keys);

/** The changes that put `subject` in place of what is being asked. */
export const opening = (subject) => ({ ...without(SUBJECT), ...subject });

/** The changes that go to an extractor's map. Cells and places belong to one map. */
export const onMapOf = (extractor) => ({
  extractor,
  ...without(["cell", "area", "at", "structure"]),
});

export const idsIn = (text) => (text?.match(/\d+/g) ?? []).map(Number);

/** The address after `changes`, in which null removes a key. Another page is as it was left. */
export function href(changes, page = state.page) {
  const { address, left } = state;
  const base =
    page === state.page ? address : { ...left[page], show: null, ...only(address, FILTERS) };
  return url(PATHS[page], { ...base, ...changes });
}

export function go(changes, { page, replace = false, isReturn = replace && state.isReturn } = {}) {
  const next = href(changes, page);
  if (replace || next === href({})) history.replaceState(history.state, "", next);
  else history.pushState({ cameFrom: href({}) }, "", next);
  readAddress(isReturn);
}

/** The address before this one in the history, if it was the app's. */
export function cameFrom() {
  const { pathname, searchParams } = new URL(history.state?.cameFrom ?? "/none", location);
  return pathname === location.pathname ? Object.fromEntries(searchParams) : null;
}

/**
 * Make a link go within the app. `changes` may be a function that gives them, and `options` are
 * those of `go`. With a modifier key it opens as any link does.
 */
export function routed(link, changes, options = {}) {
  const now = () => (typeof changes === "function" ? changes() : changes);
  const point = () => (link.href = href(now(), options.page));
  point();
  link.addEventListener("pointerdown", point);
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(now(), options);
  });
  return link;
}

function readAddress(isReturn) {
  const page = Object.keys(PATHS).find((name) => PATHS[name] === location.pathname);
  const address = Object.fromEntries(new URLSearchParams(location.search));
  const leaving = page !== state.page && {
    left: { ...state.left, [state.page]: state.address },
    list: null,
  };
  update({ page, address, isReturn, ...leaving });
}

/** Returns the token that the address held, which should not be bookmarked or shown. */
export function startRouting() {
  addEventListener("popstate", () => readAddress(true));
  readAddress(true);
  const { token } = state.address;
  if (token) go({ token: null }, { replace: true });
  return token;
}
