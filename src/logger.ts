import { createRequire } from "node:module";
import { type Logger, pino } from "pino";
import { z } from "zod";

export type { Logger };

export const logSchema = z.object({
  logLevel: z
    .enum(["debug", "info", "warn", "error", "silent"])
    .prefault("info")
    .meta({ placeholder: "level", description: "debug, info, warn, error or silent" }),
});

/** Logs to standard error: readable on a terminal, JSON otherwise. */
export function createLogger(level: string): Logger {
  if (!process.stderr.isTTY) return pino({ level }, pino.destination({ dest: 2, sync: true }));
  const pretty: typeof import("pino-pretty") = createRequire(import.meta.url)("pino-pretty");
  return pino(
    { level },
    pretty({
      destination: 2,
      sync: true,
      hideObject: true,
      ignore: "pid,hostname",
      messageFormat: "{if job}{job}: {end}{msg}",
    }),
  );
}
