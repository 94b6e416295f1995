// Facts as people read them.

export const number = (value) => value.toLocaleString("en");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

// Control characters, marks that reverse the text, and bytes that were not UTF-8.
const UNSEEN = /[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/gu;

/** A user's text on one line, with nothing in it that acts. */
export const plain = (text) => text.replace(UNSEEN, "\ufffd");

/** One line for each path. An odd one is quoted as in JSON, so that it cannot pass for two. */
export const pathLines = (paths) =>
  paths.map((path) => (plain(path) === path ? path : JSON.stringify(path))).join("\n");

export const fileName = (path) => plain(path.split(path.startsWith("/") ? "/" : "\\").at(-1));

export const folderOf = (path) =>
  path.slice(0, path.lastIndexOf(path.startsWith("/") ? "/" : "\\") || 1);

export const sentence = (text) =>
  plain(text.replace(/^(?!imgsom)[a-z](?=[a-z]* )/, (first) => first.toUpperCase())) +
  (/[.?!]$/.test(text) ? "" : ".");

export function bytes(count) {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 4);
  const value = count / 1000 ** power;
  return `${value.toFixed(power && value < 10 ? 1 : 0)} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(seconds) {
  const minutes = Math.ceil(seconds / 60);
  return minutes < 100 ? counted(minutes || 1, "minute") : counted(Math.round(minutes / 60), "hour");
}

export const moment = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const day = (date) =>
  new Date(`${date}T12:00`).toLocaleDateString(undefined, { dateStyle: "medium" });

export const dateOf = ({ taken, modified }) =>
  taken ? `Taken ${moment(taken)}` : `Modified ${moment(modified * 1000)}`;

export const sizeOf = ({ width, height, format, size }) =>
  `${width} × ${height} · ${format} · ${bytes(size)}`;

export function exposureOf({ exposure_time: time, f_number, iso, exposure_bias: bias }) {
  const parts = [
    time && (time < 0.3 ? `1/${Math.round(1 / time)} s` : `${+time.toFixed(1)} s`),
    f_number && `f/${+f_number.toFixed(1)}`,
    iso && `ISO ${iso}`,
    bias && `${bias > 0 ? "+" : "−"}${+Math.abs(bias).toFixed(1)} EV`,
  ];
  return parts.filter(Boolean).join(" · ");
}
