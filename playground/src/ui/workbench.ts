// What every page has: a view, controls, a rate, facts, a place for errors, and the code that ran.
import type { Code } from "./code.ts";
import { copyButton, refreshControls } from "./controls.ts";
import { div, el, setText } from "./dom.ts";
import { messageOf } from "./format.ts";
import { Rate } from "./rate.ts";

export class Workbench {
  readonly view = div("view");
  readonly hint = el("p", { id: "hint" });
  readonly controls = div("controls");
  readonly rate = new Rate();
  readonly root: HTMLElement;
  readonly #facts = el("dl", { className: "facts" });
  readonly #notes = el("p", { className: "notes" });
  readonly #error = el("p", { id: "error", className: "error", role: "alert" });
  readonly #code = el("code");
  #shownFacts = "";
  #lastChanged: Element | undefined;

  constructor(parent: HTMLElement, onChange: () => void) {
    const copy = copyButton("Copy code", () => this.#code.textContent ?? "");
    this.root = div(
      "workbench",
      el(
        "section",
        { className: "card result", ariaLabel: "Result" },
        this.view,
        this.hint,
        this.#facts,
        this.#notes,
      ),
      el(
        "section",
        { className: "card panel", ariaLabel: "Settings" },
        this.rate.element,
        this.#error,
        this.controls,
      ),
      el(
        "section",
        { className: "card source" },
        el(
          "header",
          {},
          el("h2", {}, "The code that ran"),
          el("p", {}, "with ", el("mark", {}, "your values")),
          copy,
        ),
        el("pre", { tabIndex: 0, role: "region", ariaLabel: "Code" }, this.#code),
      ),
    );
    this.root.addEventListener("setting", ({ target }) => {
      this.#lastChanged = target as Element;
      onChange();
    });
    parent.replaceChildren(this.root);
  }

  /** Runs an update. If it fails, the error goes under the control that was last changed, and stays until one succeeds. */
  async attempt<Result>(update: () => Promise<Result>, signal: AbortSignal): Promise<Result | undefined> {
    const [cause, slow] = [this.#lastChanged, setTimeout(() => this.root.classList.add("slow"), 400)];
    this.root.ariaBusy = "true";
    refreshControls(this.controls);
    try {
      const result = await update();
      if (this.#error.textContent) this.#showError("");
      return result;
    } catch (error) {
      if (!signal.aborted && messageOf(error) !== this.#error.textContent)
        this.#showError(messageOf(error), cause);
      return undefined;
    } finally {
      clearTimeout(slow);
      if (!signal.aborted) refreshControls(this.controls);
      this.root.classList.remove("slow");
      this.root.ariaBusy = "false";
    }
  }

  #showError(message: string, cause?: Element): void {
    for (const input of this.controls.querySelectorAll("[aria-invalid]"))
      for (const name of ["aria-invalid", "aria-describedby"]) input.removeAttribute(name);
    cause?.setAttribute("aria-invalid", "true");
    cause?.setAttribute("aria-describedby", this.#error.id);
    const control = cause?.closest(".control:not(.row *), .row");
    if (control) control.after(this.#error);
    else this.controls.before(this.#error);
    setText(this.#error, message);
    this.root.classList.toggle("failed", message !== "");
  }

  showFacts(facts: Record<string, string>, notes: readonly string[] = []): void {
    setText(this.#notes, notes.join(" "));
    if (JSON.stringify(facts) === this.#shownFacts) return;
    this.#shownFacts = JSON.stringify(facts);
    this.#facts.replaceChildren(
      ...Object.entries(facts).map(([name, value]) => div("", el("dt", {}, name), el("dd", {}, value))),
    );
  }

  showCode(snippet: Code): void {
    // A value that changes at every frame must not undo a selection.
    const selection = getSelection();
    if (selection?.type === "Range" && this.#code.contains(selection.anchorNode)) return;
    if (snippet.text !== this.#code.textContent) this.#code.replaceChildren(...snippet.render());
  }
}
