// Form controls, each tied to one entry of a page's settings.
import { nameOf, type Source } from "../files.ts";
import { div, el, setProperties, setText } from "./dom.ts";
import { messageOf } from "./format.ts";

type KeyOf<Settings, Value> = {
  [Key in keyof Settings]: Settings[Key] extends Value ? Key : never;
}[keyof Settings];

const TYPING_PAUSE_MILLISECONDS = 350;

const refreshers = new WeakMap<Element, () => void>();

/** Shows settings that the page itself has changed. */
export function refreshControls(parent: Element): void {
  for (const each of parent.querySelectorAll(".control")) refreshers.get(each)?.();
}

function control(refresh: () => void, ...children: Node[]): HTMLElement {
  const element = div("control", ...children);
  refreshers.set(element, refresh);
  return element;
}

/** Tells the workbench, which updates the page and puts any error beside this element. */
export function announce(element: Element): void {
  element.dispatchEvent(new Event("setting", { bubbles: true }));
}

const labelled = (text: string, ...children: Node[]): HTMLElement =>
  el("label", {}, el("span", {}, text), ...children);

export class Controls<Settings extends object> {
  constructor(readonly settings: Settings) {}

  #set(key: keyof Settings, value: unknown, element: Element, then?: () => void): void {
    this.settings[key] = value as Settings[keyof Settings];
    then?.();
    announce(element);
  }

  /** Goes through a list of values. */
  slider(
    label: string,
    key: KeyOf<Settings, number>,
    values: readonly number[],
    show: (value: number) => string = String,
  ): HTMLElement {
    const input = el("input", { type: "range", max: String(values.length - 1), ariaLabel: label });
    const shown = el("b");
    input.oninput = () => this.#set(key, values[input.valueAsNumber], input);
    const refresh = (): void => {
      const value = this.settings[key] as number;
      input.valueAsNumber = values.indexOf(value);
      input.ariaValueText = show(value);
      setText(shown, show(value));
      setProperties(input, { filled: `${(100 * input.valueAsNumber) / (values.length - 1)}%` });
    };
    return control(refresh, labelled(label, shown, input));
  }

  choice<Key extends KeyOf<Settings, string>>(
    label: string,
    key: Key,
    values: readonly Settings[Key][],
    then?: () => void,
  ): HTMLElement {
    const inputs = values.map((value) => {
      const input = el("input", { type: "radio", name: String(key) });
      input.onchange = () => this.#set(key, value, input, then);
      return input;
    });
    const options = inputs.map((input, n) => el("label", {}, input, String(values[n])));
    const refresh = (): void => {
      inputs[values.indexOf(this.settings[key])].checked = true;
    };
    const group = el("div", { className: "segments", role: "radiogroup", ariaLabel: label }, ...options);
    return control(refresh, el("span", { ariaHidden: "true" }, label), group);
  }

  toggle(label: string, key: KeyOf<Settings, boolean>): HTMLElement {
    const input = el("input", { type: "checkbox", role: "switch" });
    input.onchange = () => this.#set(key, input.checked, input);
    const refresh = (): void => {
      input.checked = this.settings[key] as boolean;
    };
    return control(refresh, el("label", { className: "toggle" }, input, label));
  }

  /** Applies on Enter, on leaving, and unless `eager` is false after a pause in typing. */
  text(label: string, key: KeyOf<Settings, string>, { placeholder = "", eager = true } = {}): HTMLElement {
    const input = el("textarea", {
      rows: 1,
      placeholder,
      ariaLabel: label,
      spellcheck: false,
      autocapitalize: "off",
      enterKeyHint: "go",
    });
    let timer: ReturnType<typeof setTimeout> | undefined;
    let applied: string | undefined;
    const apply = (): void => {
      clearTimeout(timer);
      applied = input.value.trim();
      this.#set(key, applied, input);
    };
    input.onblur = () => input.value.trim() !== applied && apply();
    input.oninput = () => {
      clearTimeout(timer);
      if (eager) timer = setTimeout(apply, TYPING_PAUSE_MILLISECONDS);
    };
    input.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      apply();
    };
    const refresh = (): void => {
      if (applied !== this.settings[key]) input.value = applied = this.settings[key] as string;
    };
    return control(refresh, labelled(label, input));
  }

  /** Takes a file that is chosen here or dropped on `target`, and offers the sample again. */
  file(key: KeyOf<Settings, Source>, sample: string, formats: string, target: HTMLElement): HTMLElement {
    const input = el("input", { type: "file", ariaLabel: `Open a file: ${formats}` });
    const name = el("b");
    const back = button("Back to the sample", () => {
      this.settings[key] = sample as Settings[typeof key];
      input.focus();
    });
    const take = (files?: FileList | null): void => {
      if (files?.length) this.#set(key, files[0], input);
      input.value = "";
    };
    input.onchange = () => take(input.files);
    target.ondragover = ({ dataTransfer }) => {
      target.classList.toggle("dropping", dataTransfer?.types.includes("Files") === true);
    };
    target.ondragleave = () => target.classList.remove("dropping");
    target.ondrop = ({ dataTransfer }) => {
      target.classList.remove("dropping");
      take(dataTransfer?.files);
    };
    const refresh = (): void => {
      setText(name, nameOf(this.settings[key] as Source));
      back.hidden = this.settings[key] === sample;
    };
    return control(
      refresh,
      el("label", { className: "file" }, input, name, `Drop or choose your own: ${formats}`),
      back,
    );
  }
}

export function button(label: string, act: () => void, className = ""): HTMLButtonElement {
  const element = el("button", { type: "button", className }, label);
  element.onclick = () => {
    act();
    announce(element);
  };
  return element;
}

export function copyButton(label: string, text: () => string): HTMLButtonElement {
  const element = el("button", { type: "button", ariaLive: "polite" }, label);
  element.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text());
      setText(element, "Copied");
    } catch (error) {
      setText(element, "Not allowed: select it instead");
      element.title = messageOf(error);
    }
    setTimeout(() => setText(element, label), 2000);
  };
  return element;
}

/** From `first` to `last`, both included. */
export function range(first: number, last: number, step = 1): number[] {
  const length = Math.round((last - first) / step) + 1;
  return Array.from({ length }, (_, n) => Number((first + n * step).toFixed(6)));
}

export const powersOfTwo = (first: number, last: number): number[] =>
  range(Math.log2(first), Math.log2(last)).map((power) => 2 ** power);
