// Makes a checkout runnable: installs when the lock file is newer than node_modules, then builds.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const installed = modified("node_modules/.package-lock.json") >= modified("package-lock.json");

try {
  // `npm ci` builds too, through the `prepare` script.
  execSync(installed ? "npm run --silent build" : "npm ci --include=dev", { stdio: ["ignore", 2, 2] });
} catch {
  process.exitCode = 1;
}
