import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { describeWith, eventually, temporaryDirectory } from "../../support/index.ts";
import { brisk, startEmbedded } from "../start/running.ts";
import { button, overflows, region, shows, useChromium } from "./browser.ts";

describeWith("chromium")("the live page", () => {
  const open = useChromium();

  async function opened(...args) {
    const harness = await startEmbedded(...brisk, ...args);
    const page = await open(harness.url);
    const [stalling, recovering] = ["no-idleness", "with-idleness"].map((name) => region(page, `Job ${name}`));
    await shows(stalling, "Flowing", /[1-9][\d,]* windows fired/);
    const faultsAre = (...targets) => eventually(async () => expect(await harness.targets()).toEqual(targets));
    return { ...harness, page, stalling, recovering, faultsAre };
  }

  const markerOf = async (job) => (await job.locator(".marker.combined").boundingBox()).x;

  it("draws a stall and the recovery after a click on a partition, and heals at the next", async () => {
    const { page, stalling, recovering, faultsAre } = await opened();
    await shows(stalling.locator('[data-partition="1"]'), /Partition 1\s+uav-004\s+uav-005\s+uav-006/);
    await shows(region(page, "Latest results"), /uav-00\d/, "avg speedMps");
    await shows(region(page, "Fleet"), "8 UAVs on 3 partitions");
    expect(await page.locator(".craft").count()).toBe(8);

    await button(stalling, "Silence partition 1").click();
    await shows(recovering, "Flowing", "Time is moving without partition 1, which is idle.");
    await shows(stalling, /Stalled\s+for \d+ s/, "Partition 1 holds time back", /\d+ s behind/);
    await eventually(async () => (await stalling.locator(".cell.waiting").count()) > 3);
    await eventually(async () => (await page.locator(".craft.faulted").count()) === 3);
    await eventually(async () => (await markerOf(recovering)) > (await markerOf(stalling)) + 50);

    await page.setViewportSize({ width: 375, height: 700 });
    expect(await overflows(page)).toBe(false);
    await button(recovering, "Silence partition 1").click();
    await faultsAre();
    await shows(stalling, "Flowing", "Time is moving.");
  });

  it("counts down to idleness, also for a fault that came from elsewhere", async () => {
    const { recovering, inject } = await opened("--idleness", "100s");
    await inject({ fault: "silence", partition: 2 });
    await shows(recovering, "Waiting", /turns idle in \d+ s/);
    const lane = recovering.locator('[data-partition="2"]');
    const secondsLeft = async () => Number((await lane.innerText()).match(/silent · idle in (\d+) s/)[1]);
    const first = await eventually(secondsLeft);
    await eventually(async () => (await secondsLeft()) < first);
  });

  it("stages the four classic cases", async () => {
    const { page, stalling, recovering, faultsAre, until, call } = await opened();
    async function stage(title, ...targets) {
      await button(page, title).click();
      await faultsAre(...targets);
      await page.getByRole("button", { name: title, pressed: true }).waitFor();
    }
    async function keepsFiring() {
      const { now } = await call("fleet");
      await until((jobs) => jobs.every(({ results }) => results[0].end > now));
      await shows(stalling, "Flowing");
    }
    await stage("One key, one subtask", "uav-002", "uav-003");
    await keepsFiring();
    await stage("A key goes offline", "uav-005");
    await keepsFiring();
    await stage("A partition goes silent", 1);
    await shows(stalling, "Stalled");
    await stage("The same, with idleness", 1);
    await shows(recovering, "Flowing", "without partition 1");
    await button(page, "Heal all").click();
    await faultsAre();
  });

  it("silences and heals a UAV by the keyboard alone, and from the map", async () => {
    const { page, stalling, faultsAre } = await opened();
    const uav = button(stalling, "Silence uav-004");
    const hasFocus = () => uav.evaluate((element) => element.matches(":focus-visible"));
    for (let tabs = 0; tabs < 20 && !(await hasFocus()); tabs++) await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await faultsAre("uav-004");
    await eventually(async () => (await uav.getAttribute("aria-pressed")) === "true");
    expect(await hasFocus()).toBe(true);
    await page.keyboard.press("Space");
    await faultsAre();

    await page.locator(".craft", { hasText: "uav-007" }).dispatchEvent("click");
    await faultsAre("uav-007");
    await button(page, "Heal silence on uav-007").click();
    await faultsAre();
  });

  it("says that its picture is old while the server hangs or is gone, and comes back by itself", async () => {
    const { page, stalling, command, url } = await opened();
    command.child.kill("SIGSTOP");
    await shows(page.locator("body"), "Connection lost", /This picture is from [\d:]+ UTC, \d+ s ago/);
    await command.stop("SIGKILL");
    await shows(stalling, "No answer", "Last heard:");
    await eventually(() => button(stalling, "Silence partition 1").isDisabled());

    await startEmbedded(...brisk, "--port", new URL(url).port, "--partitions", "2");
    await shows(page.getByRole("banner"), "Live");
    await shows(region(page, "Fleet"), "8 UAVs on 2 partitions");
    await shows(stalling, "Flowing");
  });

  it("shows a key as text, whatever is in it", async () => {
    const key = `<img src=x><b id=bold>\u202e${"long".repeat(200)}`;
    const decoder = join(temporaryDirectory(), "decoder.mjs");
    writeFileSync(decoder, `export default (bytes) => ({ ...JSON.parse(Buffer.from(bytes)), uavId: "${key}" });`);
    const { page } = await opened("--decoder", decoder);
    await shows(region(page, "Latest results"), "<img src=x><b id=bold>\\u202elong");
    expect([await page.locator("main img, #bold").count(), await overflows(page)]).toEqual([0, false]);
  });

  it("singles out the silent partition among 64 with 10,000 UAVs, and reaches any UAV by name", async () => {
    const { page, stalling, faultsAre } = await opened("--uavs", "10000", "--partitions", "64", "--rate", "0.2");
    await button(region(page, "Fleet"), "Silence partition 41").click();
    await shows(stalling, "Partition 41 holds time back", /61 more partitions\s+all flowing/);
    await shows(stalling.locator('[data-partition="41"]'), "holds time back");
    expect((await stalling.boundingBox()).height).toBeLessThan(450);
    expect(await page.locator("*").count()).toBeLessThan(3000);

    const field = page.getByRole("textbox");
    await field.fill("uav-9999");
    await field.press("Enter");
    await faultsAre(41, "uav-9999");
    await field.fill("<i>nobody</i>");
    await field.press("Enter");
    await shows(page.getByRole("alert"), 'there is no UAV "<i>nobody</i>"');
  });
});
