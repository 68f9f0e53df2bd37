// Builds elements. Text is only ever added as text nodes, so nothing in a report can become markup.

/** `h("a.chip", { href, onclick }, ...children)`. Attributes may be left out; null and false children are skipped. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style")
      Object.assign(element.style, value); // The CSP forbids a style attribute.
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.classList.add(...classes.filter(Boolean));
  element.append(...nodes(rest));
  return element;
}

/** Replaces an element's children. A link that had the focus keeps it if it is still there. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.getAttribute("href");
  element.replaceChildren(...nodes(children));
  if (focused) element.querySelector(`[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  return element;
}

/** A query string without the empty values. */
export function query(params) {
  const text = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value != null && value !== "")));
  return text && `?${text}`;
}

/** The address of a page. */
export const to = (page, params = {}) => `#/${page}${query(params)}`;

const nodes = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);
