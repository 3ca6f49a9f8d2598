// Cuts the declarations that `tsc` wrote down to those that the package's exports reach. The rest would double the
// number of files, and would make users' compilers ask for the types of Node, the DOM and optional packages.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { posix } from "node:path";
import { parseAst } from "rolldown/parseAst";

/** Types of the platform that the API names. Each merges with the real one, and stands in where that is absent. */
const GLOBALS = [
  "AbortSignal",
  "Blob",
  "HTMLCanvasElement",
  "OffscreenCanvas",
  "RequestInit",
  "Response",
  "URL",
];
const REFERENCES = ["typeName", "exprName", "expression", "superClass", "left", "object"];

/** The names that a declaration uses, and the modules that it names in `import("...")`. */
function* usesOf(node) {
  if (node.type === "TSImportType") yield { from: node.source.value, name: node.qualifier.name };
  for (const [key, child] of Object.entries(node)) {
    if (!child || typeof child !== "object") continue;
    const isReference = REFERENCES.includes(key) || (key === "key" && node.computed);
    if (child.type === "Identifier" && isReference) yield { name: child.name };
    else yield* usesOf(child);
  }
}

class Declarations {
  static all = new Map();
  /** What each name is: declarations here, or an import or a re-export. */
  #parts = [];
  #kept = new Set();
  #globals = new Set();

  static at(path) {
    if (!Declarations.all.has(path)) Declarations.all.set(path, new Declarations(path));
    return Declarations.all.get(path);
  }

  constructor(path) {
    this.path = path;
    const text = readFileSync(path, "utf8");
    let end = 0;
    for (const statement of parseAst(text, { lang: "dts" }).body) {
      this.#parts.push(...partsOf(statement, text.slice(end, statement.end).trim()));
      end = statement.end;
    }
  }

  keepAll() {
    for (const { name } of this.#parts) this.keep(name);
  }

  keep(name) {
    if (this.#kept.has(name)) return;
    this.#kept.add(name);
    const parts = this.#parts.filter((part) => part.name === name);
    if (parts.length === 0 && GLOBALS.includes(name)) this.#globals.add(name);
    for (const use of parts.flatMap(({ uses }) => uses)) {
      if (use.from && !use.from.startsWith("."))
        throw new Error(`The public types need ${use.from}: ${this.path}`);
      const path = use.from && posix.join(posix.dirname(this.path), use.from).replace(/\.[jt]s$/, ".d.ts");
      (path ? Declarations.at(path) : this).keep(use.name);
    }
  }

  text() {
    const kept = this.#parts.filter(({ name }) => this.#kept.has(name)).map(({ text }) => text);
    const globals = [...this.#globals].map((name) => `    interface ${name} {}\n`).join("");
    return [
      ...(/Disposable\b|Symbol\.(asyncD|d)ispose/.test(kept.join())
        ? ['/// <reference lib="esnext.disposable" />']
        : []),
      ...kept,
      ...(globals ? [`declare global {\n${globals}}`] : []),
      "export {};\n",
    ].join("\n");
  }
}

/** Imports and re-exports are taken apart, so that each name can stay or go. */
function partsOf(statement, text) {
  const from = statement.source?.value.replace(/\.ts$/, ".js");
  if (statement.specifiers?.length > 0) {
    const verb = statement.type === "ImportDeclaration" ? "import" : "export";
    return statement.specifiers.map((specifier) => {
      const { imported, local, exported } = specifier;
      const [original, name] = verb === "import" ? [imported?.name, local.name] : [local.name, exported.name];
      const kind = [statement, specifier].some((node) => node[`${verb}Kind`] === "type") ? " type" : "";
      const alias = original === name ? name : `${original} as ${name}`;
      const text = `${verb}${kind} { ${alias} }${from ? ` from "${from}"` : ""};`;
      return { name, text, uses: [{ from, name: original }] };
    });
  }
  const declaration = statement.declaration ?? statement;
  const { id } = declaration.declarations?.[0] ?? declaration;
  return id ? [{ name: id.name, text, uses: [...usesOf(declaration)] }] : [];
}

export function trimTypes() {
  const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
  for (const built of Object.values(exports))
    if (built.endsWith(".js")) Declarations.at(posix.join(built.replace(/\.js$/, ".d.ts"))).keepAll();
  for (const name of readdirSync("dist", { recursive: true })) {
    const path = `dist/${name.replaceAll("\\", "/")}`;
    if (Declarations.all.has(path)) writeFileSync(path, Declarations.at(path).text());
    else if (path.endsWith(".d.ts")) rmSync(path);
  }
}
