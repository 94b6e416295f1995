// The kinds and statuses of groups, and which of them the address asks for.

import { FILTERS, only } from "../../shared/route.js";
import { state } from "../../shared/store.js";

export const KINDS = {
  identical: { tab: "Identical", files: "identical files" },
  copy: { tab: "Edited copies", files: "versions of one picture" },
};
export const STATUSES = { open: "Undecided", confirmed: "Confirmed", dismissed: "All kept" };

const oneOf = (names, name) => (names.includes(name) ? name : null);

/** Null on any other page. */
export const stepOf = ({ page, address }) =>
  page === "duplicates" ? (oneOf(["folders", "list"], address.step) ?? "groups") : null;

/** The parameters that pick and sort the groups. */
export const queryOf = (address) => ({
  ...only(address, FILTERS),
  kind: oneOf(Object.keys(KINDS), address.kind),
  status:
    address.status === "any" ? null : (oneOf(Object.keys(STATUSES), address.status) ?? "open"),
  order: oneOf(["gain", "decided"], address.sort),
});

/** The library's "groups" or "gain", over those of a kind and a status if they are given. */
export const tally = (field, { kind, status } = {}) =>
  (state.tallies ?? [])
    .filter((one) => (kind ?? one.kind) === one.kind && (status ?? one.status) === one.status)
    .reduce((sum, one) => sum + one[field], 0);
