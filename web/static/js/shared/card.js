// A photo in a grid.

import { element, iconButton } from "./dom.js";
import { fileName, plain } from "./format.js";
import { go, opening, routed } from "./route.js";
import { state, update } from "./store.js";

export const RELATIONS = { same: "Same cell", neighbour: "Neighbour", far: "Farther" };

/** The changes, on the map's page, that bring a photo's place into view. */
export const locating = (id) => ({ locate: id, view: null, wide: null, show: null });

/**
 * A click shows the photo in the viewer, or with `searches` finds those like it. The other of the
 * two is a button. `address` adds to that search's, and `tools(photo)` gives further buttons.
 */
export function card(photo, { searches = false, address = {}, tools }) {
  if (!photo) return element("li", { class: "card" });
  const { id, path, thumbnail, copies, offline, distance, relation, same_picture } = photo;
  const name = fileName(path);
  const about = [
    plain(path),
    distance !== undefined && `Distance ${distance.toFixed(3)}`,
    RELATIONS[relation],
  ];
  const view = [{ show: id }, {}];
  const similar = [opening({ photo: id, ...address }), { page: "explore" }];
  const link = element(
    "a",
    { title: about.filter(Boolean).join("\n") },
    element("img", { src: thumbnail, alt: name, draggable: "false" }),
  );
  const other = searches
    ? iconButton("enlarge", "View large", { class: "other", onclick: () => go(...view) })
    : iconButton("similar", "Find similar", { class: "other", onclick: () => go(...similar) });
  const locate = () => go({ ...address, ...locating(id) }, { page: "explore" });
  const remark = [
    state.address.flag && photo.label && plain(photo.label),
    same_picture && "Same picture",
    copies && `${copies + 1} copies`,
    offline && "offline",
  ]
    .filter(Boolean)
    .join(", ");
  const point = () => update({ pointed: id });
  return element(
    "li",
    {
      class: "card",
      "data-id": id,
      "data-relation": relation,
      onpointerenter: point,
      onfocusin: point,
      onpointerleave: () => update({ pointed: null }),
    },
    routed(link, ...(searches ? similar : view)),
    element("span", { class: "caption", "aria-hidden": "true" }, name),
    remark && element("span", { class: "remark" }, remark),
    element(
      "label",
      { class: "pick" },
      element("input", { type: "checkbox", "aria-label": `Select ${name}` }),
    ),
    other,
    tools?.(photo),
    iconButton("place", "Show on the map", { class: "locate", onclick: locate }),
  );
}

/** Only one card of a grid is a stop for Tab; arrow keys reach the others. */
export function showCardState(made, photo, isTabStop, { showState }) {
  made.querySelector("input").checked = state.selection.has(photo.id);
  if (made.firstChild.getAttribute("tabindex") !== (isTabStop ? "0" : "-1")) {
    for (const control of made.querySelectorAll("a, input, button"))
      control.tabIndex = isTabStop ? 0 : -1;
  }
  showState?.(made, photo);
}
