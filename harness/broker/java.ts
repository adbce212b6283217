import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Child } from "./janitor.ts";

export const javaCommand = (): string => (process.env.JAVA_HOME ? join(process.env.JAVA_HOME, "bin", "java") : "java");

/** Maven is a batch file on Windows, which only a shell can run. */
export const mavenNeedsShell = process.platform === "win32";

export function hasJava17(): boolean {
  const { stdout } = spawnSync(javaCommand(), ["--version"], { encoding: "utf8" });
  return Number(/^\S+ (\d+)/m.exec(stdout ?? "")?.[1]) >= 17;
}

export const hasMaven = (): boolean => spawnSync("mvn", ["--version"], { shell: mavenNeedsShell }).status === 0;

/** Hands over each line that the child prints, and gives its exit status once it has ended. */
export function follow(child: Child, onLine: (line: string) => void): Promise<number | null> {
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on("line", onLine);
  return new Promise((resolve) => {
    child.once("error", (error) => onLine(`ERROR ${error.message}`));
    child.once("close", resolve);
  });
}
