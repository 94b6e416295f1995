// One query, answered by every extractor.

import { get } from "../shared/api.js";
import { button, byId, element, fill, say } from "../shared/dom.js";
import { askToBuild, extractorNamed, needsConsent } from "../shared/extractors.js";
import { fileName, sentence } from "../shared/format.js";
import { createGrid } from "../shared/grid.js";
import { listOf } from "../shared/lists.js";
import { preview } from "../shared/pictures.js";
import { search } from "../shared/query.js";
import { FILTERS, onMapOf, only, opening, routed, valuesOf } from "../shared/route.js";
import { live, state } from "../shared/store.js";

const MATCHES = 10;
const CHOICES = 45;
const ASKED = ["photo", "picture", ...FILTERS];

export function mount() {
  const lead = byId("compare-lead");
  const invitation = lead.textContent;
  const rows = new Map();
  const rowOf = (extractor) =>
    rows.get(extractor.name) ?? rows.set(extractor.name, createRow(extractor)).get(extractor.name);

  async function load(signal, isRefresh) {
    const { address, status, extractors } = state;
    const isAsked = Boolean(status.photos && (address.photo || address.picture));
    byId("answers").hidden = byId("another").hidden = byId("query").hidden = !isAsked;
    byId("choices").hidden = isAsked || !status.photos;
    if (!isAsked) {
      lead.textContent = status.photos
        ? invitation
        : "There is nothing to compare yet. Add a folder of photos first.";
      return status.photos && showChoices(signal);
    }
    const all = extractors.toSorted((a, b) => b.default - a.default);
    for (const extractor of all) if (!isRefresh) rowOf(extractor).reset(extractor);
    const shown = await (address.photo
      ? get(`/api/images/${Number(address.photo)}`, {}, signal)
      : preview(address.picture, signal));
    const name = fileName(shown.path);
    Object.assign(byId("query"), { src: shown.thumbnail, alt: name });
    lead.textContent = `What each one finds most like ${name}, the nearest first.`;
    // One at a time, and those that have a map first.
    const ready = all.filter((one) => one.available && !needsConsent(one));
    for (const extractor of ready.sort((a, b) => b.built - a.built)) {
      await rowOf(extractor).answer(extractor, only(address, ASKED), signal);
    }
  }

  live(
    ({ page, address, extractors, agreed }) =>
      page === "compare" && extractors && [agreed, ...valuesOf(address, ASKED)],
    load,
    (error) => {
      lead.textContent = sentence(error.message);
      byId("answers").hidden = byId("query").hidden = true;
    },
  );
  routed(byId("another"), opening({}));
}

async function showChoices(signal) {
  const cells = (await get("/api/map/cells", {}, signal)).cells.filter(({ typical }) => typical);
  const count = Math.min(CHOICES, cells.length);
  const spread = Array.from(
    { length: count },
    (_, place) => cells[Math.floor((place * cells.length) / count)],
  );
  const choice = ({ cell, typical, thumbnail }) => {
    const image = element("img", { src: thumbnail, alt: `The typical photo of cell ${cell}` });
    return element("li", {}, routed(element("a", {}, image), opening({ photo: typical })));
  };
  fill(byId("choices"), spread.map(choice));
}

function createRow({ name, summary, default: isDefault }) {
  const [note, frame] = [element("p", { class: "muted" }), element("div")];
  const build = button(`Build the ${name} map…`, () => askToBuild(extractorNamed(name)));
  const about = element(
    "div",
    {},
    element("h2", {}, name),
    element("p", { class: "muted" }, summary),
  );
  byId("answers").append(
    element(
      "div",
      { class: "answer", "data-extractor": name },
      about,
      element("div", {}, note, build, frame),
    ),
  );
  const cards = { searches: true, address: onMapOf(isDefault ? null : name) };
  const grid = createGrid(frame, {
    scroller: byId("compare-page"),
    label: `Matches by ${name}`,
    cards,
    sharesScroller: true,
  });

  return {
    reset(extractor) {
      grid.clear();
      build.hidden = !needsConsent(extractor);
      say(note, extractor.available ? build.hidden && "Waiting…" : "Not installed.");
    },
    async answer({ built }, query, signal) {
      if (!note.hidden) say(note, built ? "Searching…" : "Building its map…");
      try {
        const asked = { ...query, extractor: name };
        const matches = await search(asked, MATCHES, signal, { exact: true });
        await grid.show(
          listOf(
            [name, query],
            matches.map(({ relation, ...match }) => match),
          ),
          signal,
        );
        say(note, !matches.length && "There are no other photos.");
      } catch (error) {
        if (signal.aborted || error.isOutage) throw error;
        grid.clear();
        say(note, sentence(error.message));
      }
    },
  };
}
