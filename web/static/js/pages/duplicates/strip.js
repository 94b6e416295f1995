// The groups around the one on show, each with what was decided.

import { byId, element, fill } from "../../shared/dom.js";
import { bytes, counted } from "../../shared/format.js";
import { watch } from "../../shared/store.js";
import { nameOf } from "./facts.js";
import { picturedBy } from "./pictures.js";
import { STATUSES, stepOf } from "./terms.js";

const BEHIND = 20;
const AHEAD = 40;

export function mountStrip() {
  const strip = byId("review-strip");
  let items = new Map();

  function draw({ groups, at }) {
    const start = Math.max(0, at - BEHIND);
    const near = groups.slice(start, at + AHEAD);
    // Items are kept, so that their pictures do not blink and the focus stays.
    items = new Map(near.map((group) => [group.key, items.get(group.key) ?? item(group)]));
    const wanted = [...items.values()];
    for (const old of [...strip.children]) if (!wanted.includes(old)) old.remove();
    near.forEach((group, index) => {
      const [button, { kind, status, count, gain }] = [wanted[index].firstChild, group];
      if (strip.children[index] !== wanted[index])
        strip.insertBefore(wanted[index], strip.children[index] ?? null);
      Object.assign(button.dataset, { value: start + index, status });
      button.ariaCurrent = start + index === at;
      const extent =
        kind === "series" ? counted(count, "shot") : `${counted(count, "file")} · ${bytes(gain)}`;
      const about = status === "open" ? extent : STATUSES[status];
      fill(
        button.lastChild,
        element("span", {}, nameOf(group.files[0])),
        element("span", { class: "muted" }, about),
      );
    });
    strip.parentElement.hidden = !near.length;
  }

  watch(
    (now) => stepOf(now) === "groups" && [now.review.groups, now.review.at],
    (now) => stepOf(now) === "groups" && draw(now.review),
  );
  watch(
    (now) => [stepOf(now), now.review.at, now.review.isLoaded],
    () => strip.querySelector("[aria-current=true]")?.scrollIntoView({ block: "center" }),
  );
}

/** No stop for Tab, since the arrow keys go from group to group. */
function item(group) {
  const { thumbnail } = picturedBy(group, group.files[0]);
  return element(
    "li",
    {},
    element(
      "button",
      { type: "button", class: "quiet", tabindex: -1, "data-action": "jump" },
      element("img", { loading: "lazy", src: thumbnail, alt: "" }),
      element("span"),
    ),
  );
}
