// Compiled objects on disk. `<key>` holds the hash of the object `<hash>.so`, `<hash>.o` or `<hash>.cubin`, or of a record
// `<hash>.json`. Both appear only by rename, because loading a truncated or half-replaced object crashes the process.
import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { homedir, platform, tmpdir } from "node:os";
import { dirname, join, parse, resolve } from "node:path";
import { messageOf } from "../../../core/errors.ts";
import { environment } from "../../../core/runtime.ts";
import { pruneIfDue } from "./prune.ts";

function sha256(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

/** Work in the background does not keep the process alive, and ends with it. */
export type Urgency = "awaited" | "background";

export interface Order {
  readonly source: string;
  readonly output: string;
  /** For the compiler's own temporary files: it is known to be writable. */
  readonly folder: string;
  readonly urgency: Urgency;
  /** The paths of objects to link in. */
  readonly linked: readonly string[];
}

type Wish = Omit<Order, "output" | "folder">;

export interface ObjectCompiler {
  /** Changes whenever the same source might give different code: with the compiler, its flags or the processor. */
  readonly identity: string;
  readonly extension: "so" | "o" | "cubin";
  compile(order: Order): Promise<void>;
}

export class ObjectCache {
  #folder: string;
  #temporary = false;

  constructor(
    readonly compiler: ObjectCompiler,
    readonly note: (text: string) => void,
  ) {
    this.#folder = "~/.cache/nearfield";
    try {
      this.#folder = preferredFolder();
      ensurePrivateFolder(this.#folder);
    } catch (error) {
      this.#retreat(error);
    }
  }

  /** Gives `open` the path of a sound object for this source, if there is one. */
  find<T>(
    source: string,
    open: (path: string) => T,
    extension: string = this.compiler.extension,
  ): T | undefined {
    const pointer = join(this.#folder, this.#keyOf(source));
    return fs.existsSync(pointer)
      ? this.#open(() => fs.readFileSync(pointer, "utf8"), extension, open)
      : undefined;
  }

  /** Lets later processes find the object at `path`, and some facts about it, without its source. */
  remember(alias: string, path: string, facts: object): void {
    const draft = join(this.#folder, `${randomUUID()}.tmp`);
    try {
      fs.writeFileSync(draft, JSON.stringify([parse(path).name, facts]));
      this.#publish(draft, alias, "json");
    } catch {
      // The disk is full, and they will go by its source.
      fs.rmSync(draft, { force: true });
    }
  }

  recall<Facts, T>(alias: string, open: (path: string, facts: Facts) => T): T | undefined {
    const record = this.find(
      alias,
      (path): [string, Facts] => JSON.parse(fs.readFileSync(path, "utf8")),
      "json",
    );
    return (
      record &&
      this.#open(
        () => record[0],
        this.compiler.extension,
        (path) => open(path, record[1]),
      )
    );
  }

  /** Leaves a hint for later processes. It is pruned as a pointer is, and nothing rests on it. */
  mark(text: string): void {
    const key = this.#keyOf(text);
    try {
      fs.writeFileSync(join(this.#folder, key), key, { flag: "wx" });
    } catch {
      // It is there already, or the disk is full.
    }
  }

  isMarked(text: string): boolean {
    try {
      // Reading, unlike looking, counts as a use.
      return fs.readFileSync(join(this.#folder, this.#keyOf(text))).length > 0;
    } catch {
      return false;
    }
  }

  #keyOf(source: string): string {
    return sha256(`${this.compiler.identity}\n${source}`);
  }

  /** `find`, which compiles if need be. */
  async load<T>(
    source: string,
    open: (path: string) => T,
    urgency: Urgency = "awaited",
    linked: Order["linked"] = [],
  ): Promise<T> {
    const cached = this.find(source, open);
    if (cached !== undefined) return cached;
    const loaded = open(await this.#buildAnywhere({ source, urgency, linked }));
    // Only compiling makes the cache grow, so a process that finds all its kernels never looks. Nothing waits for it.
    if (!this.#temporary) pruneIfDue(this.#folder).catch(() => undefined);
    return loaded;
  }

  async #buildAnywhere(wish: Wish): Promise<string> {
    const [folder, temporary] = [this.#folder, this.#temporary];
    try {
      return await this.#build(folder, wish);
    } catch (error) {
      // The folder may have filled up or changed since it was opened.
      if (temporary || !/^E[A-Z]+:|space|quota/.test(messageOf(error))) throw error;
      if (!this.#temporary) this.#retreat(error);
      return this.#build(this.#folder, wish);
    }
  }

  #open<T>(hashOf: () => string, extension: string, open: (path: string) => T): T | undefined {
    const path = this.#soundPath(hashOf, extension);
    try {
      return path === undefined ? undefined : open(path);
    } catch (error) {
      // Another process may have pruned it just now.
      if (fs.existsSync(path as string)) throw error;
      return undefined;
    }
  }

  #soundPath(hashOf: () => string, extension: string): string | undefined {
    try {
      const hash = hashOf();
      const path = join(this.#folder, `${hash}.${extension}`);
      if (/^[0-9a-f]{64}$/.test(hash) && sha256(fs.readFileSync(path)) === hash) return path;
    } catch (error) {
      // Missing counts as pruned, and unreadable as damaged.
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    }
    this.note(`The kernel cache in ${this.#folder} had damaged entries, which were compiled again.`);
    return undefined;
  }

  async #build(folder: string, wish: Wish): Promise<string> {
    ensurePrivateFolder(folder);
    const draft = join(folder, `${randomUUID()}.tmp`);
    try {
      await this.compiler.compile({ ...wish, output: draft, folder });
      return this.#publish(draft, wish.source, this.compiler.extension);
    } finally {
      fs.rmSync(draft, { force: true });
    }
  }

  #publish(draft: string, source: string, extension: string): string {
    const [folder, hash] = [dirname(draft), sha256(fs.readFileSync(draft))];
    const path = join(folder, `${hash}.${extension}`);
    fs.renameSync(draft, path);
    fs.writeFileSync(draft, hash);
    fs.renameSync(draft, join(folder, this.#keyOf(source)));
    return path;
  }

  /** Goes on in a folder that lasts as long as the process. */
  #retreat(cause: unknown): void {
    const problem = `kernel cache ${this.#folder} cannot be used (${messageOf(cause)})`;
    let folder: string;
    try {
      folder = fs.mkdtempSync(join(tmpdir(), "nearfield-"));
    } catch (error) {
      throw new Error(`the ${problem}, nor can a temporary folder (${messageOf(error)})`);
    }
    process.once("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
    this.note(
      `The ${problem}, so every run compiles again. Set NEARFIELD_CACHE to a private, writable folder.`,
    );
    this.#folder = folder;
    this.#temporary = true;
  }
}

function preferredFolder(): string {
  const chosen = environment("NEARFIELD_CACHE");
  if (chosen) return resolve(chosen);
  const caches =
    environment("XDG_CACHE_HOME") ?? join(homedir(), platform() === "darwin" ? "Library/Caches" : ".cache");
  return resolve(caches, "nearfield");
}

/** Whoever can write to the folder can run code as this user. */
function ensurePrivateFolder(folder: string): void {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  fs.accessSync(folder, fs.constants.W_OK);
  const { uid, mode } = fs.statSync(folder);
  const user = process.getuid?.();
  if (user !== undefined && (uid !== user || mode & 0o022)) throw new Error("other users can write to it");
}
