import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, inject, it } from "vitest";
import { javaAvailable } from "../../harness/broker/distribution.ts";

/** The shared broker's addresses, as `--brokers` takes them; empty where there is none. */
export const brokers = inject("brokers");

/** The path of a program on the PATH, if it is there. */
export const findTool = (name) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((directory) => join(directory, name))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });

const special = { kafka: () => brokers !== "", java: javaAvailable };

/**
 * A `describe` for tests that need other tools: "kafka" (the shared broker), "java" (brokers of their own), or any
 * program on the PATH. Without one, they are skipped with its name; in CI they fail.
 */
export function describeWith(...tools) {
  const missing = tools.filter((tool) => !(special[tool] ?? findTool)(tool)).join(" and ");
  if (missing === "") return describe;
  return (name) =>
    describe(name, () => {
      if (!process.env.CI) console.log(`Skipping "${name}": it needs ${missing}.`);
      it(`needs ${missing}`, (context) => {
        if (process.env.CI) throw new Error(`${missing} not found, and CI may not skip these tests`);
        context.skip();
      });
    });
}

export const describeKafka = describeWith("kafka");
