// A file on S3 or a web server, which readers of tables take in ranges as they would a File on a page.
import { fail } from "../core/errors.ts";
import type { RangeReader } from "../io/stores/store.ts";
import type { Place } from "../zarr/location.ts";

export class RemoteFile extends Blob {
  private constructor(
    readonly name: string,
    readonly reader: RangeReader,
    readonly start: number,
    readonly end: number,
  ) {
    super([]);
  }

  static async open({ store, path }: Place, signal?: AbortSignal): Promise<RemoteFile> {
    const [name, reader] = [store.show(path), store.open?.(path, signal)];
    if (!reader || !(await reader.read({ offset: 0, length: 1 })))
      fail("FILE_ACCESS", `Cannot read ${name}: there is no such file.`);
    return new RemoteFile(name, reader, 0, reader.length ?? 0);
  }

  override get size(): number {
    return this.end - this.start;
  }

  override slice(start = 0, end = this.size): RemoteFile {
    return new RemoteFile(this.name, this.reader, this.start + start, this.start + end);
  }

  override async arrayBuffer(): Promise<ArrayBuffer> {
    const bytes = this.size === 0 ? [] : await this.reader.read({ offset: this.start, length: this.size });
    if (bytes?.length !== this.size)
      fail("FILE_ACCESS", `Cannot read ${this.name}: it was cut short meanwhile.`);
    return new Uint8Array(bytes).buffer;
  }
}
