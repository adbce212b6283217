import { once } from "node:events";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { startLocalBroker } from "../../../harness/broker/local-broker.ts";
import { freePort } from "../../../harness/broker/ports.ts";
import { containerEnvironment } from "../../support/container-broker.ts";
import {
  describeWith,
  eventually,
  findTool,
  runCli,
  spawnCli,
  spawnTool,
  temporaryDirectory,
} from "../../support/index.ts";

const listens = (address) => {
  const [host, port] = address.split(":");
  const socket = connect(Number(port), host);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
};

/** An environment with an empty cache, in which `mvn` runs the given shell script. */
function withMaven(script) {
  const [bin, cache] = [temporaryDirectory(), temporaryDirectory()];
  writeFileSync(join(bin, "mvn"), `#!/bin/sh\n[ "$1" = --version ] && exit 0\n${script}\n`, { mode: 0o755 });
  const env = { PATH: `${bin}${delimiter}${process.env.PATH}`, XDG_CACHE_HOME: cache };
  return { env, cached: () => readdirSync(join(cache, "slackwater")) };
}

describeWith(
  "java",
  "mvn",
  "kcat",
)("the local broker", () => {
  it("is fetched by two commands at once, and leaves nothing after Ctrl-C or kill -9", async () => {
    const env = { XDG_CACHE_HOME: temporaryDirectory(), TMPDIR: temporaryDirectory() };
    const commands = [0, 1].map(() => spawnCli(["broker", "--port", "0"], { env }));
    const addresses = [];
    for (const command of commands) addresses.push((await command.waitFor(/^[\d.:]+$/m, { timeoutMs: 200_000 }))[0]);
    expect(commands.map(({ stderr }) => stderr).join()).toContain("fetching Apache Kafka 4.2.2");
    expect(readdirSync(join(env.XDG_CACHE_HOME, "slackwater"))).toEqual(["kafka-4.2.2"]);
    expect((await spawnTool("kcat", ["-L", "-b", addresses[0]]).ended).stdout).toContain(`broker 1 at ${addresses[0]}`);
    expect(readdirSync(env.TMPDIR)).toHaveLength(2);

    expect((await commands[0].stop("SIGINT")).status).toBe(0);
    expect(await listens(addresses[0])).toBe(false);
    expect(readdirSync(env.TMPDIR)).toHaveLength(1);

    await commands[1].stop("SIGKILL");
    await eventually(() => expect(readdirSync(env.TMPDIR)).toEqual([]));
    expect(await listens(addresses[1])).toBe(false);
  }, 300_000);

  it("keeps its records through a restart, with the settings that the test container gets", async () => {
    const ports = [await freePort(), await freePort(), await freePort()];
    const address = `127.0.0.1:${ports[0]}`;
    const settings = Object.entries(containerEnvironment(address, ...ports)).map(([name, value]) => [
      name.slice("KAFKA_".length).toLowerCase().replaceAll("_", "."),
      value.replace("://:", "://127.0.0.1:"),
    ]);
    const broker = await startLocalBroker({
      settings: { ...Object.fromEntries(settings), "log.dirs": "data", "auto.create.topics.enable": true },
    });
    onTestFinished(broker.stop);
    await spawnTool("kcat", ["-P", "-b", address, "-t", "kept"], { input: "one\n" }).ended;
    await broker.nodes[0].halt();
    expect(await listens(address)).toBe(false);
    await broker.nodes[0].start();
    expect((await spawnTool("kcat", ["-Ce", "-b", address, "-t", "kept"]).ended).stdout).toBe("one\n");
    await broker.stop();
    expect(existsSync(broker.nodes[0].directory)).toBe(false);
  });

  it("names a setting that Kafka refuses", async () => {
    await expect(startLocalBroker({ settings: { "num.io.threads": "many" } })).rejects.toThrow(
      /^Apache Kafka did not start: .*num\.io\.threads/,
    );
  });

  it("explains a port in use", async () => {
    const server = createServer().listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { status, stderr } = await runCli(["broker", "--port", server.address().port]);
    expect(status).toBe(2);
    expect(stderr).toMatch(/^slackwater: port \d+ is in use.*choose another port\n$/);
  });

  it.each(["SIGINT", "SIGKILL"])("shows a slow fetch's progress, and leaves no part of it after %s", async (signal) => {
    const { env, cached } = withMaven('mkdir jars; echo "[INFO] Downloaded from central: a"; exec sleep 100');
    const command = spawnCli(["broker", "--port", "0"], { env });
    await command.waitFor(/1 file so far/);
    await command.stop(signal);
    await eventually(() => expect(cached()).toEqual([]));
  });

  it("gives Maven's reason when the fetch fails", async () => {
    const { env, cached } = withMaven('echo "[ERROR] Could not transfer artifact -> [Help 1]"; exit 1');
    const { status, stderr } = await runCli(["broker", "--port", "0", "--log-level", "warn"], { env });
    expect(status).toBe(3);
    expect(stderr).toMatch(/^slackwater: Maven could not fetch .*\(Could not transfer artifact\)\n$/);
    expect(cached()).toEqual([]);
  });

  it("says what to install when there is no Java", async () => {
    const { stderr } = await runCli(["broker", "--port", "0"], { env: { JAVA_HOME: findTool("kcat") } });
    expect(stderr).toMatch(/^slackwater: a local Apache Kafka needs Java 17/);
  });
});
