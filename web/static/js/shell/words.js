// Search by words: the offer, and how far downloading and describing have come.

import { get, send } from "../shared/api.js";
import { byId, onClick } from "../shared/dom.js";
import { bytes, number, sentence } from "../shared/format.js";
import { complainOnce, trying } from "../shared/notices.js";
import { latest, refresh, state, update, watch } from "../shared/store.js";

const BUSY_MILLISECONDS = 1000;
const IDLE_MILLISECONDS = 10_000;
// Results and names are fetched again when this many times as many photos can be found.
const GROWTH = 1.2;

export function mountWords() {
  let timer;
  let shown = null;
  const ask = latest(
    async (signal) => update({ words: await get("/api/words", {}, signal) }),
    complainOnce,
  );
  watch(({ status, outage }) => [status.revision, status.maps, outage], ask);
  watch(
    ({ words }) => [words],
    ({ words }) => {
      if (!words) return;
      draw(words);
      clearTimeout(timer);
      if (words.stage || words.final < words.photos)
        timer = setTimeout(ask, words.stage || words.is_on ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
      const before = (shown ??= words);
      const hasEnded = words.final === words.photos && before.final < before.photos;
      if (hasEnded || words.coarse > GROWTH * before.coarse) {
        shown = words;
        refresh();
      }
    },
  );
  onClick(
    "describing-switch",
    trying(async () => {
      const [method, path] = state.words.stage
        ? ["DELETE", "/api/models"]
        : ["POST", `/api/models/${state.fetching}`];
      update({ words: await send(method, path) });
    }),
  );
  onClick("describing-close", () => (byId("describing").hidden = true));
}

let drawn;

function draw({ stage, is_paused, error }) {
  const { name, done, total } = stage ?? {};
  const amount = name?.startsWith("Download") ? bytes : number;
  const doing = total ? `${name}: ${amount(done)} of ${amount(total)}` : name;
  // Once closed, it stays away until something else happens.
  const phase = stage ? "working" : (error ?? (is_paused ? "paused" : null));
  if (phase !== drawn) byId("describing").hidden = !phase;
  drawn = phase;
  byId("describing").classList.toggle("trouble", Boolean(error));
  byId("describing-text").textContent = doing ?? (error ? sentence(error) : "Paused.");
  byId("describing-progress").hidden = !total;
  byId("describing-progress").value = total ? done / total : 0;
  byId("describing-switch").textContent = stage ? "Pause" : error ? "Try again" : "Go on";
}
