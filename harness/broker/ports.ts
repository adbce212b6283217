import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { messageOf, SlackwaterError } from "../../src/errors.ts";

/** A loopback port that nothing listens on: `wanted`, or any if that is 0. */
export async function freePort(wanted = 0): Promise<number> {
  const server = createServer().listen(wanted, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch (cause) {
    const problem =
      (cause as NodeJS.ErrnoException).code === "EADDRINUSE"
        ? `port ${wanted} is in use, perhaps by another Kafka; stop that program or choose another port`
        : `cannot listen on port ${wanted} (${messageOf(cause)}); choose another port`;
    throw new SlackwaterError("usage", problem, { cause });
  }
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
