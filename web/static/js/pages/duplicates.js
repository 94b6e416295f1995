// Reviewing groups of duplicates: which file to keep, and which groups to leave alone.

import { get, send } from "../shared/api.js";
import { button, byId, element, onClick, say } from "../shared/dom.js";
import {
  bytes,
  counted,
  fileName,
  folderOf,
  number,
  plain,
  sentence,
  sizeOf,
} from "../shared/format.js";
import { listOf } from "../shared/lists.js";
import { complain, trying } from "../shared/notices.js";
import { go, routed } from "../shared/route.js";
import { live, state, update } from "../shared/store.js";

const NAMES = { copy: "edited copies", identical: "identical files" };
const STATUSES = { open: "undecided", confirmed: "confirmed", dismissed: "dismissed" };

const kindButtons = () => document.querySelectorAll("#duplicates-page [data-kind]");

const statusOf = ({ status }) => (Object.hasOwn(STATUSES, status) ? status : "open");

export function mount() {
  const choose = (changes) => go(changes, { replace: true });
  for (const one of kindButtons())
    one.addEventListener("click", () => choose({ kind: one.dataset.kind }));
  byId("group-status").addEventListener("change", ({ target }) => choose({ status: target.value }));
  onClick(
    "more-groups",
    trying(() => showGroups(undefined, { isMore: true })),
  );
  const failed = (error) => say(byId("groups-note"), sentence(error.message));
  live(
    ({ page, address }) => page === "duplicates" && [address.kind, address.status],
    load,
    failed,
  );
}

async function load(signal) {
  byId("group-status").value = statusOf(state.address);
  const [before, after] = (await get("/api/library", {}, signal)).command;
  byId("redundant-command").textContent = `${before} duplicates --redundant${after}`;
  if (!state.status.busy) return showGroups(signal);
  if (!byId("groups").children.length) say(byId("groups-note"), "Waiting for indexing to finish…");
}

async function showGroups(signal, { isMore = false } = {}) {
  const { kind } = state.address;
  const isChosen = Object.hasOwn(NAMES, kind);
  const status = statusOf(state.address);
  // Groups that were decided here have left the server's list.
  const offset = isMore ? byId("groups").querySelectorAll(`[data-status="${status}"]`).length : 0;
  const found = await get(
    "/api/duplicates",
    { kind: isChosen ? kind : "copy", status, offset },
    signal,
  );
  if (!isChosen) {
    const hasOnlyIdentical =
      !found.total && found.tallies.some((tally) => tally.kind === "identical");
    return go({ kind: hasOnlyIdentical ? "identical" : "copy" }, { replace: true });
  }
  byId("groups")[isMore ? "append" : "replaceChildren"](...found.groups.map(groupItem));
  byId("more-groups").hidden = offset + found.groups.length >= found.total;
  const none = found.tallies.length
    ? `No ${STATUSES[status]} groups of ${NAMES[kind]}.`
    : "No duplicates in this library.";
  say(byId("groups-note"), !byId("groups").children.length && none);
  showTallies(found.tallies);
}

const total = (tallies, field, test) =>
  tallies.filter(test).reduce((sum, tally) => sum + tally[field], 0);

function showTallies(tallies) {
  const awaits = (tally) => tally.status === "open";
  const counts = (tally) => tally.status !== "dismissed";
  byId("gain-all").textContent = bytes(total(tallies, "gain", counts));
  byId("gain-ready").textContent = bytes(
    total(tallies, "gain", (tally) => counts(tally) && !awaits(tally)),
  );
  byId("gain-open").textContent = bytes(total(tallies, "gain", awaits));
  for (const button of kindButtons()) {
    const isShown = (tally) =>
      tally.kind === button.dataset.kind && tally.status === statusOf(state.address);
    button.firstElementChild.textContent = number(total(tallies, "groups", isShown));
    button.setAttribute("aria-pressed", button.dataset.kind === state.address.kind);
  }
}

function fileItem(group, { photo, is_link, has_other_names, in_reach }, isKept) {
  const name = fileName(photo.path);
  const remarks = [
    photo.uploaded && "Upload",
    is_link && "Link",
    has_other_names && "Has links to it",
    !in_reach && "Out of reach",
  ].filter(Boolean);
  const disabled = group.status === "dismissed";
  const link = element(
    "a",
    {
      title: "View large",
      onclick: () =>
        update({
          list: listOf(
            group.key,
            group.files.map((file) => file.photo),
          ),
        }),
    },
    element("img", { src: photo.thumbnail, alt: `View ${name} large`, loading: "lazy" }),
  );
  const choice = { type: "radio", name: group.key, value: photo.id, checked: isKept, disabled };
  return element(
    "li",
    {},
    routed(link, { show: photo.id }),
    element(
      "label",
      {},
      element("input", { ...choice, "aria-label": `Keep ${name}` }),
      name,
      element("span", { class: "badge" }, "Keep"),
    ),
    element("p", { class: "small" }, sizeOf(photo)),
    element("p", { class: "path" }, plain(folderOf(photo.path))),
    remarks.length > 0 &&
      element("p", { class: "small" }, element("strong", {}, remarks.join(" · "))),
  );
}

function groupItem(group) {
  const { key, status, count } = group;
  const path = `/api/duplicates/${key}`;
  const keepsOne = status !== "dismissed";
  const files = element(
    "ul",
    { class: "files" },
    group.files.map((file, at) => fileItem(group, file, keepsOne && !at)),
  );

  // A decided group stays in its place, so that nothing jumps and it can be undone.
  async function decide(status, focused = "button") {
    const keep = status === "confirmed" ? Number(files.querySelector(":checked").value) : null;
    const decided = await send("PUT", path, {}, { status, keep });
    const next = groupItem(decided.group);
    item.replaceWith(next);
    next.querySelector(focused).focus();
    showTallies(decided.tallies);
  }

  // This group is on the redundant list already, which must keep the file that is marked here.
  if (status === "confirmed") {
    files.addEventListener("change", () =>
      decide("confirmed", ":checked").catch((error) => {
        files.querySelector("input").checked = true;
        complain(error);
      }),
    );
  }

  async function showMoreFiles() {
    more.disabled = true;
    const page = await get(path, { offset: files.children.length, limit: 100 }).finally(
      () => (more.disabled = false),
    );
    group.files.push(...page.files);
    files.append(...page.files.map((file) => fileItem(group, file, false)));
    more.hidden = files.children.length >= count;
  }

  const more = button("Show more files", trying(showMoreFiles), {
    hidden: group.files.length >= count,
  });
  const actions =
    status === "open"
      ? [
          button(
            "Confirm",
            trying(() => decide("confirmed")),
            { class: "primary", title: "Keep the chosen file; list the others as redundant" },
          ),
          button(
            "Dismiss",
            trying(() => decide("dismissed")),
            { title: "Keep them all, and do not show this group again" },
          ),
        ]
      : [
          element("strong", {}, keepsOne ? "Confirmed" : "Dismissed"),
          button(
            "Undo",
            trying(() => decide("open")),
          ),
        ];
  const facts = keepsOne ? ` · ${bytes(group.gain)} to gain` : " · all kept";
  const item = element(
    "li",
    { "data-status": status },
    element(
      "div",
      { class: "row" },
      element(
        "h2",
        { class: "grow" },
        counted(count, "file"),
        element("span", { class: "muted" }, facts),
      ),
      actions,
    ),
    files,
    more,
  );
  return item;
}
