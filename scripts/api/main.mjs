// Writes docs/api from the built declarations. With --check it only compares. Either way it fails on an export, option
// or member without TSDoc, and on a type that the API names but does not export.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { readExports } from "./read.mjs";
import { layOut } from "./write.mjs";

const FOLDER = "docs/api";
const { pages, problems } = readExports();
const files = layOut(pages);

if (process.argv.includes("--check")) {
  for (const name of new Set([...files.keys(), ...readdirSync(FOLDER)])) {
    const path = `${FOLDER}/${name}`;
    if (!existsSync(path) || readFileSync(path, "utf8") !== files.get(name))
      problems.push(`${path} is out of date. Run: npm run docs:api`);
  }
} else {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER);
  for (const [name, text] of files) writeFileSync(`${FOLDER}/${name}`, text);
}

const count = pages.flatMap(({ items }) => items).length;
console.log(problems.length > 0 ? problems.join("\n") : `${FOLDER} documents all ${count} exports.`);
process.exitCode = problems.length > 0 ? 1 : 0;
