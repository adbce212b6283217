import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { SlackwaterError } from "../../src/errors.ts";
import type { Logger } from "../../src/logger.ts";
import { counted } from "../../src/text.ts";
import { Janitor } from "./janitor.ts";
import { follow, hasJava17, hasMaven, mavenNeedsShell } from "./java.ts";

/** Not 4.3 or 4.4, which can leave a transaction hanging when a lone broker restarts (KAFKA-20734). */
export const kafkaVersion = "4.2.2";

const alternatives = "use a running cluster, or do without: slackwater start --broker embedded";
const progressIntervalMs = 2000;
const copyGoal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";

/** Kafka's jars bring no logging back end, and without one a broker fails in silence. */
const pom = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>slackwater</groupId><artifactId>local-broker</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>${kafkaVersion}</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
`;

function cacheDirectory(): string {
  const usual = process.platform === "darwin" ? join(homedir(), "Library", "Caches") : join(homedir(), ".cache");
  return resolve(process.env.XDG_CACHE_HOME || process.env.LOCALAPPDATA || usual, "slackwater");
}

const jarDirectory = (): string => join(cacheDirectory(), `kafka-${kafkaVersion}`);
const isFetched = (): boolean => existsSync(join(jarDirectory(), `kafka_2.13-${kafkaVersion}.jar`));

/** Whether a local broker can run: Java 17 or later, and Maven unless Kafka has been fetched already. */
export const javaAvailable = (): boolean => hasJava17() && (isFetched() || hasMaven());

async function runMaven(janitor: Janitor, logger?: Logger, signal?: AbortSignal): Promise<void> {
  await writeFile(join(janitor.directory, "pom.xml"), pom);
  signal?.throwIfAborted();
  const args = ["--batch-mode", "--update-snapshots", "--strict-checksums", copyGoal, "-DoutputDirectory=jars"];
  const maven = janitor.spawn("mvn", args, { shell: mavenNeedsShell });
  const kill = () => maven.kill("SIGKILL");
  signal?.addEventListener("abort", kill);
  let files = 0;
  let failure: string | undefined;
  const progress = setInterval(
    () => logger?.info(`fetching Apache Kafka: ${files > 0 ? `${counted(files, "file")} so far` : "Maven is at work"}`),
    progressIntervalMs,
  );
  const status = await follow(maven, (line) => {
    if (line.includes("Downloaded from")) files++;
    if (line.includes("ERROR")) failure ??= line.replace(/^.*?ERROR\]?\s*| -> \[Help.*/g, "");
  });
  clearInterval(progress);
  signal?.removeEventListener("abort", kill);
  signal?.throwIfAborted();
  if (status === 0) return;
  throw new SlackwaterError(
    "unreachable",
    `Maven could not fetch Apache Kafka ${kafkaVersion}; check the network and Maven's settings.xml, ` +
      `${alternatives} (${failure ?? `exit status ${status}`})`,
  );
}

/** The class path of Apache Kafka. The jars appear in the cache by one rename, so they are all there or none is. */
export async function kafkaClassPath(logger?: Logger, signal?: AbortSignal): Promise<string> {
  if (!javaAvailable()) {
    const needed = hasJava17() ? "Maven (mvn) to fetch it once" : "Java 17 or later, on the PATH or in JAVA_HOME";
    throw new SlackwaterError("failure", `a local Apache Kafka needs ${needed}; install it, ${alternatives}`);
  }
  const jars = jarDirectory();
  if (!isFetched()) {
    logger?.info(`fetching Apache Kafka ${kafkaVersion} through Maven (about 60 MB, once) into ${jars}`);
    await mkdir(dirname(jars), { recursive: true });
    const janitor = new Janitor(await mkdtemp(`${jars}.partial-`));
    try {
      await runMaven(janitor, logger, signal);
      await rename(join(janitor.directory, "jars"), jars).catch((cause) => {
        // Another process may have finished the same fetch first.
        if (isFetched()) return;
        throw new SlackwaterError("failure", `${jars} is incomplete; delete it and try again`, { cause });
      });
    } finally {
      await janitor.cleanUp();
    }
  }
  return join(jars, "*");
}
