import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { describeWith, eventually, spawnTool, temporaryDirectory } from "../support/index.ts";

const root = resolve(".");
const otherNode = process.env.SLACKWATER_TEST_OTHER_NODE;

async function succeed(command, args, cwd) {
  const { status, stdout, stderr } = await spawnTool(command, args, { cwd }).ended;
  if (status !== 0) throw new Error(`${command} ${args.join(" ")}: exit status ${status}\n${stdout}\n${stderr}`);
  return stdout;
}

/** A repository of the checkout's files as they stand, committed or not, with nothing built. */
async function repository() {
  const folder = temporaryDirectory();
  const files = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    encoding: "utf8",
  }).split("\0");
  for (const file of files.filter((file) => file !== "" && existsSync(file))) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    copyFileSync(file, join(folder, file));
  }
  await succeed("git", ["init", "-q"], folder);
  await succeed("git", ["add", "-A"], folder);
  await succeed(
    "git",
    [
      "-c",
      "user.name=test",
      "-c",
      "user.email=test@example.com",
      "-c",
      "commit.gpgsign=false",
      "commit",
      "-qm",
      "Test",
    ],
    folder,
  );
  return folder;
}

const sources = {
  "a tarball": async () => {
    const folder = await repository();
    await succeed("npm", ["ci", "--ignore-scripts", "--prefer-offline"], folder);
    await succeed("npm", ["pack"], folder);
    return join(
      folder,
      readdirSync(folder).find((name) => name.endsWith(".tgz")),
    );
  },
  "a git URL": async () => `git+file://${await repository()}`,
};

describe.each(Object.keys(sources))("the package, installed from %s", (source) => {
  const project = temporaryDirectory();
  const node = (source === "a git URL" && otherNode) || process.execPath;
  const slackwater = (...args) => spawnTool(node, ["node_modules/.bin/slackwater", ...args], { cwd: project });

  beforeAll(async () => {
    writeFileSync(join(project, "package.json"), '{"type":"module"}');
    await succeed("npm", ["install", "--prefer-offline", await sources[source](), "@types/node@20"], project);
  }, 600_000);

  async function expectHarnessToFire(broker) {
    const harness = slackwater("start", "--broker", broker, "--port", "0", "--window", "tumbling:1s");
    onTestFinished(() => harness.stop("SIGTERM"));
    const url = await eventually(() => harness.stdout.match(/http:\/\/127\.0\.0\.1:\d+/)?.[0] ?? null, {
      timeoutMs: 100_000,
    });
    expect(await (await fetch(url)).text()).toContain("<title>");
    await eventually(async () =>
      expect(await (await fetch(`${url}/metrics`)).text()).toMatch(/^slackwater_windows_fired_total\S+ [1-9]/m),
    );
    expect(await harness.stop("SIGINT")).toMatchObject({ status: 0 });
    expect(harness.stderr).not.toContain("Warning");
  }

  test("has no dependency that downloads at install", () => {
    const { packages } = JSON.parse(readFileSync(join(project, "package-lock.json"), "utf8"));
    const scripted = Object.keys(packages).filter(
      (name) => packages[name].hasInstallScript && name !== "node_modules/slackwater",
    );
    // The script of this optional add-on only checks the binary that came in a package beside it.
    expect(scripted.filter((name) => name !== "node_modules/msgpackr-extract")).toEqual([]);
  });

  test("starts the embedded harness", () => expectHarnessToFire("embedded"));

  describeWith("java")("with Java", () => {
    test("starts the harness on real Kafka", () => expectHarnessToFire("java"));
  });

  test("diagnoses a file", async () => {
    const input = join(root, "test/conformance/cases/03-subtask-silent-stalls/input.jsonl");
    const { status, stdout } = await slackwater(
      "doctor",
      input,
      "--arrival",
      "at",
      "--partition-field",
      "partition",
      "--partitions",
      "2",
      "--format",
      "json",
    ).ended;
    expect([status, JSON.parse(stdout).findings[0].cause]).toEqual([1, "silent-partition"]);
  });

  test("runs a shipped scenario", async () => {
    const scenario = readdirSync(join(project, "node_modules/slackwater/scenarios")).find((name) =>
      name.endsWith(".yaml"),
    );
    expect(await slackwater("run", scenario.replace(".yaml", "")).ended).toMatchObject({ status: 0 });
  });

  test("gives a typed library", async () => {
    cpSync(join(root, "examples/library/job.ts"), join(project, "job.ts"));
    const program = [
      'import { TestDriver } from "slackwater";',
      'import { meanTemperature } from "./job.js";',
      "const driver = new TestDriver(meanTemperature);",
      'for (const second of [10, 30]) driver.push(0, { sensor: "roof", at: "2026-01-01T12:00:".concat(String(second)), celsius: 4 });',
      'const [first] = driver.advance("1s").windows;',
      "// @ts-expect-error: the result has no such field",
      "first.values.median;",
      "console.log(first.values.mean.toFixed(1));",
    ];
    writeFileSync(join(project, "main.ts"), program.join("\n"));
    await succeed(
      join(root, "node_modules/.bin/tsc"),
      ["--strict", "--module", "nodenext", "--types", "node", "--skipLibCheck", "main.ts"],
      project,
    );
    expect(await succeed(node, ["main.js"], project)).toBe("4.0\n");
  });
});
