import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import { exitStatusOf, messageOf, SlackwaterError } from "../errors.ts";
import { ownSiteOnly } from "./guard.ts";

export interface ListenOptions {
  host: string;
  port: number;
  allowedHosts?: readonly string[];
}

export interface HttpServer {
  url: string;
  /** Also ends the connections that are open. */
  close(): Promise<void>;
}

const largestBodyKiB = 64;

function answerError(error: Error, context: Context): Response {
  if (error instanceof HTTPException) return context.json({ error: error.message }, error.status);
  if (error instanceof SyntaxError) return context.json({ error: `the body is not JSON: ${error.message}` }, 400);
  return context.json({ error: error.message }, exitStatusOf(error) === 2 ? 400 : 500);
}

function explainListenFailure(cause: unknown, { host, port }: ListenOptions): string {
  switch ((cause as NodeJS.ErrnoException).code) {
    case "EADDRINUSE":
      return `port ${port} on ${host} is in use; stop what listens there, or choose another with --port (0 takes any free one)`;
    case "EACCES":
      return `this user may not listen on port ${port}; choose one above 1023 with --port`;
    default:
      return `cannot listen on ${host} (${messageOf(cause)}); give --host an address of this machine, such as 127.0.0.1`;
  }
}

/**
 * Serves an app, closed to pages from other sites and to large bodies. Failures are answered as `{"error": "..."}`:
 * with status 400 when a route throws a `SlackwaterError` that blames the input, or reads a body that is not JSON.
 */
export async function serve(app: Hono, options: ListenOptions): Promise<HttpServer> {
  const { host, port, allowedHosts = [] } = options;
  const guarded = new Hono()
    .use(secureHeaders({ xFrameOptions: "DENY", referrerPolicy: "same-origin", strictTransportSecurity: false }))
    .use(ownSiteOnly([host.toLowerCase(), ...allowedHosts]))
    .use(
      bodyLimit({
        maxSize: largestBodyKiB * 1024,
        onError: (context) => context.json({ error: `a request body may be at most ${largestBodyKiB} KiB` }, 413),
      }),
    )
    .route("/", app)
    .onError(answerError);

  const server = createServer(getRequestListener(guarded.fetch));
  try {
    await once(server.listen(port, host), "listening");
  } catch (cause) {
    throw new SlackwaterError("usage", explainListenFailure(cause, options), { cause });
  }
  const bound = server.address() as AddressInfo;
  const address = bound.address === "0.0.0.0" || bound.address === "::" ? "127.0.0.1" : bound.address;
  return {
    url: `http://${isIPv6(address) ? `[${address}]` : address}:${bound.port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
