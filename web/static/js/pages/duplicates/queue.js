// The groups under review: a stretch of the server's list, fetched ahead of the user's place.
//
// A group that is decided here stays where it is, although the server no longer lists it, so that
// nothing jumps and the user can step back to it.

import { get } from "../../shared/api.js";
import { debounced } from "../../shared/dom.js";
import { sentence } from "../../shared/format.js";
import { toast } from "../../shared/notices.js";
import { go } from "../../shared/route.js";
import { live, refresh, state, update, watch } from "../../shared/store.js";
import { queryOf, scopeOf, stepOf } from "./terms.js";

const AHEAD = 80;
const BEHIND = 20;
// The server reads the originals of each series that it sends for the first time.
const NEW_SERIES = 6;
const FILES_AT_ONCE = 500;

/** What `state.review` holds. */
const EMPTY = {
  groups: [],
  /** The index of the group on show; past the last, there is none. */
  at: 0,
  /** How many groups of the list lie before and after these. */
  before: 0,
  after: 0,
  /** The ids that the user has marked Keep in that group and not yet confirmed, or null. */
  marked: null,
  /** When the group on show last changed in a way that the user could not foresee. */
  changedAt: -Infinity,
  isLoaded: false,
  error: null,
};

/** By key, when the user's change of a group was saved; Infinity until then. Older replies lack it. */
export const changes = new Map();
let fetched = { keys: new Set() };
let startKey = null;

export const current = ({ review } = state) => review?.groups[review.at];

export const revise = (values) => update({ review: { ...state.review, ...values } });

export const placeOf = (key) => state.review.groups.findIndex((group) => group.key === key);

export const isListed = ({ status }) => (queryOf(state.address).status ?? status) === status;

export function moveTo(at) {
  const { groups, before, after } = state.review;
  if (at < 0 || at > groups.length) return;
  revise({ at, marked: null });
  const isRunningOut = (after && groups.length - at < AHEAD / 2) || (before && at < BEHIND / 2);
  if (isRunningOut || (current() && !fetched.keys.has(current().key))) refresh();
}

/** Put a newer state of a group in its place. */
export function replace(group) {
  adopt(state.review.groups.map((old) => (old.key === group.key ? following(old, group) : old)));
}

/** Fetch the list anew, from the group with that key or else from its start. */
export function restart(key = null) {
  startKey = key;
  changes.clear();
  update({ review: EMPTY });
  refresh();
}

export async function showAllFiles(group) {
  const [files, scope] = [[], scopeOf(state.address)];
  while (files.length < group.count) {
    const parameters = { ...scope, offset: files.length, limit: FILES_AT_ONCE };
    files.push(...(await get(`/api/duplicates/${group.key}`, parameters)).files);
  }
  replace({ ...group, files });
  revise({ changedAt: performance.now() });
}

export function mountQueue() {
  startKey = state.address.group;
  update({ review: EMPTY });
  live(
    (now) => stepOf(now) === "groups" && [JSON.stringify(queryOf(now.address))],
    load,
    (error) => revise({ error: sentence(error.message) }),
  );
  watch(
    (now) => [stepOf(now)],
    () => revise({ marked: null }),
  );
  // Browsers refuse to change the address many times a second.
  const notePlace = debounced(() => {
    if (stepOf(state) === "groups" && state.review.isLoaded)
      go({ group: current()?.key }, { replace: true });
  }, 200);
  watch((now) => [current(now)?.key, now.address.group, stepOf(now)], notePlace);
}

async function load(signal) {
  const query = queryOf(state.address);
  if (fetched.query !== JSON.stringify(query)) {
    if (fetched.query) startKey = null;
    fetched = { query: JSON.stringify(query), keys: new Set() };
    update({ review: EMPTY });
  }
  const { groups, at, before, isLoaded } = state.review;
  if (!isLoaded && state.status.busy) return; // or each batch of photos would start a search
  const [asked, { revision }] = [performance.now(), state.status];
  // A decision can move a group in the list, so an untouched one marks the place.
  const anchor = groups.slice(at).find(({ key }) => !changes.has(key)) ?? groups.at(-1);
  const offset = before + groups.slice(0, groups.indexOf(anchor)).filter(isListed).length;
  const page = (range) => get("/api/duplicates", { ...query, ...range }, signal);
  const known = anchor ? groups.length - groups.indexOf(anchor) : 0;
  const ahead = query.kind === "series" ? Math.min(AHEAD, known + NEW_SERIES) : AHEAD;
  const found = await page({ at: anchor?.key ?? startKey, offset, limit: ahead });
  const start = Math.max(0, Math.min(found.offset, found.total) - BEHIND);
  const limit = Math.min(found.offset, found.total) - start;
  const earlier = limit ? (await page({ offset: start, limit })).groups : [];
  const listed = [...earlier, ...found.groups];
  const shown = current();
  const unlisted = shown && !listed.some(({ key }) => key === shown.key) && shown.key;
  const alone =
    unlisted && (await get(`/api/duplicates/${unlisted}`, scopeOf(query), signal).catch(ifGone));
  if (isLoaded && !state.review.isLoaded) return; // it was restarted meanwhile

  const isNewer = (key) => changes.get(key) > asked;
  const fresh = new Map([...listed, ...(alone ? [alone] : [])].map((one) => [one.key, one]));
  const isSameLibrary = revision === fetched.revision;
  const firstFresh = state.review.groups.findIndex(({ key }) => fresh.has(key));
  const stays = ({ key }, index) =>
    fresh.has(key) ||
    isNewer(key) ||
    (key !== unlisted && isSameLibrary && (changes.has(key) || (start && index < firstFresh)));
  const kept = state.review.groups
    .filter(stays)
    .map((old) =>
      fresh.has(old.key) && !isNewer(old.key) ? following(old, fresh.get(old.key)) : old,
    );
  const merged = interleaved(kept, listed);
  const first = merged.findIndex(({ key }) => key === listed[0]?.key);
  fetched = { ...fetched, revision, keys: new Set(fresh.keys()) };
  if (![...changes.keys()].some(isNewer)) update({ tallies: found.tallies });
  adopt(merged, isLoaded ? found.groups : [...found.groups, ...earlier], {
    before: Math.max(0, start - merged.slice(0, Math.max(first, 0)).filter(isListed).length),
    after: Math.max(0, found.total - found.offset - found.groups.length),
    isLoaded: true,
    error: null,
  });
  if (ahead < AHEAD / 2 && state.review.after) refresh();
}

function ifGone(error) {
  if (error.status !== 404) throw error;
}

/** `known`, with each group of `listed` that it lacks after the one that it follows there. */
function interleaved(known, listed) {
  const keys = new Set(known.map(({ key }) => key));
  const followers = new Map();
  let run = [];
  const leading = run;
  for (const group of listed) {
    if (keys.has(group.key)) followers.set(group.key, (run = []));
    else run.push(group);
  }
  const [first] = followers.keys();
  const merged = known.flatMap((group) => [
    ...(group.key === first ? leading : []),
    group,
    ...(followers.get(group.key) ?? []),
  ]);
  return first ? merged : [...merged, ...leading];
}

/** The server puts kept files first. Here each keeps its place, and so its number key. */
function following(old, group) {
  if (old.seen !== group.seen) return group;
  const byId = new Map([...old.files, ...group.files].map((file) => [file.photo.id, file]));
  return { ...group, files: [...byId.values()] };
}

const meaningOf = (group) => group && [group.key, group.seen, group.keep.toSorted()].join();

/** Stay on the group on show. If that is gone, go to its heir, or else to the first `candidate`. */
function adopt(groups, candidates = [], values = {}) {
  const { review } = state;
  const shown = current();
  const ids = new Set(shown?.files.map(({ photo }) => photo.id));
  const isHeir = ({ kind, files }) =>
    kind === shown?.kind && files.some(({ photo }) => ids.has(photo.id));
  const isDue = ({ key }) => shown || placeOf(key) < 0;
  const { key } =
    groups.find(({ key }) => key === shown?.key) ??
    groups.find(isHeir) ??
    candidates.find(isDue) ??
    {};
  const at = key ? groups.findIndex((group) => group.key === key) : groups.length;
  const hasChanged = shown && meaningOf(groups[at]) !== meaningOf(shown);
  if (shown && groups[at]?.seen !== shown.seen) toast("The files of that group have changed.");
  const isOverruled = hasChanged && (groups[at]?.seen !== shown.seen || groups[at].decided);
  const marked = isOverruled || groups[at]?.status !== "open" ? null : review.marked;
  const isNews = hasChanged && (!review.marked || !marked);
  revise({ ...values, groups, at, marked, ...(isNews && { changedAt: performance.now() }) });
}
