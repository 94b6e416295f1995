// The selection: an exact set of ids, kept in this browser for each library.

import { post } from "./api.js";
import { number } from "./format.js";
import { MOST_IDS } from "./lists.js";
import { complain, complainOnce } from "./notices.js";
import { live, memorize, recall, state, update, watch } from "./store.js";

const key = () => `selection:${state.status.library}`;

export function select(ids, isWanted) {
  const selection = new Set(state.selection);
  for (const id of ids) selection[isWanted ? "add" : "delete"](id);
  if (selection.size > MOST_IDS) {
    return complain(new Error(`a selection holds at most ${number(MOST_IDS)} photos`));
  }
  memorize("localStorage", key(), [...selection]);
  update({ selection });
}

export const selectAll = (list, isWanted) =>
  list.ids().then((ids) => select(ids, isWanted), complain);

export function followSelection() {
  const restore = () => update({ selection: new Set(recall("localStorage", key())) });
  watch(({ status }) => [status.library], restore);
  addEventListener("storage", (event) => event.key?.endsWith(key()) && restore()); // another tab
  live(({ status }) => [status.library], dropRemoved, complainOnce);
}

async function dropRemoved(signal) {
  const ids = [...state.selection];
  if (!ids.length) return;
  const known = new Set((await post("/api/selection/ids", { ids }, signal)).ids);
  if (known.size < ids.length)
    select(
      ids.filter((id) => !known.has(id)),
      false,
    );
}
