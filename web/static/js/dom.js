// Making and finding elements. Text is only ever set as text, never parsed as markup.

export const byId = (id) => document.getElementById(id);

/** An element. `on…` attributes are listeners; null and false ones, and such children, are left out. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (name === "style") setStyles(made, value);
    else made.setAttribute(name, value === true ? "" : value);
  }
  made.append(...children.flat().filter(Boolean));
  return made;
}

export function setStyles(target, styles) {
  for (const [name, value] of Object.entries(styles)) target.style.setProperty(name, value);
}

/** Set an attribute, or remove it if `value` is null or false. */
export function mark(target, name, value) {
  if (value == null || value === false) target.removeAttribute(name);
  else target.setAttribute(name, value);
}

export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const use = document.createElementNS(svg.namespaceURI, "use");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  use.setAttribute("href", `#icon-${name}`);
  svg.append(use);
  return svg;
}

export function iconButton(name, label, attributes) {
  const labelled = { type: "button", "aria-label": label, title: label, ...attributes };
  return element("button", labelled, icon(name));
}

/** Show `text` in `target`, or hide it if there is none. */
export function say(target, text) {
  if (target.textContent !== (text || "")) target.textContent = text || "";
  target.hidden = !text;
}

export function debounced(action, milliseconds) {
  let timer;
  return (...values) => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds, ...values);
  };
}

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

const darkSystem = matchMedia("(prefers-color-scheme: dark)");

export const theme = () =>
  document.documentElement.dataset.theme ?? (darkSystem.matches ? "dark" : "light");

export function onTheme(listener) {
  darkSystem.addEventListener("change", listener);
  new MutationObserver(listener).observe(document.documentElement, {
    attributeFilter: ["data-theme"],
  });
}
