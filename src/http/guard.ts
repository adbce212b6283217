import { isIP } from "node:net";
import type { HonoRequest, MiddlewareHandler } from "hono";

/**
 * DNS rebinding needs a name that a stranger can point at this machine, so a name in public DNS. Addresses, names with
 * no dot (Compose services) and the domains reserved for private networks are not such names.
 */
const isPrivateName = (name: string): boolean =>
  isIP(name.replace(/^\[(.*)\]$/, "$1")) !== 0 || !name.includes(".") || /\.(localhost|local|internal)$/.test(name);

/** Browsers say who is asking. Other programs say nothing, and no page can steer them. */
function isFromAnotherSite(request: HonoRequest, host: string): boolean {
  const site = request.header("sec-fetch-site");
  if (site === "same-origin" || site === "none") return false;
  // Following a link shows the answer to the user, not to the page that held the link.
  if (site !== undefined) return !(request.method === "GET" && request.header("sec-fetch-dest") === "document");
  // Browsers leave that header out on plain HTTP to another machine, but name the origin of all that can write or read.
  const origin = request.header("origin");
  return origin !== undefined && !(URL.canParse(origin) && new URL(origin).host === host);
}

/** Refuses the requests that a page from another site can make a browser send. */
export const ownSiteOnly =
  (allowedHosts: readonly string[]): MiddlewareHandler =>
  async (context, next) => {
    const { host, hostname } = new URL(context.req.url);
    if (!isPrivateName(hostname) && !allowedHosts.includes(hostname)) {
      const error = `this server does not answer to the name ${hostname}; call it by its address, or start it with --allowed-hosts ${hostname}`;
      return context.json({ error }, 403);
    }
    if (isFromAnotherSite(context.req, host)) {
      return context.json({ error: "a page from another site may not call this server" }, 403);
    }
    return next();
  };
