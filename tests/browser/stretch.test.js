// Dragging over the chart above the views.

import assert from "node:assert/strict";
import { before, describe, it } from "node:test";

import { assertAccessible, assertText, openTab, press, shell, texts, withPage } from "./support.js";

/** @import { Page } from "playwright-core" */

const BARS = ".intervals > span";

/**
 * Drags from one share of the run to another.
 * @param {Page} page
 * @param {number[]} shares
 */
async function drag(page, ...shares) {
  const box = (await page.locator(".intervals").boundingBox()) ?? assert.fail();
  const [from, to] = shares.map((share) => box.x + share * box.width);
  await page.mouse.move(from, box.y + 5);
  await page.mouse.down();
  await page.mouse.move(to, box.y + 90, { steps: 4 });
  await page.mouse.up();
}

/** @param {string} text A time with three digits, perhaps marked. */
function secondsOf(text) {
  const [, figure = "0", unit = "s"] = text.match(/([\d.]+) ([mµn]?s)/) ?? [];
  return Number(figure) / 1000 ** ["s", "ms", "µs", "ns"].indexOf(unit);
}

/**
 * The visits and the own time that the table of regions gives each.
 * @param {Page} page
 */
async function regionFigures(page) {
  const rows = await page.locator("#regions .row").all();
  const cells = await Promise.all(rows.map((row) => row.locator(".name, .figure").allInnerTexts()));
  return new Map(cells.map(([name, visits, own]) => [name, [Number(visits) || 0, secondsOf(own)]]));
}

describe("two ranks that set up, and then take steps", () => {
  /** @type {(name: string, test: (page: Page) => Promise<void>) => void} */
  const onPage = (name, test) => void it(name, () => withPage("phases.html", test));

  before(() => {
    shell(`
      "$RSINST" mpicc -O1 "$PROGRAMS/phases.c" -o phases
      RSINST_EVENTS=none RSINST_ADAPT=off mpirun -np 2 ./phases
      "$RSINST" report --html phases.html`);
  });

  onPage("gives a stretch the figures that --from and --to give it", async (page) => {
    await drag(page, 0.99, 0.7);
    const [command] = await texts(page, ".overview code");
    const report = JSON.parse(shell(`${command.replace("rsinst", '"$RSINST"')} --json`));
    const whole = JSON.parse(shell(`"$RSINST" report --json`));
    await assertAccessible(page);
    await openTab(page, "Regions");
    const shown = await regionFigures(page);
    for (const { name, time_exclusive: entire } of whole.regions) {
      const part = report.regions.find((/** @type {{name: string}} */ it) => it.name === name);
      const [visits, time] = shown.get(name) ?? assert.fail(name);
      const margin = 0.01 * entire + 0.005 * whole.metrics.time;
      assert(Math.abs(time - (part?.time_exclusive ?? 0)) < margin, `${name}: ${time} s`);
      assert(Math.abs(visits - (part?.visits ?? 0)) <= 2, `${name}: ${visits} visits`);
    }
    assert(report.metrics.time < 0.5 * whole.metrics.time);

    const [value] = await texts(page, "output strong");
    assert.match(value, /^~/);
    await openTab(page, "Threads");
    await assertText(page, ".spread > :first-child strong", new RegExp(`^${value}$`));
    await openTab(page, "Flame graph");
    await assertText(page, ".readout", new RegExp(`^Whole stretch: ${value} \\(100.0%\\)`));
  });

  onPage("keeps the stretch in the address, as one step, and gives it up again", async (page) => {
    await openTab(page, "Trees");
    const whole = await texts(page, "#calls .row, #metrics .row, #system .row");
    await drag(page, 0.01, 0.4);
    const [part, chosen] = [await texts(page, "output"), await texts(page, `${BARS}.chosen`)];
    await page.reload();
    assert.deepEqual(await texts(page, "output"), part);
    await page.goBack();
    assert.deepEqual(await texts(page, `${BARS}.chosen`), []);
    await page.goForward();
    await page.locator(".intervals").focus();
    await press(page, "ArrowUp", "ArrowRight");
    assert.equal((await texts(page, `${BARS}.chosen`)).length, chosen.length + 1);
    await page.getByRole("button", { name: "Show the whole run" }).click();
    await page.reload();
    assert.deepEqual(await texts(page, "#calls .row, #metrics .row, #system .row"), whole);
  });
});
