// Marking, deciding and undoing. The screen moves on at once, and the server hears of it in order.

import { send } from "../../shared/api.js";
import { sentence } from "../../shared/format.js";
import { complain, toast } from "../../shared/notices.js";
import { memorize, recall, refresh, state, update } from "../../shared/store.js";
import { changes, current, isListed, moveTo, placeOf, replace, restart, revise } from "./queue.js";
import { scopeOf } from "./terms.js";

const MOST_REMEMBERED = 1000;
/** Of this tab, the latest last: the server's `action` once it is saved, and the group `before`. */
let history = [];
let sending = Promise.resolve();
const unsaved = [];

/** Resolves once the server has heard of every decision so far. */
export const saved = () => sending;

/** The ids that are shown as Keep. */
export const keptIds = ({ review } = state) => review.marked ?? current({ review }).keep;

export const givenUp = (group, keep) =>
  group.files.filter(({ photo, stays }) => !stays && !keep.includes(photo.id));

export const canUndo = () => history.length > 0 || state.review.marked !== null;

const historyKey = () => `decisions:${state.status.library}`;

export function mountDecisions() {
  history = (recall("sessionStorage", historyKey()) ?? []).map((action) => ({ action }));
  addEventListener("beforeunload", (event) => unsaved.length && event.preventDefault());
}

function noteHistory(tallies) {
  const actions = history.map(({ action }) => action).filter(Boolean);
  memorize("sessionStorage", historyKey(), actions.slice(-MOST_REMEMBERED));
  update({ tallies });
}

export function noteBulk({ action, tallies }) {
  history.push({ action });
  noteHistory(tallies);
  restart();
}

/** Mark these ids as Keep. That alone gives up no file, so a decided group opens again. */
export function markKept(ids) {
  const group = current();
  const listsOne = group.files.some(({ photo, spare }) => spare && ids.includes(photo.id));
  if (group.status !== "open" || (listsOne && group.decided)) record(group, { status: "open" });
  revise({ marked: ids });
}

/** Decide on the group on show and move on. Returns whether it could be done. */
export function decide(status) {
  const group = current();
  const keep = status === "dismissed" ? group.files.map(({ photo }) => photo.id) : keptIds();
  if (!keep.length) {
    toast("Mark at least one file as Keep.", { isError: true });
    return false;
  }
  const spare = givenUp(group, keep);
  const release = spare.filter(({ locked }) => locked).map(({ photo }) => photo.id);
  // A decision in bulk showed no companions, so confirming it here says more than it did.
  if (status !== group.status || spare.some(({ companions }) => companions.length))
    record(group, { status, keep, release });
  const { groups, at } = state.review;
  const next = groups.findIndex((one, index) => index > at && isListed(one));
  moveTo(next < 0 ? groups.length : next);
  return true;
}

export function reopen() {
  if (current().status !== "open") record(current(), { status: "open" });
}

function record(before, decision) {
  const { key, seen, files } = before;
  const entry = { before, isReopening: decision.status === "open" };
  const scope = scopeOf(state.address);
  history.push(entry);
  assume({ ...before, ...decision, reason: null, decided: null });
  inTurn(key, async () => {
    try {
      const reply = await send("PUT", `/api/duplicates/${key}`, scope, { ...decision, seen });
      entry.action = reply.action;
      noteHistory(reply.tallies);
      if (unsaved.lastIndexOf(key) === 0) replace(reply.group);
      const contents = new Set(files.map(({ photo }) => photo.content));
      const isRelated = (other) =>
        other.key !== key && other.files.some(({ photo }) => contents.has(photo.content));
      if (state.review.groups.some(isRelated)) refresh();
    } catch (error) {
      history = history.filter((one) => one !== entry);
      assume(before);
      const at = placeOf(key);
      if (at >= 0 && at <= state.review.at) revise({ at, marked: null });
      revise({ changedAt: performance.now() });
      toast(`That decision was not saved. ${sentence(error.message)}`, { isError: true });
      refresh();
    }
  });
}

export function undo() {
  const last = history.at(-1);
  if (state.review.marked && !(last?.isReopening && last.before.key === current().key))
    return revise({ marked: null });
  if (!last) return toast("There is nothing to undo.");
  history.pop();
  const at = last.before ? placeOf(last.before.key) : -1;
  if (at >= 0) assume(last.before, { at, marked: null });
  const done = inTurn(last.before?.key, async () => {
    if (!last.action) return; // it was never saved
    try {
      const [scope, body] = [scopeOf(state.address), { action: last.action }];
      const { key, tallies } = await send("POST", "/api/duplicates/undo", scope, body);
      noteHistory(tallies);
      if (at < 0) restart(last.before?.key ?? key);
      if (!last.before) toast("Undone.");
    } catch (error) {
      if (error.isOutage) history.push(last);
      complain(error);
    }
  }).then(refresh);
  // Where the screen cannot follow at once, further keys wait for it.
  return at < 0 ? done : undefined;
}

function assume(group, values) {
  const groups = state.review.groups.map((old) => (old.key === group.key ? group : old));
  revise({ groups, ...values });
}

function inTurn(key, request) {
  unsaved.push(key);
  changes.set(key, Infinity);
  sending = sending.then(request).finally(() => {
    unsaved.shift();
    if (!unsaved.includes(key)) changes.set(key, performance.now());
  });
  return sending;
}
