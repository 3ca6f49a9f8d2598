// Reads what the package exports from its built declarations, and notes what is undocumented or leaks.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { SyntaxKind } from "typescript/ast";
import { API, SymbolFlags } from "typescript/sync";

const KINDS = {
  [SyntaxKind.FunctionDeclaration]: "function",
  [SyntaxKind.VariableDeclaration]: "constant",
  [SyntaxKind.ClassDeclaration]: "class",
  [SyntaxKind.InterfaceDeclaration]: "type",
  [SyntaxKind.TypeAliasDeclaration]: "type",
};
const METHODS = [SyntaxKind.MethodDeclaration, SyntaxKind.MethodSignature, SyntaxKind.Constructor];
const COMMENTS = /\/\*\*.*?\*\//gs;
/** Comments and strings, to be passed over; a list of choices; or a type's name. */
const TOKENS =
  /\/\*\*.*?\*\/|"[^"]*"|(?:keyof typeof |\(typeof (?=\w+\)\[number\]))(\w+)(?:\)\[number\])?|(?<![\w.])([A-Z]\w*)\b(?!\??:)/gs;

/** Members that mean the same wherever they stand, and so need no TSDoc of their own. */
const CONVENTIONS = {
  __proto__: null,
  signal: "Aborts the call.",
  onProgress: "Is told how far the call has come.",
  "[Symbol.dispose]": "Lets `using` dispose of it.",
};

const nodesOf = (symbol) => symbol.declarations.map((handle) => handle.resolve());
const isOurs = (node) => /\/dist\/(?!.*node_modules)/.test(node.getSourceFile().fileName);
const isHidden = (node) => /^(private |protected |#)/.test(node.getText());
const isStatic = (node) => node.getText().startsWith("static ");

/** The TSDoc before a declaration, as its prose and its examples. */
function commentOf(node) {
  const holder = node.kind === SyntaxKind.VariableDeclaration ? node.parent.parent : node;
  const lead = holder.getSourceFile().text.slice(holder.pos, holder.getStart());
  const text = (lead.match(COMMENTS)?.at(-1) ?? "").slice(3, -2).replace(/^ *\* ?/gm, "");
  const [prose, ...examples] = text.split("@example").map((part) => part.trim());
  return { prose, examples };
}

function textOf(node) {
  return node.getText().replace(/^(export )?(declare )?(function )?|;$/g, "");
}

class Reader {
  /** The name and page of each exported symbol, by its id. One that several subpaths export lives in the first. */
  #homes = new Map();
  problems = new Set();

  constructor(checker, entries) {
    this.checker = checker;
    this.modules = entries.map(({ specifier, types }) => ({
      specifier,
      exported: checker
        .getExportsOfModule(checker.getSymbolOfSourceFile(types))
        .map((alias) => [alias.name, this.#original(alias)]),
    }));
    for (const { specifier, exported } of this.modules)
      for (const [name, { id }] of exported)
        if (!this.#homes.has(id)) this.#homes.set(id, { name, specifier });
  }

  pages() {
    return this.modules.map(({ specifier, exported }) => ({
      specifier,
      borrowed: exported
        .map(([, { id }]) => this.#homes.get(id))
        .filter((home) => home.specifier !== specifier),
      items: exported
        .filter(([, { id }]) => this.#homes.get(id).specifier === specifier)
        .map(([name, symbol]) => this.#item(name, symbol))
        .sort((a, b) => a.name.localeCompare(b.name, "en")),
    }));
  }

  #original(symbol) {
    return symbol.flags & SymbolFlags.Alias ? this.checker.getAliasedSymbol(symbol) : symbol;
  }

  #complain(node, problem) {
    const source = node.getSourceFile().fileName.replace(/.*\/dist\/(.*)\.d\.ts$/, "src/$1.ts");
    this.problems.add(`${source}: ${problem}`);
  }

  #documented(nodes, name, usual = "") {
    const comments = nodes.map(commentOf);
    comments[0].prose ||= usual;
    // The reference itself says whose options they are.
    if (!comments[0].prose && !/^\w+Options$/.test(name)) this.#complain(nodes[0], `${name} has no TSDoc`);
    return {
      prose: [...new Set(comments.map(({ prose }) => prose))].filter(Boolean).join("\n\n"),
      examples: comments.flatMap(({ examples }) => examples),
    };
  }

  /** Text of the declarations, with the homes of the names in it as they are understood at `places`. */
  #code(text, ...places) {
    const links = new Map();
    const spell = (part, scopes, within) =>
      part.replace(TOKENS, (token, list, name, at) => {
        if (list) return this.#spellChoices(token, list, scopes, part, at);
        const symbol = name && this.#lookUp(name, scopes);
        if (!symbol) return token;
        const [node] = nodesOf(symbol);
        if (this.#homes.has(symbol.id)) links.set(name, this.#homes.get(symbol.id));
        else if (isShorthand(node) && !within.includes(node))
          return grouped(spell(node.type.getText(), [node], [...within, node]), part, at, token);
        else this.#complain(node, `${name} is named in the public API but not exported`);
        return token;
      });
    return { text: spell(text, places, []), links };
  }

  /** The package's own declaration of a name, if it has one. */
  #lookUp(name, scopes) {
    const meaning = SymbolFlags.Type | SymbolFlags.Value | SymbolFlags.Alias;
    const found = scopes.map((scope) => this.checker.resolveName(name, meaning, scope)).find(Boolean);
    const symbol = found && this.#original(found).getExportSymbol();
    return symbol && !(symbol.flags & SymbolFlags.TypeParameter) && nodesOf(symbol).every(isOurs) && symbol;
  }

  /** `(typeof LIST)[number]` and `keyof typeof TABLE`, as the choices that they stand for. */
  #spellChoices(token, list, scopes, text, at) {
    const type = this.checker.getTypeOfSymbol(this.#lookUp(list, scopes));
    const choices = token.startsWith("keyof")
      ? this.checker.getPropertiesOfType(type).map(({ name }) => JSON.stringify(name))
      : this.checker.getTypeArguments(type).map((choice) => this.checker.typeToString(choice));
    return grouped(choices.join(" | "), text, at, token);
  }

  #item(name, symbol) {
    const nodes = nodesOf(symbol);
    const [node] = nodes;
    const kind = KINDS[node.kind];
    const item = { name, kind, code: [], members: [], inherited: [], ...this.#documented(nodes, name) };
    const type =
      kind === "function" || kind === "constant" ? undefined : this.checker.getDeclaredTypeOfSymbol(symbol);
    if (!type || !hasMembers(node))
      return { ...item, code: nodes.map((one) => this.#code(textOf(one), one)) };

    const parameters = node.typeParameters?.map((parameter) => parameter.getText()).join(", ");
    if (parameters) item.parameters = this.#code(`${name}<${parameters}>`, node);
    for (const special of (node.members ?? []).filter(isSpecial))
      item.members.push(this.#member(node, [special]));
    for (const property of this.checker.getPropertiesOfType(type)) this.#addProperty(item, node, property);
    return item;
  }

  /** What comes from an exported type is only listed. What comes from any other is shown in full. */
  #addProperty(item, owner, property) {
    const nodes = nodesOf(property).filter((node) => isOurs(node) && !isHidden(node));
    if (nodes.length === 0) return;
    const declarer = declarerOf(nodes[0]);
    const home = declarer !== owner && this.#homes.get(this.checker.getSymbolAtLocation(declarer.name).id);
    if (home) item.inherited.push({ name: nodes[0].name.getText(), home });
    else
      item.members.push(
        this.#member(
          owner,
          nodes.filter((node) => declarerOf(node) === declarer),
          property,
        ),
      );
  }

  #member(owner, nodes, property) {
    const [node] = nodes;
    const declarer = declarerOf(node);
    const name = node.name?.getText() ?? (node.kind === SyntaxKind.Constructor ? "constructor" : "[key]");
    const comment = this.#documented(nodes, `${declarer.name.getText()}.${name}`, CONVENTIONS[name]);
    const substitute = (text) => (declarer === owner ? text : this.#substitute(text, owner, declarer));
    if (METHODS.includes(node.kind) || !property)
      return { ...comment, signatures: nodes.map((one) => this.#code(substitute(textOf(one)), one, owner)) };
    const type = node.type?.getText() ?? node.initializer.getText();
    const mark = property.flags & SymbolFlags.Optional ? "?" : "";
    return { ...comment, name: name + mark, type: this.#code(substitute(type), node, owner) };
  }

  /** Writes a base's type parameters as `heir` gives them, through any bases in between. */
  #substitute(text, heir, base) {
    for (const { expression, typeName, typeArguments } of heir.heritageClauses?.flatMap(({ types }) => [
      ...types,
    ]) ?? []) {
      const [parent] = nodesOf(this.#original(this.checker.getSymbolAtLocation(typeName ?? expression)));
      const inherited = parent === base ? text : this.#substitute(text, parent, base);
      if (parent !== base && inherited === text) continue;
      const given = new Map(
        parent.typeParameters?.map(({ name, defaultType }, n) => [
          name.getText(),
          (typeArguments?.[n] ?? defaultType).getText(),
        ]),
      );
      return inherited.replace(/\w+/g, (word) => given.get(word) ?? word);
    }
    return text;
  }
}

/** A short alias needs no export, since the reference can spell it out. */
function isShorthand(node) {
  return (
    node.kind === SyntaxKind.TypeAliasDeclaration && !node.typeParameters && node.type.getText().length <= 160
  );
}

/** `type` in place of `token`, in parentheses if its neighbours would bind more tightly than its own operators. */
function grouped(type, text, at, token) {
  const isTight = /^(\[| &)/.test(text.slice(at + token.length)) || /(& |keyof )$/.test(text.slice(0, at));
  return isTight && /[|&]|=>|^readonly /.test(type) ? `(${type})` : type;
}

/** The class, interface or alias in whose text a member stands. */
function declarerOf(node) {
  return node.parent.kind in KINDS ? node.parent : declarerOf(node.parent);
}

/** Members that are no property of an instance. */
function isSpecial(node) {
  const kinds = [SyntaxKind.Constructor, SyntaxKind.IndexSignature, SyntaxKind.CallSignature];
  return !isHidden(node) && (kinds.includes(node.kind) || isStatic(node));
}

/** An alias reads best as a table if it is an object, such as `Bundle<{ a: A }>` or `Options & { b: B }`. */
function hasMembers(node) {
  const isObject = (type) =>
    type.kind === SyntaxKind.TypeLiteral ||
    (type.kind === SyntaxKind.IntersectionType && type.types.some(isObject)) ||
    (type.kind === SyntaxKind.TypeReference &&
      type.typeName.getText() === "Bundle" &&
      isObject(type.typeArguments[0]));
  return node.kind !== SyntaxKind.TypeAliasDeclaration || isObject(node.type);
}

/** One page for each subpath, and the problems that were found. */
export function readExports() {
  const manifest = JSON.parse(readFileSync("package.json", "utf8"));
  const entries = Object.entries(manifest.exports)
    .filter(([, built]) => built.endsWith(".js"))
    .map(([path, built]) => ({
      specifier: manifest.name + path.slice(1),
      types: resolve(built.replace(/\.js$/, ".d.ts")),
    }));
  const api = new API({ cwd: process.cwd() });
  try {
    const options = api.parseConfigFile(resolve("tsconfig.json")).options;
    const program = api.createProgram(
      entries.map(({ types }) => types),
      options,
    );
    const reader = new Reader(program.getProject().checker, entries);
    return { pages: reader.pages(), problems: [...reader.problems].sort() };
  } finally {
    api.close();
  }
}
