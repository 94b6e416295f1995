// The group on show: its files side by side or one over the other, and what confirming would do.

import { byId, element, fill, iconButton, say } from "../../shared/dom.js";
import { bytes, counted, number, plain } from "../../shared/format.js";
import { FILTERS, go } from "../../shared/route.js";
import { state, watch } from "../../shared/store.js";
import { canUndo, givenUp, keptIds } from "./decisions.js";
import {
  editList,
  factList,
  factNames,
  folderLine,
  nameOf,
  remarks,
  sharedSteps,
} from "./facts.js";
import { createPictures, createPrefetch } from "./pictures.js";
import { current, isListed, moveTo } from "./queue.js";
import { KINDS, STATUSES, bytesGivenUp, countedKind, stepOf, tally } from "./terms.js";

const PREFETCHED = 12;
const NUMBER_KEYS = 9;
const MOST_COMPANIONS_NAMED = 6;
const PAN_PIXELS = 120;

const isFlipping = () => state.address.layout === "flip";

/** Returns what the controls need: when the group has been on the screen, and ways to look at it. */
export function mountGroup() {
  const [files, prefetch] = [byId("group-files"), createPrefetch()];
  let pictures, painted;
  let front = 0;

  function showPictures(group) {
    pictures?.drop();
    front = 0;
    pictures =
      group &&
      createPictures(group, {
        zoomed: (isZoomed) => say(byId("group-zoom"), isZoomed ? "Fit" : "100%"),
        swiped: (step) => moveTo(state.review.at + step),
      });
    const card = (box) =>
      element("div", { class: "file" }, box, element("div", { class: "file-facts" }));
    const hadFocus = files.contains(document.activeElement);
    files.replaceChildren(...(pictures?.boxes.map(card) ?? []));
    if (hadFocus) byId("review").focus({ preventScroll: true });
    if (!group) return;
    const count = group.files.length;
    files.style.setProperty("--count", count);
    files.style.setProperty("--columns", count <= 4 ? count : Math.min(Math.ceil(count / 2), 5));
    files.scrollTo(0, 0);
    showFront();
    painted = pictures.show();
  }

  function showFront() {
    files.classList.toggle("flipping", isFlipping());
    byId("group-spread").hidden = !isFlipping();
    [...files.children].forEach((card, index) => card.classList.toggle("front", index === front));
  }

  function turnTo(index) {
    front = index % files.children.length || 0;
    if (!isFlipping()) go({ layout: "flip" }, { replace: true });
    showFront();
    files.children[front]?.lastChild.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  const shownGroup = (now) => (stepOf(now) === "groups" ? current(now) : undefined);
  const picturesOf = (group) =>
    group && [group.key, ...group.files.map(({ photo }) => photo.large)];
  watch(
    (now) => [!shownGroup(now)],
    (now) => {
      byId("group").hidden = !shownGroup(now);
      byId("review-end").hidden = Boolean(shownGroup(now));
    },
  );
  watch(
    (now) => [picturesOf(shownGroup(now))?.join()],
    (now) => showPictures(shownGroup(now)),
  );
  watch(({ address }) => [address.layout], showFront);
  watch(
    (now) => stepOf(now) === "groups" && [now.review, now.tallies, now.status.busy],
    (now) => {
      if (stepOf(now) !== "groups") return;
      const { groups, at, before } = now.review;
      if (current()) describe(current(), keptIds());
      else describeEnd(now);
      byId("group-undo").disabled = !canUndo();
      byId("group-previous").disabled = !at && !before;
      for (const id of ["next", "dismiss", "confirm"]) byId(`group-${id}`).disabled = !current();
      prefetch(groups.slice(at + 1, at + 1 + PREFETCHED));
    },
  );
  // Where there is something to scroll, the wheel does that until the pictures are zoomed.
  files.addEventListener(
    "wheel",
    (event) => {
      const canScroll = files.scrollHeight > files.clientHeight + 1;
      if (canScroll && !event.ctrlKey && !files.querySelector(".zoomed")) event.stopPropagation();
    },
    { capture: true, passive: true },
  );
  files.addEventListener("click", ({ target }) => {
    const about = target.closest(".file-facts");
    if (about && isFlipping()) turnTo([...files.children].indexOf(about.parentElement));
  });

  const zoom = () => pictures?.zoom(isFlipping() ? front : undefined);
  return {
    painted: () => painted,
    front: () => front,
    actions: {
      flip: () => turnTo(isFlipping() ? front + 1 : front),
      spread: () => go({ layout: null }, { replace: true }),
      zoom: () => zoom()?.toggle(),
      closer: () => zoom()?.zoomBy(1.5),
      farther: () => zoom()?.zoomBy(1 / 1.5),
      pan: (way) => zoom()?.pan(way.map((sign) => sign * PAN_PIXELS)),
    },
  };
}

function describe(group, keep) {
  const { groups, at, before, after } = state.review;
  const { kind, status, count, files, reason } = group;
  const total = before + groups.length + after;
  say(byId("group-title"), `${number(count)} ${KINDS[kind].files}`);
  say(byId("group-place"), `${number(before + at + 1)} of ${number(total)}`);
  say(byId("group-status"), status !== "open" && STATUSES[status]);
  byId("group-reopen").hidden = status === "open";
  byId("group-bracket").hidden = !group.is_bracket;
  const isBestFirst = kind === "series" && status === "open" && group.keep.length === count;
  byId("group-best").hidden = !isBestFirst || group.is_bracket;
  byId("group").dataset.key = group.key;

  const [names, shared] = [factNames(group), sharedSteps(files)];
  files.forEach((file, index) => {
    const card = byId("group-files").children[index];
    const facts = { isKept: keep.includes(file.photo.id), isOpen: status === "open" };
    const isReasoned =
      file.photo.id === group.keep[0] && reason && status !== "dismissed" && !group.is_bracket;
    card.classList.toggle("kept", facts.isKept);
    card.firstChild.dataset.label = `${index + 1} · ${nameOf(file)}`;
    fill(
      card.lastChild,
      heading(file, index, facts),
      isReasoned && element("p", { class: "reason" }, reasonLine(group)),
      editList(file),
      remarks(file, facts),
      folderLine(file, shared),
      factList(names, file, files[0]),
    );
  });
  describeOutcome(group, keep);
}

function reasonLine({ kind, status, reason }) {
  if (status !== "open") return `${reason[0].toUpperCase()}${reason.slice(1)}.`;
  return `${kind === "series" ? "The best shot" : "Keep it"}, as ${reason}.`;
}

function heading(file, index, { isKept, isOpen }) {
  const name = nameOf(file);
  // A file that is listed until this group is confirmed is not yet kept.
  const keep = file.spare && isOpen ? "Take back" : "Keep";
  const fate = isKept ? keep : file.stays ? "Stays" : "Give up";
  const toggle = element(
    "button",
    {
      type: "button",
      class: "fate",
      "aria-pressed": `${isKept}`,
      "aria-label": `${fate} ${name}`,
      title: isKept ? "Press to give it up" : "Press to keep it",
      "data-action": "toggle",
      "data-value": index,
    },
    index < NUMBER_KEYS && element("kbd", { "aria-hidden": "true" }, `${index + 1}`),
    fate,
  );
  const view = { class: "quiet square", "data-action": "view", "data-value": index };
  return element(
    "div",
    { class: "name" },
    toggle,
    element("h3", {}, name),
    iconButton("enlarge", `View ${name} large`, view),
  );
}

/** It stands beside the button, so it is in view however many cards there are. */
function describeOutcome(group, keep) {
  const spare = givenUp(group, keep);
  const hidden = group.count - group.files.length;
  const size = bytes(spare.reduce((sum, file) => sum + file.size, 0));
  const outcome = spare.length
    ? `Keeps ${number(group.count - spare.length)}, gives up ${number(spare.length)} · ${size}`
    : "Keeps them all";
  say(byId("group-outcome"), hidden ? `${counted(hidden, "more file")} to see first` : outcome);
  say(byId("group-confirm-label"), hidden ? "Show all" : "Confirm");
  const names = spare.flatMap(({ companions }) => companions.map(({ name }) => plain(name)));
  const more = names.length - MOST_COMPANIONS_NAMED;
  const named = names.slice(0, MOST_COMPANIONS_NAMED).join(", ");
  say(
    byId("group-companions"),
    names.length > 0 && `With ${named}${more > 0 ? ` and ${number(more)} more` : ""}`,
  );
}

/** In place of a group: why there is none. */
function describeEnd({ review, status, address }) {
  const { groups, before, after, isLoaded, error } = review;
  const isOver = isLoaded && !after && !error;
  const kind = countedKind();
  const [sought, open] = [kind ?? "duplicates", tally("groups", { kind, status: "open" })];
  const left = before + groups.filter(isListed).length;
  const isFiltered = FILTERS.some((key) => address[key]);

  function wording() {
    if (error) return ["The groups could not be fetched", error];
    if (!isOver)
      return [status.busy ? "Waiting for indexing to finish…" : `Looking for ${sought}…`];
    if (!tally("groups", { kind }))
      return [kind ? "No series at this setting" : "No duplicates in this library"];
    const ready = `You have given up ${bytes(bytesGivenUp())}.`;
    const rest = open ? `Still undecided: ${counted(open, "group")}.` : "No file has moved yet.";
    if (left) return ["That was the last group", `${ready} ${rest}`];
    if (!open && !address.status) return ["Every group is decided", `${ready} ${rest}`];
    const title = groups.length ? "That was the last of these" : "No such groups";
    return [title, isFiltered ? `A filter is in use. ${rest}` : rest];
  }

  const [title, text] = wording();
  say(byId("review-end-title"), title);
  say(byId("review-end-text"), text);
  byId("review-again").hidden = !error && !(isOver && left);
  byId("review-to-list").hidden = !isOver || !(bytesGivenUp() || tally("groups", { kind, status: "confirmed" }));
  for (const id of ["group-outcome", "group-companions"]) say(byId(id), null);
}
