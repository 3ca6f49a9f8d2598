// Renders a kernel as C that runs it the way a GPU does: one invocation for each item, in workgroups. An invocation
// returns at a barrier and is resumed there, so whatever may live across one is kept in a frame of its own.
import { byteSize } from "../../../dist/core/dtypes.js";
import { fixedBytes, uniformOffset } from "../../../dist/engine/devices/cpu/arguments.js";
import { Prelude } from "../../../dist/engine/devices/native/prelude.js";
import { CWriter } from "../../../dist/engine/devices/native/render.js";
import { walk } from "../../../dist/engine/language/ir.js";
import { lower } from "../../../dist/engine/language/lower.js";

/** Fills memory whose contents are unspecified. As a float or an integer of any width, it is huge. */
export const GARBAGE = 0x7b;

/**
 * The items of `run` are workgroups. The kernel's last two uniforms must be the number of its own items, and the
 * address of an int32 that is set if the members of a workgroup stop at different barriers.
 */
export function renderWorkgroups(kernel) {
  const writer = new InvocationWriter(lower(kernel, 0, () => false));
  return { source: writer.text(), stackBytes: writer.stackBytes() };
}

const hasBarrier = (statements) => [...walk(statements)].some(({ kind }) => kind === "barrier");

/** The values of the blocks that have a barrier in them. */
function* valuesAcrossBarriers(statements) {
  if (!hasBarrier(statements)) return;
  for (const { kind, value, body = [], yes = [], no = [] } of statements) {
    if (kind === "let") yield value;
    for (const block of [body, yes, no]) yield* valuesAcrossBarriers(block);
  }
}

const totalBytes = (memories) => memories.reduce((sum, memory) => sum + fixedBytes(memory), 0);

class InvocationWriter extends CWriter {
  barrier = ["frame->line = __LINE__; return; case __LINE__:;"];
  #types = new Prelude();
  #shared;
  #kept;

  constructor(kernel) {
    const waits = hasBarrier(kernel.body);
    const inSpace = (space) => kernel.memories.filter((memory) => memory.space === space);
    const kept = {
      arrays: waits ? inSpace("private") : [],
      locals: waits ? kernel.locals : [],
      values: new Set(valuesAcrossBarriers(kernel.body)),
    };
    const memories = [...inSpace("buffer"), ...(waits ? [] : inSpace("private"))];
    super({ ...kernel, memories, locals: waits ? [] : kernel.locals });
    this.#shared = inSpace("group");
    this.#kept = kept;
  }

  stackBytes() {
    const { arrays, locals, values } = this.#kept;
    const frameBytes = 64 + totalBytes(arrays) + byteSize("int64") * (locals.length + values.size);
    return totalBytes(this.#shared) + this.kernel.groupSize * frameBytes;
  }

  text() {
    const { arrays, locals, values } = this.#kept;
    const array = ({ dtype, id, length }) => `${this.#types.type(dtype)} m${id}[${length}];`;
    const scalar = (prefix) => (each) => `${this.#types.type(each.type)} ${super.name(prefix, each)};`;
    const fields = [...arrays.map(array), ...locals.map(scalar("x")), ...[...values].map(scalar("v"))];
    const shared = this.#shared.map(array);
    return `${this.#types.text()}
typedef struct { ${shared.join(" ")} } Group;
typedef struct { Group *group; long long place; int line; ${fields.join(" ")} } Frame;
typedef struct { Group group; Frame frames[${this.kernel.groupSize}]; } Workgroup;

#define frame ((Frame *)scratch)
#define member frame->place
${this.#shared.map(({ id }) => `#define m${id} frame->group->m${id}`).join("\n")}
${arrays.map(({ id }) => `#define m${id} frame->m${id}`).join("\n")}
#define run invoke
${super.text().replace("void run(", "static void run(")}
#undef run
${this.#dispatcher()}`;
  }

  name(prefix, of) {
    const isKept = prefix === "x" ? this.#kept.locals.length > 0 : this.#kept.values.has(of);
    return `${isKept ? "frame->" : ""}${super.name(prefix, of)}`;
  }

  define(value) {
    const lines = super.define(value);
    return this.#kept.values.has(value) ? lines.map((line) => line.replace(/^const \w+ /, "")) : lines;
  }

  block(statements) {
    const lines = super.block(statements);
    if (statements !== this.kernel.body) return lines;
    return ["switch (frame->line) { case 0:;", ...lines, "}", "frame->line = 0;"];
  }

  /** Members take turns from either end, so that a missing barrier shows whichever way the data flows. */
  #dispatcher() {
    const { groupSize, lanes, uniforms } = this.kernel;
    const [sizeAt, reportAt] = [2, 1].map((back) => uniformOffset(this.kernel, uniforms.length - back));
    return `void run(const char *args, Workgroup *all, long long first, long long last) {
  const long long size = *(const long long *)(args + ${sizeAt});
  for (long long group = first; group < last; group++) {
    __builtin_memset(all, ${GARBAGE}, sizeof *all);
    for (int phase = 0; phase == 0 || all->frames[0].line != 0; phase++) {
      for (int turn = 0; turn < ${groupSize}; turn++) {
        const int place = (group + phase) % 2 ? turn : ${groupSize - 1} - turn;
        Frame *const own = all->frames + place;
        if (phase == 0) own->group = &all->group, own->place = place, own->line = 0;
        const long long begin = (group * ${groupSize} + place) * ${lanes}, end = begin + ${lanes};
        invoke(args, (char *)own, begin < size ? begin : size, end < size ? end : size);
      }
      for (int place = 1; place < ${groupSize}; place++) {
        if (all->frames[place].line == all->frames[0].line) continue;
        **(int *const *)(args + ${reportAt}) = 1;
        return;
      }
    }
  }
}
`;
  }
}
