// A photo in a list: it opens on a click, and can be selected or found on the map.

import { element, iconButton } from "./dom.js";
import { fileName, plain } from "./format.js";
import { light, locate } from "./marks.js";
import { isPicked, pick } from "./picked.js";
import { opening, routed } from "./route.js";

export function card(photo, ...tools) {
  const { id, path, thumbnail, copies, offline, distance } = photo;
  const name = fileName(path);
  const title = plain(path) + (distance === undefined ? "" : `\nDistance ${distance.toFixed(3)}`);
  const link = element(
    "a",
    { title },
    element("img", { loading: "lazy", src: thumbnail, alt: name }),
  );
  const box = element("input", {
    type: "checkbox",
    value: id,
    checked: isPicked(id),
    "aria-label": `Select ${name}`,
    onchange: () => pick([id], box.checked),
  });
  const tag = [copies && `${copies + 1} copies`, offline && "offline"].filter(Boolean).join(", ");
  return element(
    "li",
    {
      class: "card",
      "data-id": id,
      onpointerenter: () => light(id),
      onpointerleave: () => light(null),
      onfocusin: () => light(id),
    },
    routed(link, opening({ photo: id })),
    tag && element("span", { class: "tag" }, tag),
    element("label", { class: "pick" }, box),
    element(
      "div",
      { class: "tools" },
      tools,
      iconButton("place", "Show on the map", { class: "locate", onclick: () => locate(id) }),
    ),
  );
}
