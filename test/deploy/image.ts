import { cpSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { basename, delimiter, join, relative } from "node:path";
import dockerignore from "@balena/dockerignore";
import { temporaryDirectory } from "../support/index.ts";
import { readText, root, run } from "./files.ts";

export const instructions = () =>
  readText("Dockerfile")
    .split("\n")
    .filter((line) => /^\w/.test(line))
    .map((line) => line.match(/^(\w+) (.*)/).slice(1));

/** The files that Docker would be sent. */
function buildContext() {
  const context = temporaryDirectory();
  const ignored = dockerignore().add(readText(".dockerignore"));
  const filter = (path) => !ignored.ignores(relative(root, path));
  for (const name of readdirSync(root)) cpSync(join(root, name), join(context, name), { recursive: true, filter });
  return context;
}

/** Under `npm test`, this process's variables point at the checkout's own packages, which an image does not have. */
const cleanEnvironment = () => ({
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes("node_modules"))
    .join(delimiter),
  NODE_ENV: undefined,
  NODE_PATH: undefined,
  npm_config_local_prefix: undefined,
  npm_config_prefer_offline: "true",
});

function copy(words, stage, stages, context) {
  const from = words.find((word) => word.startsWith("--from="))?.slice("--from=".length);
  const sources = words.filter((word) => !word.startsWith("--"));
  const target = sources.pop();
  for (const path of sources.map((source) => join(from ? stages[from].root : context, source))) {
    const name = target.endsWith("/") && !statSync(path).isDirectory() ? basename(path) : "";
    cpSync(path, join(stage.cwd, target, name), { recursive: true, verbatimSymlinks: true });
  }
}

/** Follows the Dockerfile with a folder for each stage and this machine's Node. Gives the last stage. */
export async function buildImage() {
  const context = buildContext();
  const stages = {};
  let stage: { root: string; cwd?: string; env: Record<string, string>; entrypoint?: string[] };
  for (const [instruction, rest] of instructions()) {
    const words = rest.split(" ");
    if (instruction === "FROM") {
      stage = { root: temporaryDirectory(), env: cleanEnvironment() };
      stages[words.at(-1)] = stage;
    } else if (instruction === "WORKDIR") {
      stage.cwd = join(stage.root, rest);
      mkdirSync(stage.cwd);
    } else if (instruction === "ENV") {
      const [name, value] = rest.split("=");
      stage.env[name] = value.replace(/^\//, `${stage.root}/`).replace(/\$(\w+)/g, (_, other) => stage.env[other]);
    } else if (instruction === "COPY") copy(words, stage, stages, context);
    else if (instruction === "RUN") await run("sh", ["-c", rest], stage);
    else if (instruction === "ENTRYPOINT") stage.entrypoint = JSON.parse(rest);
    else if (instruction !== "USER" && instruction !== "CMD") throw new Error(`teach this test about ${instruction}`);
  }
  return stage;
}
