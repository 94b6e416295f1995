// Choosing up to five colours and their shares. In the address they read `d92b2b-60,2f6fde-40`.

import { byId, clamp, debounced, element, iconButton } from "../shared/dom.js";
import { go, without } from "../shared/route.js";
import { watch } from "../shared/store.js";
import { MARKS } from "./feedback.js";

const MOST_COLOURS = 5;
const PALETTE = {
  Red: "#d22b2b",
  Orange: "#ec8427",
  Yellow: "#f0d03c",
  Green: "#4c9a3f",
  Teal: "#26998f",
  "Sky blue": "#8fbfe8",
  Blue: "#2f6fde",
  Purple: "#7f4bb5",
  Pink: "#ea7fae",
  Brown: "#7a5231",
  Sand: "#d4bb90",
  White: "#ffffff",
  Grey: "#888888",
  Black: "#111111",
};

/** A button for each colour of the palette. */
export const swatches = (use) =>
  Object.entries(PALETTE).map(([name, colour]) =>
    element("button", {
      type: "button",
      class: "swatch",
      value: colour,
      title: name,
      "aria-label": name,
      style: { "background-color": colour },
      onclick: () => use(colour),
    }),
  );

export function mountColours() {
  let chosen = [];
  const written = () => chosen.map(({ colour, share }) => `${colour.slice(1)}-${share}`).join(",");

  function search(options) {
    if (byId("colours").hidden) return;
    go({ colours: written(), ...without(MARKS), k: null }, options);
  }
  const searchSoon = debounced(() => search({ replace: true }), 150);

  const total = () => chosen.reduce((sum, { share }) => sum + share, 0);

  /** The others keep their shares, and the new one gets what they leave, within reason. */
  function add(colour) {
    const share = chosen.length ? clamp(100 - total(), 20, 40) : 60;
    if (!chosen.some((one) => one.colour === colour)) chosen.push({ colour, share });
    draw();
    search();
  }

  function row(one, place) {
    const output = element("output", {}, `${one.share}%`);
    const input = (attributes, key, read) =>
      element("input", {
        ...attributes,
        value: one[key],
        oninput: ({ target }) => {
          one[key] = read(target.value);
          output.textContent = `${one.share}%`;
          drawBlend();
          searchSoon();
        },
      });
    const remove = () => {
      chosen.splice(place, 1);
      draw();
      search();
      byId("colour-swatches").firstElementChild.focus();
    };
    const name = `colour ${place + 1}`;
    return element(
      "li",
      {},
      input({ type: "color", "aria-label": `Colour ${place + 1}` }, "colour", String),
      input(
        { type: "range", min: 5, max: 100, step: 5, "aria-label": `Share of ${name}` },
        "share",
        Number,
      ),
      output,
      iconButton("close", `Remove ${name}`, { class: "quiet square", onclick: remove }),
    );
  }

  function drawBlend() {
    const band = ({ colour, share }) =>
      element("i", { style: { background: colour, width: `${share}%` } });
    byId("blend").replaceChildren(...chosen.map(band));
    byId("colour-hint").textContent =
      total() > 100
        ? `The shares add up to ${total()}%, so they count in proportion.`
        : "Pick up to five colours, and how much of the photo each should fill.";
  }

  function draw() {
    drawBlend();
    byId("colour-rows").replaceChildren(...chosen.map(row));
    for (const swatch of byId("colour-swatches").children) {
      swatch.disabled = chosen.length >= MOST_COLOURS;
    }
  }

  byId("colour-swatches").append(...swatches(add));
  draw();
  watch(
    ({ address }) => [address.colours],
    ({ address: { colours = "" } }) => {
      if (colours === written()) return;
      const parts = [...colours.matchAll(/([0-9a-f]{6})-(\d+)/gi)].slice(0, MOST_COLOURS);
      chosen = parts.map(([, hex, share]) => ({ colour: `#${hex}`, share: Number(share) }));
      draw();
    },
  );
}
