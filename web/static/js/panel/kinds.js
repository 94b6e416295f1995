// What an address puts in the panel.

import { plain } from "../shared/format.js";

/** A "list" is photos without a ranking. The other kinds are queries. */
export function kindOf({ photo, picture, cell, area, text, ask, colours, sketch, words, more }) {
  if (photo || picture) return "subject";
  if (cell || area || text || ask === "list" || ask === "selection") return "list";
  if (colours || ask === "colours") return "colours";
  if (sketch || ask === "sketch") return "sketch";
  if (words) return "words";
  return more ? "marks" : null;
}

export function titleOf(address) {
  const { cell, area, text, ask } = address;
  const titles = {
    subject: "Photo",
    colours: "Search by colours",
    sketch: "Search by sketch",
    words: `“${plain(address.words ?? "")}”`,
    marks: "Like the marked photos",
  };
  if (kindOf(address) !== "list") return titles[kindOf(address)];
  if (ask === "selection") return "Selection";
  if (cell) return `Cell ${Number(cell)}`;
  if (area) return "Selected area";
  return text ? `“${plain(text)}”` : "Photos";
}
