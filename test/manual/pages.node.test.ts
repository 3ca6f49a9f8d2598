// Every code block of the manual runs. A page's blocks of one language are one program; Python reads what JavaScript wrote.
import { execFile } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFile,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { inProject } from "../support/processes.ts";
import { closedPort } from "../support/valkey.mjs";
import { layOutFiles } from "./files.ts";

const { NEARFIELD_TEST_BOOST: python, NEARFIELD_TEST_VALKEY: valkey } = process.env;
const PAGES = ["README.md", ...readdirSync(inProject("docs")).map((name) => `docs/${name}`)]
  .filter((page) => page.endsWith(".md"))
  .map((page) => ({ page, text: readFileSync(inProject(page), "utf8") }));

/** Installing and the project's own scripts have their steps in CI, so `npm` does nothing here. */
const SHELL = `set -e
trap 'jobs -p | xargs kill 2>/dev/null || true; wait' EXIT
npm() { :; }
npx() { "$@"; }
`;

function blocksOf(text) {
  return [...text.matchAll(/^```(\w*)\n(.*?)^```/gms)].map(([, language, code]) => ({ language, code }));
}

/** Inside the project, so that the package can be imported by its name. */
function folderWithCommand() {
  mkdirSync(inProject(".cache"), { recursive: true });
  const folder = mkdtempSync(inProject(".cache/manual-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const script = `#!/bin/sh\nexec "${process.execPath}" "${inProject("dist/cli/main.js")}" "$@"\n`;
  writeFileSync(join(folder, "nearfield"), script, { mode: 0o755 });
  return folder;
}

async function run(cwd, program, file, code) {
  writeFileSync(join(cwd, file), code);
  const PATH = [cwd, ...(valkey ? [dirname(valkey)] : []), process.env.PATH].join(delimiter);
  const env = { ...process.env, NEARFIELD_DEVICE: "", PATH };
  const failure = await new Promise((resolve) =>
    execFile(program, [file], { cwd, env, timeout: 170_000 }, resolve),
  );
  expect(failure).toBeNull();
}

/** The manual's web server is this folder, on loopback. */
async function serve(folder) {
  const server = createServer(({ url }, answer) =>
    readFile(join(folder, url), (error, bytes) => answer.writeHead(error ? 404 : 200).end(bytes)),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

// The page of commands has a test of its own, which checks their output too.
const withCode = PAGES.filter(
  ({ page, text }) => blocksOf(text).length > 0 && !page.endsWith("command-line.md"),
);

test.each(withCode)("the code in $page runs", async ({ text }) => {
  const blocks = blocksOf(text).filter(({ code }) => valkey || !code.includes("valkey-server"));
  // Text is output, or a setting of another program. TypeScript quotes the file of the source that the page names.
  const languages = ["js", "sh", "python", "text", "ts"];
  expect(blocks.filter(({ language }) => !languages.includes(language))).toEqual([]);
  const bare = (code) => code.replace(/\/\/.*|\s/g, "");
  for (const { code } of blocks.filter(({ language }) => language === "ts")) {
    const [, path] = [...text.slice(0, text.indexOf(code)).matchAll(/`(src\/[^`]+\.ts)`/g)].at(-1);
    expect(bare(readFileSync(inProject(path), "utf8"))).toContain(bare(code));
  }
  const programIn = (wanted) =>
    blocks.flatMap(({ language, code }) => (language === wanted ? [code] : [])).join("\n");
  const folderFor = async (language) => {
    const folder = folderWithCommand();
    await layOutFiles(folder, programIn(language));
    return folder;
  };
  if (programIn("js")) {
    const folder = await folderFor("js");
    await run(folder, process.execPath, "page.mjs", programIn("js"));
    if (programIn("python") && python) await run(folder, python, "page.py", programIn("python"));
  }
  if (programIn("sh") && process.platform !== "win32") {
    const folder = await folderFor("sh");
    const script = programIn("sh")
      .replaceAll("6379", await closedPort())
      .replaceAll("https://example.org", await serve(folder));
    await run(folder, "bash", "page.sh", SHELL + script);
  }
});

test("every link leads to a file, and to a heading where it names one", () => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, "")
      .replaceAll(" ", "-");
  const broken = PAGES.flatMap(({ page, text }) =>
    [...text.replace(/^```.*?^```|`[^`\n]*`/gms, "").matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(
      ([link, path, anchor]) => {
        const target = inProject(path ? join(dirname(page), path) : page);
        const headings = () =>
          [...readFileSync(target, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) => slug(title));
        return existsSync(target) && (!anchor || headings().includes(anchor)) ? [] : [`${page}: ${link}`];
      },
    ),
  );
  expect(broken).toEqual([]);
});
