// Keys and buttons. They act in the order pressed, and none decides on a group that was not shown.

import { byId, isField, pause } from "../../shared/dom.js";
import { listOf } from "../../shared/lists.js";
import { complain, toast } from "../../shared/notices.js";
import { go } from "../../shared/route.js";
import { state, update } from "../../shared/store.js";
import { decide, keptIds, markKept, reopen, undo } from "./decisions.js";
import { current, moveTo, restart, showAllFiles } from "./queue.js";
import { stepOf } from "./terms.js";

// A key that follows a change this closely was meant for what was there before.
const NOTICING_MILLISECONDS = 700;
// A key that would wait longer for the pictures was pressed blind.
const PICTURES_MILLISECONDS = 1000;

const KEYS = {
  enter: "confirm",
  k: "dismiss",
  b: "best",
  r: "reopen",
  u: "undo",
  arrowleft: "previous",
  arrowright: "next",
  f: "flip",
  s: "spread",
  z: "zoom",
  "+": "closer",
  "=": "closer",
  "-": "farther",
  v: "view",
  "?": "help",
};
const DECIDING = ["confirm", "dismiss", "reopen", "toggle", "only", "best"];
const REPEATING = ["previous", "next", "closer", "farther", "pan"];
const PANS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** `stage` is what `mountGroup` returns. */
export function mountControls(stage) {
  const actions = actionsOn(stage);
  const waiting = [];

  async function work() {
    while (waiting.length) {
      const { name, value, time } = waiting[0];
      const isBlind = DECIDING.includes(name) && !(await wasShown(stage, time));
      if (isBlind && (current() || state.review.after))
        toast("That came too soon to count. Look at the group first.");
      const hasFailed = isBlind || (await run(actions[name], value)) === false;
      // What was typed after it counted on its success.
      waiting.splice(0, hasFailed ? waiting.length : 1);
    }
  }

  function press(name, value) {
    if (waiting.push({ name, value, time: performance.now() }) === 1) work();
  }

  addEventListener("keydown", (event) => {
    const [name, value] = isReviewing() ? commandOf(event) : [];
    if (!name) return;
    event.preventDefault();
    if (!event.repeat || REPEATING.includes(name)) press(name, value);
  });
  byId("review").addEventListener("click", (event) => {
    const { action, value } = event.target.closest("[data-action]")?.dataset ?? {};
    if (!action) return;
    press(action, value && Number(value));
    // Or the next Enter would press this button again.
    if (event.detail) byId("review").focus({ preventScroll: true });
  });
  // The second of a double click would undo the first, or land on what has taken its place.
  addEventListener(
    "click",
    (event) => {
      const control = event.target.closest("button");
      if (!stepOf(state) || event.detail < 2 || !control?.closest(".page, #confirm")) return;
      if (REPEATING.includes(control.dataset.action)) return;
      event.preventDefault();
      event.stopPropagation();
      if (control.closest("#review")) byId("review").focus({ preventScroll: true });
    },
    { capture: true },
  );
}

const isReviewing = () =>
  stepOf(state) === "groups" &&
  !state.address.show &&
  !document.querySelector(":modal, #filter-form:popover-open");

async function run(action, value) {
  try {
    return await action(value);
  } catch (error) {
    complain(error);
    return false;
  }
}

async function wasShown(stage, time) {
  if (!current()) return false;
  const { key } = current();
  const isPainted = await Promise.race([stage.painted(), pause(PICTURES_MILLISECONDS)]);
  const isSettled = time > state.review.changedAt + NOTICING_MILLISECONDS;
  return isPainted && isSettled && isReviewing() && current()?.key === key;
}

function commandOf({ key, code, target, ctrlKey, metaKey, altKey, shiftKey }) {
  const letter = key.toLowerCase();
  if (isField(target) || altKey) return [];
  if (ctrlKey || metaKey) return letter === "z" && !shiftKey ? ["undo"] : [];
  if (key === "Enter" && target.matches("a, button, summary")) return [];
  if (shiftKey && PANS[key]) return ["pan", PANS[key]];
  if (Object.hasOwn(KEYS, letter)) return [KEYS[letter]];
  if (/^[1-9]$/.test(key)) return ["toggle", key - 1];
  // The key's other sign, whatever the keyboard's layout makes that. The slash goes to the search box.
  return /^Digit[1-9]$/.test(code) && key !== "/" ? ["only", code.at(-1) - 1] : [];
}

function actionsOn(stage) {
  const withFile = (action) => (index) => {
    const id = current()?.files[index]?.photo.id;
    if (id) action(id);
  };
  /** The first press on a large group only shows the rest of its files. */
  const deciding = (status) => () =>
    current().files.length < current().count
      ? showAllFiles(current()).then(() => false)
      : decide(status);
  const view = withFile((id) => {
    const photos = current().files.map(({ photo }) => photo);
    update({ list: listOf(current().key, photos) });
    go({ show: id });
  });
  return {
    ...stage.actions,
    confirm: deciding("confirmed"),
    dismiss: deciding("dismissed"),
    reopen,
    undo,
    toggle: withFile((id) => {
      const others = keptIds().filter((one) => one !== id);
      markKept(keptIds().includes(id) ? others : [...others, id]);
    }),
    only: withFile((id) => markKept([id])),
    best: () => byId("group-best").hidden || markKept(current().keep.slice(0, 1)),
    previous: () => moveTo(state.review.at - 1),
    next: () => moveTo(state.review.at + 1),
    jump: moveTo,
    restart: () => restart(),
    view: (index = stage.front()) => view(index),
    help: () => byId("review-keys").showModal(),
  };
}
