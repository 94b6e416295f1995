// One query, answered by every extractor.

import "./shell.js";
import { get, latest, url } from "./api.js";
import { byId, element } from "./dom.js";
import { askToBuild, extractors, needsConsent } from "./extractors.js";
import { fileName, plain, sentence } from "./format.js";
import { preview } from "./pictures.js";
import { search } from "./query.js";
import { onRoute, opening, routed, state } from "./route.js";
import { onStatus } from "./status.js";

const MATCHES = 10;
const CHOICES = 45;
const invitation = byId("lead").textContent;
let hasPhotos = null;

const note = (text, kind = "muted") => element("p", { class: kind }, text);

const render = latest(
  async (signal) => {
    const { photo, picture } = state();
    byId("rows").replaceChildren();
    byId("choices").replaceChildren();
    byId("query").hidden = true;
    byId("another").hidden = !photo && !picture;
    byId("lead").textContent = hasPhotos
      ? invitation
      : "There is nothing to compare yet. Add a folder of photos first.";
    if (!hasPhotos) return;
    if (!photo && !picture) return showChoices(signal);
    const shown = photo
      ? await get(`/api/images/${Number(photo)}`, {}, signal)
      : await preview(picture, signal);
    const name = fileName(shown.path ?? shown.name);
    Object.assign(byId("query"), { src: shown.thumbnail ?? shown.url, alt: name, hidden: false });
    byId("lead").textContent = `What each one finds most like ${name}, the nearest first.`;
    await showRows({ photo, picture }, signal);
  },
  (error) => (byId("lead").textContent = sentence(error.message)),
);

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
  byId("choices").replaceChildren(...spread.map(choice));
}

async function showRows(query, signal) {
  const all = (await extractors({ fresh: true })).toSorted((a, b) => b.default - a.default);
  signal.throwIfAborted();
  const rows = all.map((extractor) => ({
    extractor,
    answer: element("div", {}, note("Waiting…")),
  }));
  for (const { extractor, answer } of rows) {
    const { name, summary } = extractor;
    const about = element("div", {}, element("h2", {}, name), note(summary));
    byId("rows").append(
      element("section", { class: "answer", "data-extractor": name }, about, answer),
    );
    if (!extractor.available) answer.replaceChildren(note("Not installed."));
    if (!needsConsent(extractor)) continue;
    const onclick = async () =>
      (await askToBuild(extractor)) && fill(answer, extractor, query, signal);
    answer.replaceChildren(
      element("button", { type: "button", onclick }, `Build the ${name} map…`),
    );
  }
  // One at a time, and those that have a map first.
  const ready = rows.filter(({ extractor }) => extractor.available && !needsConsent(extractor));
  for (const { extractor, answer } of ready.sort((a, b) => b.extractor.built - a.extractor.built)) {
    if (!signal.aborted) await fill(answer, extractor, query, signal);
  }
}

async function fill(answer, { name, built, default: isDefault }, query, signal) {
  answer.replaceChildren(note(built ? "Searching…" : "Building its map…"));
  const match = ({ id, path, thumbnail }) => {
    const href = url("/", { photo: id, extractor: isDefault ? null : name });
    const image = element("img", { src: thumbnail, alt: fileName(path) });
    return element("li", { "data-id": id }, element("a", { href, title: plain(path) }, image));
  };
  try {
    const matches = await search({ ...query, extractor: name }, MATCHES, signal);
    const strip = element("ol", { class: "strip" }, matches.map(match));
    answer.replaceChildren(matches.length ? strip : note("There are no other photos."));
  } catch (error) {
    answer.replaceChildren(note(sentence(error.message), "error"));
  }
}

routed(byId("another"), opening({}));
onRoute(() => hasPhotos !== null && render());
onStatus(({ photos }) => {
  if (hasPhotos === photos > 0) return;
  hasPhotos = photos > 0;
  render();
});
