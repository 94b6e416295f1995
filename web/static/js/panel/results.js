// The panel's photos: a query's matches in rank order, or those of a cell, an area or a word.

import { RELATIONS } from "../shared/card.js";
import { byId, clamp, element, fill, onClick, say } from "../shared/dom.js";
import { isMapOpen } from "../shared/extractors.js";
import { counted, number, sentence } from "../shared/format.js";
import { createGrid } from "../shared/grid.js";
import { listTools } from "../shared/hand_over.js";
import { NO_NAME, browsed, browsing, isNarrowed, listOf } from "../shared/lists.js";
import { complainOnce } from "../shared/notices.js";
import { QUERY, isQuery, search } from "../shared/query.js";
import { go, valuesOf } from "../shared/route.js";
import { poll } from "../shared/status.js";
import { latest, live, state, update, watch } from "../shared/store.js";
import { feedbackOnCards } from "./feedback.js";
import { kindOf } from "./kinds.js";

const FIRST_K = 24;
const WIDE_K = 96;
const MOST_K = 768;
const SLOW_MILLISECONDS = 400;
const NOTHING_FITS = "Nothing seems to fit these words. These are the nearest guesses.";

const kOf = ({ k, wide }) =>
  clamp(Math.max(Math.round(k) || FIRST_K, wide ? WIDE_K : 1), 1, MOST_K);

/** Whether some photos were compared only by a rough description. */
const isRough = ({ described }) => described?.final < described?.coarse;

function asked(now) {
  const { address } = now;
  const kind = isMapOpen(now) && kindOf(address);
  if (kind === "list") return browsing(now);
  return kind && [kind, kOf(address), ...valuesOf(address, QUERY)];
}

export function mountResults() {
  const frame = byId("results");
  const cards = { searches: true, ...feedbackOnCards() };
  const grid = createGrid(frame, { scroller: byId("panel-body"), label: "Photos", cards });
  let list = null;

  function clear(note = "", isError = false) {
    refine.cancel();
    list = null;
    grid.clear();
    describe({ note, isError });
    if (state.marks.length) update({ marks: [] });
  }

  async function load(signal, isRefresh) {
    const { address } = state;
    const isList = kindOf(address) === "list";
    refine.cancel();
    if (!isList && !isQuery(address)) return clear();
    // Until the answer is there, the cards on show are another question's and cannot be used.
    frame.setAttribute("aria-busy", !isRefresh);
    byId("results-tools").inert = !isRefresh;
    const slow = setTimeout(() => {
      if (!isRefresh && !signal.aborted)
        byId(list ? "results-count" : "results-note").textContent = "Searching…";
      poll(); // for the progress of whatever has to be built first
    }, SLOW_MILLISECONDS);
    const answer = isList ? browsed(signal) : search(address, kOf(address), signal);
    const found = await answer.finally(() => clearTimeout(slow));
    await show(found, address, signal);
    if (isRough(found) && !signal.aborted) refine(address);
  }

  // Apart from `load`, since it may take minutes, for which no refresh should wait.
  const refine = latest(async (signal, address) => {
    setTimeout(poll, SLOW_MILLISECONDS);
    await show(await search(address, kOf(address), signal, { thorough: true }), address, signal);
  }, complainOnce);

  async function show(found, address, signal) {
    const isList = kindOf(address) === "list";
    const next = isList ? found : listOf(valuesOf(address, QUERY), found);
    await grid.show(next, signal);
    list = next;
    frame.classList.toggle("captioned", Boolean(address.text));
    describe(isList ? aboutList(list, address) : aboutMatches(found, address));
    // Words and filters light up their photos already, and an area has its outline.
    const isRinged = (address.cell || address.ask === "selection") && list.total <= MOST_K;
    const marks = isList ? (isRinged ? await list.ids() : []).map((id) => ({ id })) : found;
    if (JSON.stringify(marks) !== JSON.stringify(state.marks)) update({ marks });
  }

  watch(
    (now) => [Boolean(asked(now))],
    (now) => asked(now) || clear(),
  );
  live(asked, load, (error) => clear(sentence(error.message), true));
  byId("results-tools").append(...listTools(() => list));
  onClick("more-results", () => go({ k: 2 * kOf(state.address) }, { replace: true }));
}

function aboutList({ total, beyond }, address) {
  const none = isNarrowed(address) ? "No photo passes these filters." : "There are no photos here.";
  if (address.ask === "selection")
    return total ? { count: counted(total, "photo") } : { note: "Nothing is selected." };
  if (!total) return { note: address.text ? NO_NAME : none };
  const count = counted(total + (beyond ?? 0), "photo");
  return { count, note: beyond && `These are the first ${number(total)}.` };
}

function aboutMatches(matches, address) {
  const isLimited = isNarrowed(address) || address.rings;
  if (address.words && state.words?.is_on === false)
    return { note: "No photo is described yet, so words find nothing." };
  const { photos, coarse, final } = matches.described ?? {};
  const note = [
    address.words && matches.every(({ is_guess }) => is_guess) && NOTHING_FITS,
    coarse < photos && `This covers the ${number(coarse)} of ${number(photos)} photos described so far.`,
    !address.words &&
      isRough(matches) &&
      `These are the best of the ${number(final)} likeliest photos. The rest are being read.`,
  ]
    .filter(Boolean)
    .join(" ");
  if (!matches.length)
    return { note: isLimited ? "No photo passes these filters." : "There are no other photos." };
  const hasMore = matches.length === kOf(address) && kOf(address) < MOST_K;
  return { count: `Nearest ${number(matches.length)}`, note, matches, hasMore };
}

function describe({ count, note, isError = false, matches = [], hasMore = false }) {
  const key = ([relation, label]) => {
    const { length } = matches.filter((match) => match.relation === relation);
    return length > 0 && element("li", { "data-relation": relation }, `${label} ${length}`);
  };
  say(byId("results-count"), count);
  byId("results-note").textContent = note || "";
  byId("results-note").classList.toggle("error", isError);
  fill(byId("results-key"), Object.entries(RELATIONS).map(key));
  byId("results-bar").hidden = !count;
  byId("results-tools").inert = false;
  byId("more-results").hidden = !hasMore;
  byId("results").setAttribute("aria-busy", false);
}
