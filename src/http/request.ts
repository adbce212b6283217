import { messageOf, SlackwaterError } from "../errors.ts";
import { roughDuration } from "../text.ts";

export interface JsonRequest {
  /** By default GET, or POST when there is a body. */
  method?: string;
  body?: unknown;
  signal?: AbortSignal;
  timeoutMs?: number;
}

function explainFailure(error: unknown, timeoutMs: number): string {
  if ((error as Error).name === "TimeoutError") return `no answer in ${roughDuration(timeoutMs)}`;
  const cause = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
  return cause.code === "ECONNREFUSED" ? "nothing listens there" : messageOf(cause);
}

/** Calls a running Slackwater process. A request that it refuses fails with the process's own words. */
export async function requestJson<Answer>(url: string | URL, request: JsonRequest = {}): Promise<Answer> {
  const { body, method = body === undefined ? "GET" : "POST", signal, timeoutMs = 5000 } = request;
  const { origin, pathname } = new URL(url);
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(new DOMException("timed out", "TimeoutError")), timeoutMs);
  // AbortSignal.any would do, but on Node 20 it leaks for as long as the caller's signal lives.
  const abort = () => stop.abort();
  signal?.addEventListener("abort", abort);
  let response: Response;
  let answer: unknown;
  try {
    signal?.throwIfAborted();
    response = await fetch(url, {
      method,
      signal: stop.signal,
      redirect: "manual",
      ...(body !== undefined && { body: JSON.stringify(body), headers: { "content-type": "application/json" } }),
    });
    answer = await response.json().catch((error) => (error instanceof SyntaxError ? undefined : Promise.reject(error)));
  } catch (cause) {
    signal?.throwIfAborted();
    const message = `cannot reach ${origin}: ${explainFailure(cause, timeoutMs)}; start Slackwater, or give its address with --url`;
    throw new SlackwaterError("unreachable", message, { cause });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }

  if (response.ok && (answer !== undefined || response.status === 204)) return answer as Answer;
  const refusal = (answer as { error?: unknown } | null | undefined)?.error;
  if (typeof refusal === "string") {
    throw new SlackwaterError(response.status < 500 ? "usage" : "failure", refusal);
  }
  const message = `what listens at ${origin} does not serve ${pathname} (HTTP ${response.status}); check --url`;
  throw new SlackwaterError("usage", message);
}
