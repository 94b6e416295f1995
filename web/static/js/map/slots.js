// A layer that is painted over the mosaic, slot by slot.

import { element } from "../shared/dom.js";
import { covering } from "./mosaic.js";

const TILE = 256;

/**
 * `paint(context, side, slots)` draws one tile, on which a slot is `side` pixels wide.
 * `slots(reach)` yields the number and the corner of each within `reach` pixels of the tile.
 */
export function slotLayer({ rows, columns }, options, paint) {
  const layer = L.gridLayer({ ...covering({ rows, columns }), ...options });
  layer.createTile = ({ x, y, z }) => {
    const canvas = element("canvas", { width: TILE, height: TILE });
    const side = 2 ** z;
    function* slots(reach = 0) {
      const span = (tile, count) => [
        Math.max(0, Math.floor((tile * TILE - reach) / side)),
        Math.min(count, Math.ceil(((tile + 1) * TILE + reach) / side)),
      ];
      const [[left, right], [top, bottom]] = [span(x, columns), span(y, rows)];
      for (let row = top; row < bottom; row++) {
        for (let column = left; column < right; column++)
          yield [row * columns + column, column * side - x * TILE, row * side - y * TILE];
      }
    }
    paint(canvas.getContext("2d"), side, slots);
    return canvas;
  };
  return layer;
}
