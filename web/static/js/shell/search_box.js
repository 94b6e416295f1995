// The ways to ask that sit in the top bar.

import { get } from "../shared/api.js";
import { byId, debounced, isField, onClick } from "../shared/dom.js";
import { agreeToModel } from "../shared/extractors.js";
import { bytes, duration } from "../shared/format.js";
import { confirm, trying } from "../shared/notices.js";
import { go, opening, routed } from "../shared/route.js";
import { memorize, recall, state, watch } from "../shared/store.js";

const hasWords = ({ words }) => Boolean(words?.is_on || words?.stage);
/** Words that steer a picture have a field of their own. */
const typedIn = ({ text, words, photo, picture }) => text ?? (photo || picture ? "" : (words ?? ""));

function offerWords({ download_size, seconds_to_coarse, seconds_to_final }) {
  const parts = [
    "Find photos by what they show, such as “dog on a beach”, in any language.",
    download_size > 0 &&
      `This downloads a model of ${bytes(download_size)} from Hugging Face, once. Your photos and words never leave this machine.`,
    `Your photos are described in the background. All can be found after about ${duration(seconds_to_coarse)}, and the work ends after about ${duration(seconds_to_final)}. You can search meanwhile, and pause at any time.`,
  ];
  return confirm("Search by words?", parts, download_size ? "Download and start" : "Start");
}

export function mountSearchBox() {
  const field = byId("text");
  let prefersNames = recall("localStorage", "names-first");
  const isByWords = () => hasWords(state) && !prefersNames;

  function search() {
    const text = field.value.trim();
    const before = state.address[isByWords() ? "words" : "text"] ?? "";
    const page = isByWords() || state.page === "explore" ? "explore" : "photos";
    // One step in the history for the whole word, not one for each letter.
    if (text !== before)
      go(opening(isByWords() ? { words: text } : { text }), { page, replace: Boolean(before) });
  }
  function drawMode() {
    byId("by-words").setAttribute("aria-pressed", isByWords());
    field.placeholder = isByWords() ? "What the photo shows" : "Name, folder or tag";
    field.ariaLabel = isByWords() ? "Search what photos show" : "Search names, folders and tags";
  }
  field.addEventListener("input", debounced(search, 250));
  field.form.addEventListener("submit", (event) => {
    event.preventDefault();
    search();
  });
  onClick(
    "by-words",
    trying(async () => {
      const wasByWords = isByWords();
      if (!hasWords(state)) {
        if (!(await offerWords(await get("/api/words")))) return;
        await agreeToModel("siglip");
      }
      memorize("localStorage", "names-first", (prefersNames = wasByWords));
      drawMode();
      field.focus();
      if (field.value.trim()) search();
    }),
  );
  watch(
    (now) => [typedIn(now.address), Boolean(now.address.text), hasWords(now)],
    ({ address }) => {
      const typed = typedIn(address);
      if (typed) prefersNames = Boolean(address.text);
      if (field.value.trim() !== typed) field.value = typed;
      drawMode();
    },
  );
  watch(
    ({ status }) => [!status?.photos],
    ({ status }) => (field.form.hidden = !status?.photos),
  );

  addEventListener("keydown", (event) => {
    if (event.key !== "/" || isField(event.target) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    field.focus();
    field.select();
  });
  for (const link of document.querySelectorAll("[data-ask]")) {
    routed(link, opening({ ask: link.dataset.ask }), { page: "explore" });
  }
}
