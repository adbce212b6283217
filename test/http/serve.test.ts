import { request } from "node:http";
import { Hono } from "hono";
import { describe, expect, it, onTestFinished } from "vitest";
import { SlackwaterError } from "../../src/errors.ts";
import { requestJson } from "../../src/http/request.ts";
import { serve } from "../../src/http/serve.ts";
import { listenSchema, urlSchema } from "../../src/http/settings.ts";
import { parseSettings } from "../../src/job/values.ts";
import { describeWith, eventually, spawnTool, temporaryDirectory } from "../support/index.ts";

async function start(flags = {}, page = "") {
  const posted = [];
  const app = new Hono()
    .get("/", (context) => context.html(page))
    .get("/status", (context) => context.json({ fine: true }))
    .get("/never", () => new Promise(() => {}))
    .get("/refuse", () => Promise.reject(new SlackwaterError("usage", "there is no partition 9")))
    .get("/break", () => Promise.reject(new Error("it broke")))
    .post("/faults", async (context) => context.json(posted.push(await context.req.json())));
  const server = await serve(app, parseSettings(listenSchema, { port: "0", ...flags }));
  onTestFinished(server.close);
  /** The connection is always to this server; only the headers say otherwise. */
  const send = (method, path, headers = {}, body = method === "POST" ? "{}" : "") =>
    new Promise((resolve, reject) => {
      request(server.url + path, { method, headers, agent: false }, async (response) => {
        resolve({ status: response.statusCode, headers: response.headers, text: (await response.toArray()).join("") });
      })
        .on("error", reject)
        .end(body);
    });
  return { ...server, port: new URL(server.url).port, posted, send };
}

describe("serve", () => {
  it("listens on loopback by default, and answers a plain client whatever its content type", async () => {
    const { url, send, posted } = await start();
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    await send("POST", "/faults", { "content-type": "application/x-www-form-urlencoded" }, '{"a":1}');
    await send("POST", "/faults", { "transfer-encoding": "chunked" }, '{"a":2}');
    expect(posted).toEqual([{ a: 1 }, { a: 2 }]);
  });

  it("explains a port in use", async () => {
    const { port } = await start();
    await expect(start({ port })).rejects.toThrow(`port ${port} on 127.0.0.1 is in use; stop what listens there`);
  });

  it.each([{}, { "transfer-encoding": "chunked" }])("refuses a large body (%o)", async (headers) => {
    const { send, posted } = await start();
    const answer = await send("POST", "/faults", headers, JSON.stringify("x".repeat(70_000)));
    expect([answer.status, answer.text, posted]).toEqual([413, expect.stringContaining("64 KiB"), []]);
  });

  it("blames the caller for a body that is not JSON", async () => {
    const answer = await (await start()).send("POST", "/faults", {}, "fault=silence");
    expect([answer.status, answer.text]).toEqual([400, expect.stringContaining("the body is not JSON")]);
  });

  it("closes while a request is still waiting", async () => {
    const { send, close } = await start();
    const waiting = send("GET", "/never").catch((error) => error.code);
    await send("GET", "/status");
    await close();
    expect(await waiting).toBe("ECONNRESET");
  });
});

describe("the guard", () => {
  it.each([
    "localhost:18080",
    "[::1]:1",
    "172.18.0.5:8080",
    "fleet:8080",
    "slackwater-page-1",
    "a.b.svc.cluster.local",
  ])("answers to the name %s, and to its own page there", async (host) => {
    const { send } = await start();
    expect((await send("POST", "/faults", { host, origin: `http://${host}` })).status).toBe(200);
  });

  it.each(["rebound.example:8080", "127.0.0.1.example", "localhost.example", "example."])(
    "refuses the public name %s, even to a page of that origin",
    async (host) => {
      const { send } = await start();
      const answer = await send("GET", "/status", { host, "sec-fetch-site": "same-origin" });
      expect([answer.status, answer.text]).toEqual([403, expect.stringContaining("--allowed-hosts")]);
    },
  );

  it("answers to a public name given in --allowed-hosts", async () => {
    const { send } = await start({ allowedHosts: "a.example, Jobs.Example" });
    expect((await send("GET", "/status", { host: "jobs.example:8080" })).status).toBe(200);
    expect((await send("GET", "/status", { host: "other.example:8080" })).status).toBe(403);
  });

  it.each([
    { origin: "http://other.example" },
    { origin: "null" },
    { origin: "http://127.0.0.1:1" },
    { "sec-fetch-site": "same-site" },
    { "sec-fetch-site": "cross-site", "sec-fetch-dest": "iframe" },
  ])("lets a request with %o neither write nor read", async (headers) => {
    const { send, posted } = await start();
    expect((await send("POST", "/faults", headers)).status).toBe(403);
    expect((await send("GET", "/status", headers)).status).toBe(403);
    expect(posted).toEqual([]);
  });

  it("lets a link from another site open the page, but not a form post to it or a frame hold it", async () => {
    const { send } = await start();
    const headers = { "sec-fetch-site": "cross-site", "sec-fetch-dest": "document" };
    expect(await send("GET", "/", headers)).toMatchObject({ status: 200, headers: { "x-frame-options": "DENY" } });
    expect((await send("POST", "/faults", headers)).status).toBe(403);
  });
});

describeWith("chromium")("the guard, in a real browser", () => {
  it("takes a post from the server's own page, and none from a page of another origin", async () => {
    const target = await start();
    const other = await start(
      {},
      `<form method="post" enctype="text/plain" action="${target.url}/faults" target="frame">
         <input name='"form' value='"'>
       </form>
       <iframe name="frame"></iframe>
       <script type="module">
         await fetch("${target.url}/faults", { method: "POST", mode: "no-cors", body: '"fetch"' }).catch(() => {});
         await new Promise((resolve) => { document.querySelector("iframe").onload = resolve; document.forms[0].submit(); });
         await fetch("/faults", { method: "POST", body: '"own"' });
       </script>`,
    );
    const flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--remote-debugging-port=0"];
    flags.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    const browser = spawnTool("chromium", [...flags, `--user-data-dir=${temporaryDirectory()}`, other.url]);
    await eventually(() => expect(other.posted).toEqual(["own"]));
    await browser.stop();
    expect(target.posted).toEqual([]);
  });
});

describe("requestJson", () => {
  it("sends and reads JSON", async () => {
    const { url, posted } = await start();
    expect(await requestJson(`${url}/faults`, { body: { fault: "silence" } })).toBe(1);
    expect(posted).toEqual([{ fault: "silence" }]);
  });

  it.each([
    ["/refuse", "usage", "there is no partition 9"],
    ["/break", "failure", "it broke"],
    ["/missing", "usage", "does not serve /missing (HTTP 404); check --url"],
    ["/", "usage", "does not serve / (HTTP 200); check --url"],
  ])("explains a failure of %s", async (path, code, words) => {
    const { url } = await start();
    await expect(requestJson(url + path)).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
  });

  it("says when nothing answers in time, and when nothing listens", async () => {
    const { url, close } = await start();
    await expect(requestJson(`${url}/never`, { timeoutMs: 50 })).rejects.toThrow("no answer in 50 ms");
    await close();
    await expect(requestJson(url)).rejects.toMatchObject({
      code: "unreachable",
      message: expect.stringContaining(`cannot reach ${url}: nothing listens there`),
    });
  });

  it("stops when its signal is aborted", async () => {
    const stop = new AbortController();
    const asked = requestJson(`${(await start()).url}/never`, { signal: stop.signal });
    stop.abort();
    await expect(asked).rejects.toMatchObject({ name: "AbortError" });
  });
});

describe("--url", () => {
  it.each([
    [undefined, "http://127.0.0.1:8080"],
    ["localhost:8081", "http://localhost:8081"],
    [" https://jobs.example/a/ ", "https://jobs.example/a"],
  ])("reads %s", (url, expected) => expect(parseSettings(urlSchema, { url }).url).toBe(expected));

  it.each(["8080", "ftp://a", "http://"])("refuses %s", (url) => {
    expect(() => parseSettings(urlSchema, { url })).toThrow("--url: expected an address such as");
  });
});
