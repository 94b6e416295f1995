// The one grid of photos. It holds only the cards in view, whatever the length of its list.

import { card, showCardState } from "./card.js";
import { ARROWS, clamp, debounced, element } from "./dom.js";
import { complain, complainOnce } from "./notices.js";
import { go } from "./route.js";
import { createScrolling } from "./scrolling.js";
import { select, selectAll } from "./selection.js";
import { memorize, recall, state, update, watch } from "./store.js";

const MOST_PLACES = 50;
// Enough for a large screen, before the grid knows its size.
const CARDS_AHEAD = 100;
const TOP = { index: 0, offset: -Infinity };

/** Where each of the last lists was left, for Back and for a reload. */
const places = () => new Map(recall("sessionStorage", "places"));

function notePlace(key, place) {
  const all = places();
  all.delete(key);
  if (place) all.set(key, place);
  memorize("sessionStorage", "places", [...all].slice(-MOST_PLACES));
}

/**
 * Fills `frame`, which lies in `scroller`. `cards` are the options of `card`, and `onView(photo)`
 * hears of the first in view. A grid that `sharesScroller` with others leaves the scrolling alone.
 */
export function createGrid(frame, { scroller, label, cards = {}, onView, sharesScroller = false }) {
  const shelf = element("ul", { class: "cards", "aria-label": label });
  const scrolling = createScrolling(scroller, frame, draw);
  let list = null;
  let drawn = new Map();
  let [columns, pitch] = [1, 1];
  let place = TOP;
  let cursor = 0; // the card that keys act on
  let anchor = null; // where a range starts
  let isLoading = false;

  const isVisible = () => list !== null && frame.offsetParent !== null;
  const rowOf = (index) => Math.floor(index / columns);
  const cardAt = (index) => shelf.querySelector(`[aria-posinset="${index + 1}"]`);
  const indexOf = (target) =>
    (target.closest(".card")?.getAttribute("aria-posinset") ?? cursor + 1) - 1;
  const keepPlace = () =>
    list && !sharesScroller && notePlace(list.key, place.offset > -Infinity && place);
  const keepPlaceSoon = debounced(keepPlace, 200);

  /** The style sheet decides how many square cards make a row. */
  function layOut() {
    if (!isVisible()) return;
    const style = getComputedStyle(shelf);
    const tracks = style.gridTemplateColumns.split(" ");
    columns = tracks.length;
    pitch = Math.round(parseFloat(tracks[0]) + parseFloat(style.rowGap));
    shelf.style.gridAutoRows = `${pitch - parseFloat(style.rowGap)}px`;
    scrolling.setHeight(Math.ceil(list.total / columns) * pitch);
    if (!sharesScroller)
      scrolling.scrollTo(Math.max(rowOf(place.index) * pitch + place.offset, -1e5));
    draw();
  }

  function draw() {
    if (!isVisible()) return;
    const top = scrolling.top();
    const within = (row) => clamp(row * columns, 0, list.total);
    const first = Math.min(
      within(Math.floor(top / pitch)),
      rowOf(Math.max(0, list.total - 1)) * columns,
    );
    const from = Math.max(0, first - columns);
    const to = within(Math.ceil((top + scroller.clientHeight) / pitch) + 1);
    place = scroller.scrollTop ? { index: first, offset: top - rowOf(first) * pitch } : TOP;
    shelf.style.top = `${rowOf(from) * pitch - scrolling.shift()}px`;
    drawCards(from, to);
    if (to > from && [from, to - 1].some((index) => list.at(index) === undefined)) load(from, to);
    onView?.(list.at(first));
    keepPlaceSoon();
  }

  /** A card that stays is not touched, so it keeps its picture and the focus. */
  function drawCards(from, to) {
    const hadFocus = frame.contains(document.activeElement);
    const tabStop = cursor >= from && cursor < to ? cursor : clamp(place.index, from, to - 1);
    const wanted = new Map();
    for (let index = from; index < to; index++) {
      const photo = list.at(index);
      const key = photo ? JSON.stringify(photo) : index;
      const made = drawn.get(key) ?? card(photo, cards);
      made.setAttribute("aria-posinset", index + 1);
      made.setAttribute("aria-setsize", list.total);
      if (photo) showCardState(made, photo, index === tabStop, cards);
      wanted.set(key, made);
    }
    for (const [key, old] of drawn) {
      if (wanted.has(key)) continue;
      old.querySelector("img")?.removeAttribute("src"); // which also ends its download
      old.remove();
    }
    let next = shelf.firstChild;
    for (const made of wanted.values()) {
      if (made === next) next = next.nextSibling;
      else shelf.insertBefore(made, next);
    }
    drawn = wanted;
    if (hadFocus && [frame, document.body].includes(document.activeElement)) focusCursor();
  }

  /** One request at a time, so that dragging the scroll bar does not pile them up. */
  async function load(from, to) {
    if (isLoading) return;
    isLoading = true;
    try {
      await list.load(from, to).finally(() => (isLoading = false));
      draw();
    } catch (error) {
      complainOnce(error);
    }
  }

  const focusCursor = () =>
    (cardAt(cursor)?.querySelector("a") ?? frame).focus({ preventScroll: true });

  function moveCursor(index) {
    cursor = clamp(index, 0, list.total - 1);
    const covered = parseFloat(getComputedStyle(scroller).scrollPaddingTop) || 0;
    const top = rowOf(cursor) * pitch;
    scrolling.scrollTo(clamp(scrolling.top(), top + pitch - scroller.clientHeight, top - covered));
    draw();
  }

  function toggle(index) {
    const photo = list.at(index);
    if (photo) select([photo.id], !state.selection.has(photo.id));
    anchor = index;
  }

  /** The cards from the anchor to the cursor. Without an anchor, the range starts at `from`. */
  function selectRange(from, isWanted) {
    anchor ??= from;
    const range = list.ids(Math.min(anchor, cursor), Math.max(anchor, cursor) + 1);
    range.then((ids) => select(ids, isWanted), complain);
  }

  function onClick(event) {
    if (!event.target.closest(".card > a, .card button, .card input")) return;
    const isBox = event.target.matches("input");
    cursor = indexOf(event.target);
    update({ list });
    // A range that starts with an unticked photo is unticked.
    const start = anchor !== null && list.at(anchor);
    if (event.shiftKey) selectRange(cursor, !start || state.selection.has(start.id));
    else if (isBox || event.ctrlKey || event.metaKey) toggle(cursor);
    else return;
    if (!isBox) event.preventDefault();
    event.stopPropagation();
  }

  function onKey(event) {
    const { key, shiftKey } = event;
    const hasCommand = event.ctrlKey || event.metaKey;
    if (event.altKey || !list?.total) return;
    const from = indexOf(event.target);
    const screen = columns * Math.max(1, Math.floor(scroller.clientHeight / pitch) - 1);
    const [across, down] = ARROWS[key] ?? [];
    const steps = { Home: -Infinity, End: Infinity, PageUp: -screen, PageDown: screen };
    const step = steps[key] ?? across + down * columns;
    if (!Number.isNaN(step)) {
      const isPastTheEdge = down && (from + step < 0 || rowOf(from + step) > rowOf(list.total - 1));
      moveCursor(isPastTheEdge ? from : from + step);
      focusCursor();
      if (shiftKey) selectRange(from, true);
      else anchor = null;
    } else if (key === " " && !event.target.matches("button, input")) toggle(from);
    else if (key.toLowerCase() === "a" && hasCommand) selectAll(list, true);
    else if (key.toLowerCase() === "v" && !hasCommand && list.at(from)) {
      update({ list });
      go({ show: list.at(from).id });
    } else return;
    event.preventDefault();
  }

  frame.classList.add("grid");
  frame.tabIndex = -1;
  frame.append(shelf);
  frame.addEventListener("click", onClick, { capture: true });
  frame.addEventListener("keydown", onKey);
  frame.addEventListener("focusin", ({ target }) => (cursor = indexOf(target)));
  let size;
  const resized = new ResizeObserver(() => {
    const before = size;
    size = `${frame.clientWidth} ${scroller.clientHeight}`;
    if (size !== before) requestAnimationFrame(layOut);
  });
  for (const observed of [frame, scroller]) resized.observe(observed);
  addEventListener("pagehide", keepPlace);
  watch(({ selection, address }) => [selection, address.plus, address.minus], draw);

  // The grid follows the viewer, and takes the focus back from it.
  let isViewed = false;
  watch(
    ({ address }) => [address.show],
    ({ address }) => {
      const index = list && state.list === list ? list.indexOf(Number(address.show)) : -1;
      if (index >= 0 && isVisible()) moveCursor(index);
      else if (isViewed && !address.show && isVisible()) queueMicrotask(focusCursor);
      isViewed = index >= 0;
    },
  );

  return {
    /** Resolves once the cards in view are there. A later state of the same list keeps its place. */
    async show(next, signal) {
      const isSame = next.key === list?.key;
      const isResumed = !isSame && state.isReturn;
      const start = () => (isSame ? place : (isResumed && places().get(next.key)) || TOP);
      const index = Math.min(start().index, Math.max(0, next.total - 1));
      await next.load(index - columns, index + Math.max(CARDS_AHEAD, drawn.size), signal);
      const grown = isSame ? next.total - list.total : 0;
      if (index && grown) await next.load(index + grown, index + grown + drawn.size, signal);
      signal.throwIfAborted();
      if (!isSame) keepPlace();
      // When photos come or go, the same ones stay in view, under the cursor and as the anchor.
      const moved = (at, otherwise) => {
        const now = isSame && at !== null ? next.indexOf(list.at(at)?.id ?? NaN) : -1;
        return now >= 0 ? now : otherwise;
      };
      place = { ...start(), index: start().index && moved(place.index, start().index) };
      [cursor, anchor] = [moved(cursor, isSame ? cursor : place.index), moved(anchor, null)];
      const isFollowed = !sharesScroller || (list !== null && state.list === list);
      list = next;
      for (const image of shelf.querySelectorAll("img")) {
        if (image.complete && !image.naturalWidth) image.src = image.getAttribute("src"); // after an outage
      }
      layOut();
      if (isFollowed) update({ list });
    },

    clear() {
      keepPlace();
      if (list && state.list === list) update({ list: null });
      [list, drawn] = [null, new Map()];
      shelf.replaceChildren();
      scrolling.setHeight(0);
    },
  };
}
