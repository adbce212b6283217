import { readFileSync } from "node:fs";
import { Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { SlackwaterError } from "../src/errors.ts";
import { listenSchema } from "../src/http/settings.ts";

const { port } = listenSchema.shape;

/** Unless told otherwise, the page listens where `inject`, `heal` and `status` look for it. */
export const pageListenSchema = listenSchema.extend({
  port: port
    .unwrap()
    .prefault(8080)
    .meta({ ...port.meta() }),
});

/** The answer of `/api/about`. */
export interface About {
  /** What the page is showing, in a few words. */
  source: string;
  /** Without a fleet, the page only watches. */
  hasFleet: boolean;
}

/** What scripts/build-page.js puts beside this module. */
const assets = {
  "/": "index.html",
  "/main.js": "main.js",
  "/style.css": "style.css",
  "/icon.svg": "icon.svg",
  "/inter-latin-wght-normal.woff2": "inter-latin-wght-normal.woff2",
};

/** Nothing inline, nothing from elsewhere, and no way to turn a string into markup. */
const policy = [
  "default-src 'none'",
  ...["script", "style", "font", "img", "connect"].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

function readAsset(name: string): Uint8Array<ArrayBuffer> {
  try {
    return new Uint8Array(readFileSync(new URL(`page/${name}`, import.meta.url)));
  } catch (cause) {
    throw new SlackwaterError("failure", "the live page has not been built; run: npm run build", { cause });
  }
}

/** The live page itself. It needs `/api/status` beside it and, for a fleet, `/api/fleet` and `/api/faults`. */
export function pageRoutes(about: About): Hono {
  const app = new Hono().get("/api/about", (context) => context.json(about));
  for (const [path, name] of Object.entries(assets)) {
    const headers = {
      "content-type": getMimeType(name) as string,
      "content-security-policy": policy,
      "cache-control": "no-cache",
    };
    app.get(path, (context) => context.body(readAsset(name), 200, headers));
  }
  return app;
}
