// Small helpers that build and find elements of the page.
export function byId<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/** Strings become text nodes, so what an author types is never markup. */
export function element(
  tag: string,
  className: string,
  ...children: (Node | string)[]
): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function button(label: string, onclick: () => void): HTMLElement {
  return Object.assign(element("button", "", label), { onclick });
}

/** Keeps the choice, if it is still among the options. */
export function setOptions(select: HTMLSelectElement, options: string[], otherwise: string): void {
  const chosen = options.includes(select.value) ? select.value : otherwise;
  select.replaceChildren(...options.map((option) => new Option(option, option)));
  select.value = chosen;
}
