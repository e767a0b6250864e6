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

/** Shows a message below the header, until it is dismissed or replaced. */
export function notify(...message: (Node | string)[]): void {
  const notice = byId("notice");
  const dismiss = button("Dismiss", () => notice.replaceChildren());
  notice.replaceChildren(element("p", "", ...message), dismiss);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Gives a button its work. If that fails, the page says why. */
export function onClick(id: string, work: () => void | Promise<void>): void {
  byId(id).onclick = async (): Promise<void> => {
    try {
      await work();
    } catch (error) {
      notify(messageOf(error));
    }
  };
}

/** Keeps the choice, if it is still among the options. */
export function setOptions(select: HTMLSelectElement, options: string[], otherwise: string): void {
  const chosen = options.includes(select.value) ? select.value : otherwise;
  select.replaceChildren(...options.map((option) => new Option(option, option)));
  select.value = chosen;
}
