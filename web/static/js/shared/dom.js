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
  made.append(...children.flat(2).filter(Boolean));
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

export const button = (label, onclick, attributes) =>
  element("button", { type: "button", onclick, ...attributes }, label);

export const onClick = (id, listener) => byId(id).addEventListener("click", listener);

/** Replace the children of `target`. If one of them had the focus, the one in its place gets it. */
export function fill(target, ...children) {
  const controls = () => [...target.querySelectorAll("a, button, input, summary")];
  const focused = controls().indexOf(document.activeElement);
  const made = element("div", {}, ...children);
  if (made.innerHTML === target.innerHTML) return; // or a refresh would swallow a click under way
  target.replaceChildren(...made.childNodes);
  if (focused >= 0) (controls()[focused] ?? controls().at(-1))?.focus({ preventScroll: true });
}

/** Whether keys pressed on `target` belong to it. */
export const isField = (target) =>
  target.matches?.("select, textarea, input:not([type=checkbox], [type=radio])") ?? false;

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
