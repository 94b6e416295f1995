// What a file's card says. Whatever differs from the group's first file is marked.

import { element } from "../../shared/dom.js";
import {
  bytes,
  counted,
  exposureOf,
  fileName,
  folderOf,
  moment,
  plain,
} from "../../shared/format.js";

const FACTS = {
  Pixels: ({ photo }) => `${photo.width} × ${photo.height}`,
  Size: ({ photo }) => [bytes(photo.size), photo.format],
  Taken: ({ photo }) => photo.taken && moment(photo.taken),
  Modified: ({ photo }) => moment(photo.modified * 1000),
  Camera: ({ photo }) => photo.camera && plain(photo.camera),
  Exposure: ({ photo }) => exposureOf(photo),
  Position: ({ has_position }) => has_position && "yes",
  Caption: ({ has_caption }) => has_caption && "yes",
  Tags: ({ photo }) => plain(photo.tags.join(", ")),
};
// Identical files agree in all the rest.
const OF_IDENTICAL = ["Pixels", "Size", "Modified", "Tags"];

/** The names of the facts that any file of the group has. */
export const factNames = ({ kind, files }) =>
  (kind === "identical" ? OF_IDENTICAL : Object.keys(FACTS)).filter((name) =>
    files.some(FACTS[name]),
  );

export function factList(names, file, first) {
  const row = (name) => {
    const [mine, its] = [file, first].map((one) => [FACTS[name](one) || "none"].flat());
    const values = mine.flatMap((value, at) => [at > 0 && " · ", marked(value, value !== its[at])]);
    return [element("dt", {}, name), element("dd", {}, values)];
  };
  return element("dl", {}, names.map(row));
}

const marked = (text, differs) => (differs && text ? element("mark", {}, text) : text);

export const nameOf = ({ photo }) => fileName(photo.path);

/** Its folder, with the steps marked that not all the files share. */
export function folderLine(file, shared) {
  const steps = stepsOf(file);
  const end = Math.max(shared.start, steps.length - shared.end);
  const [head, own, tail] = [[0, shared.start], [shared.start, end], [end]].map((range) =>
    steps.slice(...range).join(""),
  );
  return element("p", { class: "path" }, head, marked(own, true), tail);
}

const stepsOf = ({ photo }) => plain(folderOf(photo.path)).split(/(?=[/\\])/);

/** How many steps all the files' folders have in common at their start and at their end. */
export function sharedSteps(files) {
  const all = files.map(stepsOf);
  const shared = (place) => {
    const differing = all[0].findIndex((_, count) =>
      all.some((steps) => steps.at(place(count)) !== all[0].at(place(count))),
    );
    return differing < 0 ? all[0].length : differing;
  };
  return { start: shared((count) => count), end: shared((count) => -1 - count) };
}

export const editList = ({ edits }) =>
  edits.length > 0 &&
  element(
    "ul",
    { class: "edits", "aria-label": "How it differs" },
    edits.map((edit) => element("li", {}, edit)),
  );

/** What the user must know of a file before deciding on it. */
export function remarks(file, { isKept, isOpen }) {
  const { photo, in_reach, locked, spare, stays, twins, companions } = file;
  const note = (text) => text && element("p", { class: "small" }, text);
  const warning = (text) => text && element("p", { class: "warning" }, text);
  const beside = companions.map(({ name, size }) => `${plain(name)} (${bytes(size)})`).join(", ");
  return [
    (isKept ? note : warning)(beside && `Goes with ${beside}`),
    note(stays && `It ${stays}, so it is never listed.`),
    warning(!in_reach && "Out of reach"),
    note(photo.uploaded && "An upload"),
    note(
      twins > 0 &&
        `Stands for ${counted(twins + 1, "identical file")}. This decides only this one.`,
    ),
    isKept
      ? note(locked && "Kept in another group too.")
      : warning(locked && "Confirming also withdraws its Keep in another group."),
    warning(spare && isOpen && "An earlier decision gave it up."),
  ];
}
