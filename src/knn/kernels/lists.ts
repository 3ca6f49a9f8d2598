// The lists of the K best so far, each sorted by rank and then by row. Empty places have the row -1.
import { times } from "../../core/numbers.ts";
import type { Span } from "../../engine/language/control.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import { bits, formatOf } from "../../engine/language/math/format.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import { convert, type Operand } from "../../engine/language/values.ts";
import { type Entry, Heap } from "../../engine/primitives/sort/heap.ts";
import type { Packet } from "./packet.ts";

/** Of two entries `[rank, row]`. Ranks are not negative, so their bits are in order, and a lower row is worth one bit. */
export function precedes([rank, row]: Entry, [otherRank, otherRow]: Entry): Value {
  const ownRow = convert(row, formatOf(rank).integer);
  return f`(${ownRow} < ${otherRow} ? ${bits(rank)} - 1 : ${bits(rank)}) < ${bits(otherRank)}`;
}

/** Where answers go, `count` for each query. */
export interface Answers {
  readonly distances: KernelArray;
  readonly indices: KernelArray;
  readonly count: Operand;
  /** An entry as the caller sees it. */
  present(entry: Entry): Entry;
}

export interface List {
  /** Empties it. Only ranks below `limit` can enter. */
  clear(limit: Value): void;
  last(): Entry;
  /** Leaves alone the lanes whose entries all come first. */
  insert(entry: Entry): void;
  write(): void;
}

/** `count` entries of a vector each, in memory of the task's own. */
export class Shelves {
  readonly ranks: KernelArray;
  readonly rows: KernelArray;

  constructor(
    readonly packet: Packet,
    count: number,
  ) {
    const { k, spec, rowType } = packet.scene;
    this.ranks = k.privateArray(spec.dtype, count * k.lanes);
    this.rows = k.privateArray(rowType, count * k.lanes);
  }

  get(place: Operand): Entry {
    return [this.ranks.load(this.#at(place)), this.rows.load(this.#at(place))];
  }

  set(place: Operand, [rank, row]: readonly Operand[]): void {
    this.ranks.store(this.#at(place), rank);
    this.rows.store(this.#at(place), row);
  }

  write({ distances, indices, count, present }: Answers): void {
    const { packet } = this;
    const { k } = packet.scene;
    k.for(0, count, (place) => this.set(place, present(this.get(place))));
    packet.eachLane(packet.active, (lane, query) =>
      k.for(0, count, (place) => {
        const [from, to] = [f`${place} * ${k.lanes} + ${lane}`, f`${query} * ${count} + ${place}`];
        distances.store(to, this.ranks.load(from));
        indices.store(to, this.rows.load(from));
      }),
    );
  }

  #at(place: Operand): Span {
    const { k } = this.packet.scene;
    return k.span(f`${place} * ${k.lanes}`);
  }
}

function either(condition: Operand, yes: Entry, no: Entry): Entry {
  return yes.map((value, n) => f`${condition} ? ${value} : ${no[n]}`);
}

/** Unrolled and without a branch, so that it can stay in registers. */
export function registerList(packet: Packet, answers: Answers): List {
  const { k, spec, rowType } = packet.scene;
  const count = answers.count as number;
  const ranks = times(count, () => k.variable(k.splat(0), spec.dtype));
  const rows = times(count, () => k.variable(k.splat(0), rowType));
  const get = (place: number): Entry => [ranks[place].get(), rows[place].get()];
  const shelves = new Shelves(packet, count);
  return {
    clear(limit) {
      for (const rank of ranks) rank.set(limit);
      for (const row of rows) row.set(-1);
    },
    last: () => get(count - 1),
    insert(entry) {
      let here = get(count - 1);
      for (let place = count - 1; place >= 0; place--) {
        const [rank, row] = [
          f`least(${entry[0]}, ${here[0]})`,
          f`${precedes(entry, here)} ? ${entry[1]} : ${here[1]}`,
        ];
        const before = place > 0 ? get(place - 1) : undefined;
        ranks[place].set(before ? f`greatest(${before[0]}, ${rank})` : rank);
        rows[place].set(before ? f`${precedes(entry, before)} ? ${before[1]} : ${row}` : row);
        here = before ?? here;
      }
    },
    write() {
      for (let place = 0; place < count; place++) shelves.set(place, get(place));
      shelves.write(answers);
    },
  };
}

/** Insertion from the end, which stops as soon as no lane moves. */
export function arrayList(packet: Packet, answers: Answers): List {
  const { k } = packet.scene;
  const count = answers.count as number;
  const shelves = new Shelves(packet, count);
  return {
    clear: (limit) => k.for(0, count, (place) => shelves.set(place, [limit, -1])),
    last: () => shelves.get(count - 1),
    insert(entry) {
      const place = k.variable(count - 1);
      const settled = either(precedes(entry, shelves.get(place)), entry, shelves.get(place));
      const [rank, row] = settled.map((value) => k.variable(value));
      k.while(
        () => f`${place} > 0`,
        () => {
          const before = shelves.get(f`${place} - 1`);
          const moves = precedes(entry, before);
          k.if(f`!${packet.lanesWhere(moves)}`, () => k.break());
          shelves.set(place, either(moves, before, [rank.get(), row.get()]));
          const [nextRank, nextRow] = either(moves, entry, before);
          rank.set(nextRank);
          row.set(nextRow);
          place.set(f`${place} - 1`);
        },
      );
      shelves.set(place, [rank, row]);
    },
    write: () => shelves.write(answers),
  };
}

/** A heap for each lane in the answers themselves, so that the count need not be known while recording. */
export function heapList(packet: Packet, { distances, indices, count, present }: Answers): List {
  const { k } = packet.scene;
  const [tops, offered] = [new Shelves(packet, 1), new Shelves(packet, 1)];
  const heapOf = (query: Value): Heap => new Heap(k, [distances, indices], f`${query} * ${count}`, precedes);
  return {
    clear(limit) {
      tops.set(0, [limit, -1]);
      packet.eachLane(packet.active, (_, query) =>
        k.for(0, count, (place) => heapOf(query).set(place, [limit, -1])),
      );
    },
    last: () => tops.get(0),
    insert(entry) {
      offered.set(0, entry);
      packet.eachLane(packet.lanesWhere(precedes(entry, tops.get(0))), (lane, query) => {
        const heap = heapOf(query);
        heap.sink(0, count, [offered.ranks.load(lane), offered.rows.load(lane)]);
        const [rank, row] = heap.get(0);
        tops.ranks.store(lane, rank);
        tops.rows.store(lane, row);
      });
    },
    write: () =>
      packet.eachLane(packet.active, (_, query) => {
        const heap = heapOf(query);
        heap.drain(f`index(${count})`);
        k.for(0, count, (place) => heap.set(place, present(heap.get(place))));
      }),
  };
}
