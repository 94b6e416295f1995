// Reviewing groups of duplicates: which file to keep, and which groups to leave alone.

import "./shell.js";
import { get, latest, send, url } from "./api.js";
import { byId, element, say } from "./dom.js";
import { bytes, counted, fileName, number, plain, sentence } from "./format.js";
import { complain } from "./notices.js";
import { onStatus } from "./status.js";

const NAMES = { copy: "edited copies", identical: "identical files" };
const kindButtons = [...document.querySelectorAll("[data-kind]")];
const asked = new URLSearchParams(location.search);
let kind = Object.hasOwn(NAMES, asked.get("kind")) ? asked.get("kind") : null;
byId("status").value = asked.get("status");
byId("status").value ||= "open";

const folderOf = (path) => path.slice(0, path.lastIndexOf(path.startsWith("/") ? "/" : "\\") || 1);

const total = (tallies, field, test) => tallies.filter(test).reduce((sum, tally) => sum + tally[field], 0);

function showTallies(tallies) {
  const awaits = (tally) => tally.status === "open";
  const counts = (tally) => tally.status !== "dismissed";
  byId("gain-all").textContent = bytes(total(tallies, "gain", counts));
  byId("gain-ready").textContent = bytes(total(tallies, "gain", (tally) => counts(tally) && !awaits(tally)));
  byId("gain-open").textContent = bytes(total(tallies, "gain", awaits));
  for (const button of kindButtons) {
    const isShown = (tally) => tally.kind === button.dataset.kind && tally.status === byId("status").value;
    button.firstElementChild.textContent = number(total(tallies, "groups", isShown));
    button.setAttribute("aria-pressed", button.dataset.kind === kind);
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
  const choice = { type: "radio", name: group.key, value: photo.id, checked: isKept, disabled };
  return element(
    "li",
    {},
    element(
      "a",
      { href: photo.large, target: "_blank", title: "Open large" },
      element("img", { src: photo.thumbnail, alt: `Open ${name} large`, loading: "lazy" }),
    ),
    element(
      "label",
      {},
      element("input", { ...choice, "aria-label": `Keep ${name}` }),
      name,
      element("span", { class: "badge" }, "Keep"),
    ),
    element("p", { class: "small" }, `${photo.width} × ${photo.height} · ${bytes(photo.size)} · ${photo.format}`),
    element("p", { class: "path" }, plain(folderOf(photo.path))),
    remarks.length > 0 && element("p", { class: "small" }, element("strong", {}, remarks.join(" · "))),
  );
}

function groupItem(group) {
  const { key, status, count } = group;
  const path = `/api/duplicates/${key}`;
  const keepsOne = status !== "dismissed";
  const files = element("ul", { class: "files" }, group.files.map((file, at) => fileItem(group, file, keepsOne && !at)));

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
    const page = await get(path, { offset: files.children.length, limit: 100 }).finally(() => (more.disabled = false));
    files.append(...page.files.map((file) => fileItem(group, file, false)));
    more.hidden = files.children.length >= count;
  }

  const button = (label, action, attributes) =>
    element("button", { type: "button", onclick: () => action().catch(complain), ...attributes }, label);
  const more = button("Show more files", showMoreFiles, { hidden: group.files.length >= count });
  const actions =
    status === "open"
      ? [
          button("Confirm", () => decide("confirmed"), { class: "primary", title: "Keep the chosen file; list the others as redundant" }),
          button("Dismiss", () => decide("dismissed"), { title: "Keep them all, and do not show this group again" }),
        ]
      : [element("strong", {}, keepsOne ? "Confirmed" : "Dismissed"), button("Undo", () => decide("open"))];
  const facts = keepsOne ? ` · ${bytes(group.gain)} to gain` : " · all kept";
  const item = element(
    "li",
    { "data-status": status },
    element(
      "div",
      { class: "row" },
      element("h2", { class: "grow" }, counted(count, "file"), element("span", { class: "muted" }, facts)),
      actions,
    ),
    files,
    more,
  );
  return item;
}

const load = latest(
  async (signal, isMore) => {
    const status = byId("status").value;
    // Groups that were decided here have left the server's list.
    const offset = isMore ? byId("groups").querySelectorAll(`[data-status="${status}"]`).length : 0;
    const found = await get("/api/duplicates", { kind: kind ?? "copy", status, offset }, signal);
    if (!kind) {
      kind = !found.total && found.tallies.some((tally) => tally.kind === "identical") ? "identical" : "copy";
      if (kind === "identical") return load();
    }
    byId("groups")[isMore ? "append" : "replaceChildren"](...found.groups.map(groupItem));
    byId("more").hidden = offset + found.groups.length >= found.total;
    const which = byId("status").selectedOptions[0].text.toLowerCase();
    const none = found.tallies.length ? `No ${which} groups of ${NAMES[kind]}.` : "No duplicates in this library.";
    say(byId("message"), !byId("groups").children.length && none);
    showTallies(found.tallies);
  },
  (error) => say(byId("message"), sentence(error.message)),
);

function choose(chosenKind) {
  kind = chosenKind;
  history.replaceState(null, "", url("/duplicates", { kind, status: byId("status").value }));
  load();
}

for (const button of kindButtons) button.addEventListener("click", () => choose(button.dataset.kind));
byId("status").addEventListener("change", () => choose(kind));
byId("more").addEventListener("click", () => load(true));

onStatus(({ busy }, isNews) => {
  if (!isNews) return;
  if (!busy) load();
  else if (!byId("groups").children.length) say(byId("message"), "Waiting for indexing to finish…");
});
