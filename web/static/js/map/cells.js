// The SOM's grid: as clusters with a typical photo and a count, as regions, or as the U-matrix.

import { ARROWS, byId, element, mark, setStyles } from "../shared/dom.js";
import { counted, number } from "../shared/format.js";
import { opening, routed } from "../shared/route.js";
import { state, update, watch } from "../shared/store.js";

// Beyond this many cells, photos would be too small to tell apart, and each region shows one.
const MOST_PICTURED_IN_REGIONS = 900;

/** Returns the function that shows a reply of `/api/map/cells` in one of the views. */
export function mountCells() {
  const grid = byId("cells");
  let drawn = null;
  let columns = 1;
  // Lazy loading would reach thousands of pixels ahead, and keep every picture that was passed.
  const inView = new IntersectionObserver(
    (changes) => {
      for (const { target, isIntersecting } of changes)
        mark(target, "src", isIntersecting && target.dataset.src);
    },
    { root: grid.closest(".cells-scroll"), rootMargin: "100px" },
  );

  function show(map, view) {
    grid.dataset.view = view;
    byId("legend").replaceChildren(...legend(map, view));
    const isPictured = view === "clusters" || map.total <= MOST_PICTURED_IN_REGIONS;
    const key = JSON.stringify([map, isPictured]);
    const hasFailed = (image) => image.src && image.complete && !image.naturalWidth;
    if (key === drawn && ![...grid.querySelectorAll("img")].some(hasFailed)) return;
    drawn = key;
    // A line is folded into a square, and the layers of a cube lie below each other.
    columns = map.shape.length > 1 ? map.shape.at(-1) : Math.ceil(Math.sqrt(map.total));
    const rows = Math.ceil(map.cells.length / columns);
    setStyles(grid.parentElement, {
      "--columns": columns,
      "--rows": rows,
      "--shift": map.topology === "hex" ? 0.5 : 0,
    });
    const focused = [...grid.children].indexOf(document.activeElement);
    inView.disconnect();
    grid.replaceChildren(...cellElements(map, columns, isPictured));
    for (const image of grid.querySelectorAll("img")) inView.observe(image);
    markCells(state);
    update({ cellsDrawn: { version: map.version, rows } });
    grid.children[focused]?.focus({ preventScroll: true });
  }

  /** The grid is one stop for Tab, and arrow keys move within it. */
  function makeTabStop(link) {
    grid.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
    link?.setAttribute("tabindex", 0);
  }

  function markCells({ marks, address }) {
    for (const cell of grid.querySelectorAll("[data-relation], [aria-current]")) {
      for (const name of ["data-relation", "aria-current"]) cell.removeAttribute(name);
    }
    for (const { cell, relation = "found" } of marks)
      grid.children[cell]?.setAttribute("data-relation", relation);
    const open = address.cell ? grid.children[Number(address.cell)] : null;
    open?.setAttribute("aria-current", true);
    if (open?.href) makeTabStop(open);
    else if (!grid.querySelector('[tabindex="0"]')) makeTabStop(grid.querySelector("a"));
  }

  grid.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key] || event.altKey) return;
    event.preventDefault();
    const [across, down] = ARROWS[event.key];
    let cell = Number(event.target.dataset.cell);
    do cell += across + down * columns;
    while (grid.children[cell] && !grid.children[cell].href);
    grid.children[cell]?.focus();
  });
  grid.addEventListener("focusin", ({ target }) => makeTabStop(target));
  watch(({ marks, address }) => [marks, address.cell], markCells);
  return show;
}

function cellElements({ cells, topology }, columns, isPictured) {
  const isHex = topology === "hex";
  const ridge = ridgeScale(cells);
  const emblems = isPictured ? new Set() : middleCells(cells, columns);
  return cells.map((one) => {
    const { cell, count, passing, region, thumbnail, height } = one;
    const isShifted = isHex && Math.floor(cell / columns) % 2;
    const names = [
      "cell",
      isShifted && "shifted",
      emblems.has(cell) && "emblem",
      count && !passing && "dimmed",
    ];
    const style = { ...regionStyle(cells, one, columns, isHex), "--ridge": `${ridge(height)}%` };
    const attributes = { class: names.filter(Boolean).join(" "), style };
    if (!count) return element("span", attributes);
    const share = passing === count ? "" : `${number(passing)} of `;
    const label = `Cell ${cell}, ${share}${counted(count, "photo")}, region ${region + 1}`;
    const link = element(
      "a",
      { ...attributes, "data-cell": cell, "aria-label": label, title: label, tabindex: -1 },
      (isPictured || emblems.has(cell)) &&
        thumbnail &&
        element("img", { "data-src": thumbnail, alt: "" }),
      passing > 0 && element("b", {}, number(passing)),
    );
    return routed(link, opening({ cell }));
  });
}

/** From the lowest to nearly the highest, so that one peak does not flatten the rest. */
function ridgeScale(cells) {
  const heights = cells.map(({ height }) => height).sort((a, b) => a - b);
  const span = heights[Math.floor(0.98 * heights.length)] - heights[0] || 1;
  return (height) => Math.min(100, Math.round((100 * (height - heights[0])) / span));
}

/** A region's colour, and on which sides of this cell it ends. */
function regionStyle(cells, { cell, region }, columns, isHex) {
  const ends = (other, isEdge) => Number(isHex || isEdge || cells[other]?.region !== region);
  return {
    "--hue": (region * 137.5 + 30) % 360,
    "--tone": [0.72, 0.58, 0.82][region % 3],
    "--up": ends(cell - columns, false),
    "--down": ends(cell + columns, false),
    "--left": ends(cell - 1, cell % columns === 0),
    "--right": ends(cell + 1, cell % columns === columns - 1),
  };
}

/** Of each region, the occupied cell nearest to its middle. */
function middleCells(cells, columns) {
  const occupied = cells.filter(({ count }) => count);
  const place = ({ cell }) => [Math.floor(cell / columns), cell % columns];
  const middle = (region) => {
    const members = occupied.filter((one) => one.region === region);
    const [y, x] = [0, 1].map(
      (axis) => members.reduce((sum, one) => sum + place(one)[axis], 0) / members.length,
    );
    const gap = (one) => Math.hypot(place(one)[0] - y, place(one)[1] - x);
    return members.reduce((best, one) => (gap(one) < gap(best) ? one : best)).cell;
  };
  return new Set([...new Set(occupied.map(({ region }) => region))].map(middle));
}

function legend({ cells, total }, view) {
  const regions = new Set(cells.map(({ region }) => region)).size;
  const parts = {
    clusters: [
      "Each cell shows its most typical photo and how many it holds. Open one to see them.",
    ],
    regions: [`${counted(regions, "region")}: neighbouring cells that look alike share a colour.`],
    "u-matrix": [
      "Like its neighbours",
      element("span", { class: "ramp" }),
      "Unlike them: a border between clusters",
    ],
  }[view];
  const cut = ` These are the first ${number(cells.length)} of ${counted(total, "cell")}.`;
  return cells.length < total ? [...parts, cut] : parts;
}
