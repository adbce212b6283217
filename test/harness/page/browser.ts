import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { eventually, findTool } from "../../support/index.ts";

/** One Chromium for a group of tests. Each page fails its test if a script throws or it asks another server. */
export function useChromium() {
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findTool("chromium") });
  });
  afterAll(() => browser?.close());

  return async (url, viewport = { width: 1366, height: 900 }) => {
    const page = await browser.newPage({ viewport, reducedMotion: "reduce" });
    page.setDefaultTimeout(60_000);
    const complaints = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("request", (request) => request.url().startsWith(`${url}/`) || complaints.push(request.url()));
    page.on("console", (line) => /Content Security Policy|Trusted/.test(line.text()) && complaints.push(line.text()));
    onTestFinished(async () => {
      await page.close();
      expect(complaints).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

export const region = (page, name) => page.getByRole("region", { name });
export const button = (within, name) => within.getByRole("button", { name }).first();

/** Waits until the element shows all of these. */
export const shows = (locator, ...patterns) =>
  eventually(
    async () => {
      const text = await locator.innerText();
      for (const pattern of patterns) expect(text).toMatch(pattern);
    },
    { intervalMs: 150 },
  );

export const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > window.innerWidth);
