import { freePort } from "../../harness/broker/ports.ts";
import { uniqueName } from "../support/index.ts";
import { run } from "./files.ts";

/** The real `docker compose up`, as a project of its own on free ports, so that it disturbs no stack that runs. */
export async function startDockerStack() {
  const env = { COMPOSE_PROJECT_NAME: uniqueName("slackwater-test") };
  const variableOf = (name) => `${name.toUpperCase()}_PORT`;
  for (const name of ["kafka", "page", "prometheus", "grafana"]) env[variableOf(name)] = String(await freePort());
  const compose = (...args) => run("docker", ["compose", ...args], { env });
  async function stop() {
    console.log(await compose("logs", "--no-color", "--tail", "40"));
    await compose("down", "--volumes", "--rmi", "local");
  }
  await compose("up", "--build", "--wait").catch(async (error) => {
    await stop();
    throw error;
  });
  return {
    published: (name) => `127.0.0.1:${env[variableOf(name)]}`,
    exec: (name, command) => compose("exec", "-T", name, ...command),
    scale: (name, count) => compose("up", "--wait", "--no-recreate", "--scale", `${name}=${count}`, name),
    stop,
  };
}
