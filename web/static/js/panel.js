// The side panel: which of its parts the address calls for.

import "./colours.js";
import "./options.js";
import "./sketch.js";
import { byId } from "./dom.js";
import { showGroup } from "./group.js";
import { setMarks } from "./marks.js";
import { showResults } from "./results.js";
import { go, opening } from "./route.js";
import { showSubject } from "./subject.js";

const TITLES = {
  colours: "Search by colours",
  sketch: "Search by sketch",
  marks: "Like the marked photos",
};
const panel = byId("panel");
const last = { subject: null, picture: null, results: null };
let opener = null;

function kindOf(state) {
  if (state.photo || state.picture) return "subject";
  if (state.cell || state.area) return "group";
  if (state.colours || state.ask === "colours") return "colours";
  if (state.sketch || state.ask === "sketch") return "sketch";
  return state.more ? "marks" : null;
}

function hasChanged(name, ...values) {
  const before = last[name];
  last[name] = JSON.stringify(values);
  return before !== last[name];
}

/** With `again`, fetch what is on show afresh. */
export function showPanel(state, { again = false } = {}) {
  const kind = kindOf(state);
  const isNew = hasChanged("subject", kind, state.photo, state.picture, state.cell, state.area);
  if (isNew) turnTo(kind);
  byId("panel-back").hidden = !kindOf(history.state?.cameFrom ?? {});
  if (hasChanged("picture", last.subject, state.extractor) || again) {
    if (kind === "subject") showSubject(state);
  }
  const { view, at, ...query } = state;
  if (hasChanged("results", Object.entries(query).sort()) || again) {
    if (kind === "group") showGroup(state);
    else if (kind) showResults(query);
  }
}

function turnTo(kind) {
  for (const task of [showSubject, showGroup, showResults]) task.cancel();
  setMarks("query", []);
  setMarks("results", []);
  // Focus falls to the body when the part of the panel that had it is hidden.
  const hadFocus =
    panel.contains(document.activeElement) || document.activeElement === document.body;
  if (!hadFocus) opener = document.activeElement;
  panel.hidden = !kind;
  for (const id of ["subject", "colours", "sketch", "group"]) byId(id).hidden = id !== kind;
  byId("options").hidden = byId("search").hidden = kind === "group";
  if (kind !== "subject") byId("picture-image").removeAttribute("src");
  byId("group-cards").replaceChildren();
  byId("results").replaceChildren();
  byId("results-foot").hidden = true;
  byId("panel-title").textContent = TITLES[kind] ?? "Photo";
  byId("panel-body").scrollTop = 0;
  if (kind) byId("panel-title").focus();
  else if (hadFocus) opener?.focus({ preventScroll: true });
}

const close = () => go(opening({}));
byId("panel-close").addEventListener("click", close);
byId("panel-back").addEventListener("click", () => history.back());
addEventListener("keydown", ({ key, target }) => {
  const isTyping = target.matches?.("input[type=search]");
  if (key === "Escape" && !panel.hidden && !isTyping && !document.querySelector("dialog[open]"))
    close();
});
