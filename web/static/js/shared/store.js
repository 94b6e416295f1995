// The one store. Every view is drawn from it, and holds no fact that another view needs.

export const state = {
  /** The address: its page, and its query as an object of strings. */
  page: null,
  address: {},
  /** Whether the user came back to this address, so that lists take up their old place. */
  isReturn: true,
  /** The address at which each other page was left. */
  left: {},
  theme: "light",

  /** The last reply of `/api/status`, which says what work is running. */
  status: null,
  /** Rises when what was fetched may be out of date. */
  revision: 0,
  /** Why the server does not answer, if it does not. */
  outage: null,
  isLocked: false,
  extractors: null,
  /** Names of extractors whose map the user has agreed to build. */
  agreed: [],
  /** The last reply of `/api/words`, and the extractor whose model was last asked for. */
  words: undefined,
  fetching: "siglip",

  /** Ids, in the order in which they were selected. Replaced on each change. */
  selection: new Set(),
  uploads: [],
  /** The groups of duplicates under review, and the library's totals. */
  review: null,
  tallies: null,
  /** The list of photos that the viewer steps through. */
  list: null,
  /** The mosaic on show, whether its tiles in view have come, and the photos ringed on it. */
  mosaic: null,
  isMosaicDrawn: false,
  marks: [],
  /** A mosaic that is to take its place. */
  newerMosaic: null,
  /** The names of the map's areas, whether they are shown, and the cells that they lie over. */
  names: null,
  areNamesOn: true,
  cellsDrawn: null,
  /** Ids: of the photo whose place was last asked for, and of the card under the pointer. */
  located: null,
  pointed: null,
};

const watchers = [];

export function update(changes) {
  Object.assign(state, changes);
  for (const check of watchers) check();
}

/** Make every live view fetch again. */
export const refresh = () => update({ revision: state.revision + 1 });

const isSame = (a, b) => a.length === b?.length && a.every((one, at) => Object.is(one, b[at]));

/** Calls `draw(state)` now, and whenever one of the values that `select(state)` lists changes. */
export function watch(select, draw) {
  let seen;
  const check = () => {
    const values = select(state) || [];
    if (isSame(values, seen)) return;
    seen = values;
    draw(state);
  };
  watchers.push(check);
  check();
}

/** Resolves once `isSo(state)` holds. */
export const when = (isSo) =>
  new Promise((resolve) =>
    watch(
      (now) => [Boolean(isSo(now))],
      (now) => isSo(now) && resolve(),
    ),
  );

/**
 * A view of what the server knows. `load(signal, isRefresh)` runs when the selected values change,
 * which cancels the run before, and again when the library changes. It rests while `select` gives
 * no list. A refresh waits for the run under way, so that a long index cannot starve a slow view.
 */
export function live(select, load, failed) {
  let running = null;
  let loadedAt;

  async function run(isRefresh) {
    const mine = (running = new AbortController());
    loadedAt = state.revision;
    try {
      await load(mine.signal, isRefresh);
    } catch (error) {
      // What is on show stays during an outage. The notice says why, and its end is a refresh.
      if (!mine.signal.aborted && !(isRefresh && error.isOutage)) failed(error);
    }
    if (running !== mine) return;
    running = null;
    catchUp();
  }

  function catchUp() {
    if (!running && loadedAt !== state.revision && select(state)) run(true);
  }

  watch(select, () => {
    running?.abort();
    running = null;
    if (select(state)) run(false);
  });
  watch(({ revision }) => [revision], catchUp);
}

/** Wraps `task(signal, …)` so that each call cancels the one before. Other failures go to `failed`. */
export function latest(task, failed) {
  let controller;
  const run = async (...values) => {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    try {
      await task(signal, ...values);
    } catch (error) {
      if (!signal.aborted) failed(error);
    }
  };
  run.cancel = () => controller?.abort();
  return run;
}

/** A value in the browser's "localStorage" or "sessionStorage", which may be full or switched off. */
export function recall(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(`imgsom:${key}`));
  } catch {
    return null;
  }
}

/** Returns whether it was stored. */
export function memorize(storage, key, value) {
  try {
    window[storage].setItem(`imgsom:${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
