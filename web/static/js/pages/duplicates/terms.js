// The kinds and statuses of groups, and which of them the address asks for.

import { FILTERS, only } from "../../shared/route.js";
import { state } from "../../shared/store.js";

export const KINDS = {
  identical: { tab: "Identical", files: "identical files" },
  copy: { tab: "Edited copies", files: "versions of one picture" },
  series: { tab: "Series", files: "shots of one scene" },
};
export const STATUSES = { open: "Undecided", confirmed: "Confirmed", dismissed: "All kept" };

const oneOf = (names, name) => (names.includes(name) ? name : null);

/** Null on any other page. */
export const stepOf = ({ page, address }) =>
  page === "duplicates" ? (oneOf(["folders", "list"], address.step) ?? "groups") : null;

/** The parameters under which a group's key is known. */
export function scopeOf({ kind, looseness }) {
  const isLoose = kind === "series" && looseness >= 0 && looseness <= 1;
  return { kind: oneOf(Object.keys(KINDS), kind), looseness: isLoose ? looseness : null };
}

/** The parameters that pick and sort the groups. */
export const queryOf = (address) => ({
  ...only(address, FILTERS),
  ...scopeOf(address),
  status:
    address.status === "any" ? null : (oneOf(Object.keys(STATUSES), address.status) ?? "open"),
  order: oneOf(["gain", "decided"], address.sort),
});

/** "series" while those are under review. They are counted apart from the duplicates. */
export const countedKind = (now = state) =>
  stepOf(now) === "groups" && now.address.kind === "series" ? "series" : null;

/** The library's "groups" or "gain", over a kind or else all duplicates, and a status if given. */
export const tally = (field, { kind, status } = {}) =>
  (state.tallies ?? [])
    .filter((one) => (kind ? one.kind === kind : one.kind !== "series"))
    .filter((one) => (status ?? one.status) === one.status)
    .reduce((sum, one) => sum + one[field], 0);

/** A series suggests nothing, so all its gain was chosen. */
export const bytesGivenUp = () =>
  tally("gain", { status: "confirmed" }) + tally("gain", { kind: "series" });
