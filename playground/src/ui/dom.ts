// Elements are built from text and other elements, never from HTML, so no name or formula can become markup.

type Tags = HTMLElementTagNameMap;

export function el<Tag extends keyof Tags>(
  tag: Tag,
  properties: Partial<Tags[Tag]> = {},
  ...children: (Node | string)[]
): Tags[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function div(className: string, ...children: (Node | string)[]): HTMLDivElement {
  return el("div", { className }, ...children);
}

export function find<Found extends HTMLElement>(selector: string): Found {
  return document.querySelector(selector) as Found;
}

/** Writing the same text again would clear a selection, and be announced again. */
export function setText(element: HTMLElement, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

export function setProperties(element: HTMLElement, values: Record<string, string | number>): void {
  for (const [name, value] of Object.entries(values)) element.style.setProperty(`--${name}`, String(value));
}

export const likesMotion = (): boolean => !matchMedia("(prefers-reduced-motion: reduce)").matches;
