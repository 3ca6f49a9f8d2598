// New contents for a folder, written out of sight within it. The old contents stay whole until the new ones are.
//
//   .nearfield-job/ID/new   what is being written
//   .nearfield-job/ID/old   what it replaces, from the decision to the end
//   .nearfield-job/ID/live  a marker, renamed to decided, cleared and published as the new contents come in
//
// Renaming `live` is the decision, and deleting it supersedes the writer, so only one of the two can happen. After the
// decision any process can do the rest.
import { disk } from "#disk";
import { fail } from "../../core/errors.ts";
import { joinKey, type Store } from "../stores/store.ts";
import { storeWithin } from "../stores/within.ts";
import { type Mover, WORK_FOLDER } from "./mover.ts";
import { objectMover } from "./objects.ts";

/** In the order that a draft passes through them. */
const STATES = ["live", "decided", "cleared", "published"] as const;
export type DraftState = (typeof STATES)[number];

/** The field of a marker's JSON. Away from a disk, a marker stands for a moment in place of each file that goes. */
export const MARKER_FIELD = "nearfield_unfinished";

export function newDraftId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(6));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export class Draft {
  /** The key of its own folder, where its writer may keep other things too. */
  readonly work: string;
  readonly #mover: Mover;
  #madeFolder = false;

  /** `indexes` are the names of the files that make a folder open, with those that decide it first. */
  constructor(
    readonly store: Store,
    readonly folder: string,
    readonly id: string,
    readonly indexes: readonly string[],
  ) {
    this.work = joinKey(folder, `${WORK_FOLDER}/${id}`);
    const [site, pathOf] = [{ folder, work: this.work, indexes }, store.pathOf?.bind(store)];
    this.#mover = pathOf && disk ? disk.folderMover(pathOf, site) : objectMover(store, site);
  }

  /** Those that writers have in a folder, whether they still run or not. */
  static async allIn(store: Store, folder: string, indexes: readonly string[]): Promise<Draft[]> {
    const { folders = [] } = (await store.list?.(joinKey(folder, WORK_FOLDER))) ?? {};
    return folders.map((id) => new Draft(store, folder, id, indexes));
  }

  /** Where to write. */
  contents(isDurable = false): Store {
    return storeWithin(this.store, `${this.work}/new`, { shownAs: this.folder, isDurable });
  }

  async #has(state: DraftState): Promise<boolean> {
    return (await this.store.get(`${this.work}/${state}`)) !== undefined;
  }

  /** Undefined before it is claimed, and once it is superseded or removed. */
  async state(): Promise<DraftState | undefined> {
    for (const state of STATES) if (await this.#has(state)) return state;
    return undefined;
  }

  /** Whether the old contents have begun to go, and the new ones have not all come. */
  async isHalfway(): Promise<boolean> {
    return (await this.#has("decided")) || this.#has("cleared");
  }

  /** Supersedes every other writer of the folder. Of two that begin at once, at least one sees the other. */
  async claim(isDurable = false): Promise<void> {
    const { store, folder } = this;
    this.#madeFolder = store.stamp?.(folder) === undefined;
    this.#mover.begin();
    const marker = new TextEncoder().encode(JSON.stringify({ [MARKER_FIELD]: this.id }));
    await store.set?.(`${this.work}/live`, [marker], undefined, { isDurable });
    for (const other of await Draft.allIn(store, folder, this.indexes)) {
      if (other.id === this.id) continue;
      await store.delete?.(`${other.work}/live`);
      await other.finish();
      await other.discard();
    }
  }

  /** Carries a decision through, whoever made it. */
  async finish(): Promise<void> {
    if (await this.#has("decided")) {
      await this.store.delete?.(`${this.work}/live`);
      await this.#mover.clear();
      await this.#mover.advance("decided", "cleared");
    }
    if (await this.#has("cleared")) {
      await this.#mover.fill();
      await this.#mover.advance("cleared", "published");
    }
  }

  /** Doing it twice is harmless. */
  async publish(): Promise<void> {
    let isDecided = false;
    if (!(await this.isHalfway()) && (await this.#has("live"))) {
      await this.#mover.prepare();
      isDecided = await this.#mover.advance("live", "decided");
    }
    // After the decision a fault would leave the folder closed, so it is worth a second try.
    await this.finish().catch(() => this.finish());
    if (!isDecided && !(await this.#has("published"))) this.refuseSuperseded();
  }

  refuseSuperseded(): never {
    return fail(
      "FILE_ACCESS",
      `Cannot write ${this.store.show(this.folder)}: another writer has taken it over, or it was removed.`,
    );
  }

  /** Removes a folder of its writer's. */
  remove(name: string): Promise<void> {
    return this.#mover.remove(joinKey(this.work, name));
  }

  /** Removes all of its work, unless that is needed to finish. The folder goes too if it is empty and was not wanted. */
  async discard(dropsFolder = this.#madeFolder): Promise<void> {
    await this.store.delete?.(`${this.work}/live`);
    if (await this.isHalfway()) return;
    await this.store.delete?.(`${this.work}/published`);
    await this.remove("");
    this.#mover.removeIfEmpty(joinKey(this.folder, WORK_FOLDER));
    if (dropsFolder) this.#mover.removeIfEmpty(this.folder);
  }
}
