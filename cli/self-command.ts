import { existsSync, realpathSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { urlSchema } from "../src/http/settings.ts";

const quoted = (path: string): string => {
  if (/^[\w@+:./-]+$/.test(path)) return path;
  return process.platform === "win32" ? `"${path}"` : `'${path.replaceAll("'", "'\\''")}'`;
};

/** The words that run this program from any folder of another terminal: `slackwater` only if that would find it. */
export function selfCommand(): string {
  const main = fileURLToPath(new URL("main.js", import.meta.url));
  const found = (process.env.PATH ?? "")
    .split(delimiter)
    // npm and npx add these folders for their own child alone.
    .filter((folder) => !/node_modules[\\/]\.bin$/.test(folder))
    .map((folder) => join(folder, "slackwater"))
    .find((path) => existsSync(path));
  return found !== undefined && realpathSync(found) === main ? "slackwater" : `node ${quoted(main)}`;
}

/** What a command needs at its end to call `url`. The variable would send one with no --url somewhere else. */
export const urlFlag = (url: string): string =>
  url === urlSchema.parse({}).url && !process.env.SLACKWATER_URL ? "" : ` --url ${quoted(url)}`;
