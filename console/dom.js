// Builds the page. Whatever is given here as a string becomes text, never markup.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */

/** @template {Element} T @param {T} element @param {Attributes} attributes @param {Child[]} children */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : `${value}`);
  }
  return fill(element, ...children);
}

/** Replaces what it holds. @template {Element} T @param {T} element @param {Child[]} children */
export function fill(element, ...children) {
  const wanted = children.filter((child) => child || child === 0);
  element.replaceChildren(...wanted.map((child) => (child instanceof Node ? child : `${child}`)));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} [attributes] @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Node} old @param {Node} next */
function amend(old, next) {
  if (old.isEqualNode(next)) return;
  if (!(old instanceof Element && next instanceof Element && old.tagName === next.tagName)) {
    old.parentNode?.replaceChild(next, old);
    return;
  }
  for (const { name } of [...old.attributes]) if (!next.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of next.attributes) old.setAttribute(name, value);
  refresh(old, ...next.childNodes);
}

/**
 * As `fill`, but it changes only what differs, so that the focus and a selection stay. The children
 * must have no listeners. @param {Element} element @param {Child[]} children
 */
export function refresh(element, ...children) {
  const next = [...fill(html("div"), ...children).childNodes];
  const old = [...element.childNodes];
  next.forEach((node, i) => (old[i] ? amend(old[i], node) : element.append(node)));
  old.slice(next.length).forEach((node) => node.remove());
}

/** The address of a view. @param {string} view @param {Record<string, string | undefined>} [choices] */
export function address(view, choices = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(choices)) if (value) query.set(name, value);
  return `#/${view}${`${query}` && "?"}${query}`;
}

/** @param {Child} text @param {string} view @param {Record<string, string | undefined>} [choices] */
export function link(text, view, choices) {
  return html("a", { href: address(view, choices) }, text);
}

/** @typedef {[title: string, style?: string]} Column */

/** @param {Column[]} columns @param {Child[]} cells */
export function row(columns, cells) {
  return html("tr", {}, ...cells.map((cell, i) => html("td", { class: columns[i][1] }, cell)));
}

/** @param {Column[]} columns @param {Child[][]} rows */
export function table(columns, rows) {
  const titles = columns.map(([title, style]) => html("th", { scope: "col", class: style }, title));
  const body = html("tbody", {}, ...rows.map((cells) => row(columns, cells)));
  return html("table", {}, html("thead", {}, html("tr", {}, ...titles)), body);
}

/** @param {string} title @param {Element} control */
export function labelled(title, control) {
  control.setAttribute("aria-label", title);
  return html("label", {}, `${title} `, control);
}

/** @param {HTMLSelectElement} menu @param {string[]} names @param {string} chosen */
export function offer(menu, names, chosen) {
  refresh(menu, ...names.map((name) => html("option", { value: name }, name || "(none)")));
  if (menu.value !== chosen) menu.value = chosen;
}

/** @param {Child[]} children */
export function note(...children) {
  return html("p", { class: "muted" }, ...children);
}

/** @param {() => void} submit @param {Attributes} attributes @param {Child[]} children */
export function form(submit, attributes, ...children) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) onsubmit(event);
  };
  return html("form", { ...attributes, onsubmit, onkeydown }, ...children);
}
