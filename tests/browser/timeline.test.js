// The pages of traces and of sampled runs. Made-up traces give the timeline exact times.

import assert from "node:assert/strict";
import { before, describe, it } from "node:test";

import { assertAccessible, assertText, openTab, press, shell, texts, withPage } from "./support.js";

/** @import { Page } from "playwright-core" */

const GUTTER = 124;

/**
 * Where a moment lies, given as fractions of the span in sight and of the rows' height.
 * @param {Page} page
 * @param {number} across
 * @param {number} down
 */
async function spot(page, across, down) {
  const box = await page.locator(".lanes canvas").boundingBox();
  assert(box);
  return /** @type {const} */ ([
    box.x + GUTTER + across * (box.width - GUTTER),
    box.y + down * box.height,
  ]);
}

/**
 * Asserts that such a spot has one of the theme's colours.
 * @param {Page} page
 * @param {[across: number, down: number]} fractions
 * @param {string} name
 */
async function assertColour(page, [across, down], name) {
  const [painted, expected] = await page.locator(".lanes canvas").evaluate(
    (/** @type {HTMLCanvasElement} */ canvas, { x, y, name, gutter }) => {
      const left = gutter + x * (canvas.width - gutter);
      // Chromium warns of a canvas that is read more than once.
      const copy = new OffscreenCanvas(1, 1).getContext("2d");
      copy?.drawImage(canvas, -Math.floor(left), -Math.floor(y * canvas.height));
      const pixel = copy?.getImageData(0, 0, 1, 1).data ?? [];
      const digits = [...pixel].slice(0, 3).map((value) => value.toString(16).padStart(2, "0"));
      return [`#${digits.join("")}`, getComputedStyle(canvas).getPropertyValue(`--${name}`)];
    },
    { x: across, y: down, name, gutter: GUTTER },
  );
  assert.equal(painted, expected, name);
}

describe("a trace with one late sender", () => {
  /** @type {(name: string, test: (page: Page) => Promise<void>) => void} */
  const onPage = (name, test) => void it(name, () => withPage("late.html", test));

  before(() => {
    shell(`"$PYTHON" "$PROGRAMS/late.py" late 2 && "$RSINST" report --html late.html late`);
  });

  onPage("paints work, waits and the critical path, in both themes", async (page) => {
    await openTab(page, "Timeline");
    for (let theme = 0; theme < 2; theme++) {
      await assertColour(page, [0.15, 0.08], "work-0");
      await assertColour(page, [0.4, 0.08], "waiting");
      await assertColour(page, [0.63, 0.08], "mpi-band");
      await assertColour(page, [0.4, 0.338], "critical");
      await assertColour(page, [0.9, 0.5], "page");
      await press(page, "t");
    }
    await page.getByRole("checkbox", { name: "Waits" }).uncheck();
    await assertColour(page, [0.4, 0.08], "mpi-band");
    await page.getByRole("checkbox", { name: "Critical path" }).uncheck();
    await assertColour(page, [0.4, 0.338], "work-0");
  });

  onPage("is read and zoomed with the keyboard", async (page) => {
    await press(page, "8");
    await assertText(page, ".extent", /^1\.00 s in sight, 1 message$/);
    const wait =
      /^rank 0, thread 0 at 0\.500 s: MPI_Recv, 500 ms · Late sender: waits 400 ms for rank 1/;
    await assertText(page, ".readout", wait);
    await press(page, "ArrowDown");
    await assertText(page, ".readout", /^rank 1, .*: <b>work, 600 ms · On the critical path$/);
    await press(page, "ArrowDown");
    await assertText(page, ".readout", /^rank 1, queue 0 .*: kernel, 450 ms$/);
    await press(page, "ArrowUp", "ArrowRight", "Enter");
    await assertText(page, ".readout", /: MPI_Send, 10\.0 ms/);
    await press(page, "-");
    await assertText(page, ".extent", /^30\.0 ms in sight/);
    await press(page, "a", "a", "a");
    await assertText(page, ".extent", /^30\.0 ms in sight$/);
    await press(page, "n", "2");
    await assertText(page, ".crumbs > :last-child", /^MPI_Recv$/);
  });

  onPage("is read and zoomed with the mouse", async (page) => {
    await openTab(page, "Timeline");
    await page.mouse.move(...(await spot(page, 0.65, 1 / 3)));
    const message =
      /^Message of 8 B from rank 1, .* to rank 0, .*: sent at 0\.600 s, .* 100 ms later$/;
    await assertText(page, ".readout", message);
    await page.mouse.move(...(await spot(page, 0.25, 0.5)));
    await assertText(page, ".readout", /^rank 1, thread 0 at 0\.2[45]\d s: <b>work/);
    await page.mouse.down();
    await page.mouse.move(...(await spot(page, 0.5, 0.5)));
    await page.mouse.up();
    await assertText(page, ".extent", /^2[45]\d ms in sight$/);
    await page.mouse.wheel(0, -200);
    await page.getByText(/^12\d ms in sight/).waitFor();
    await page.locator(".actions").getByRole("button", { name: "Whole run" }).click();
    await assertText(page, ".extent", /^1\.00 s/);
  });

  onPage("leads from the overview to the wait state in the metric tree", async (page) => {
    const row = page.getByRole("row", { name: /Late sender 400 ms [\d.]+% rank 0 rank 1/ });
    await row.getByRole("link", { name: "Late sender" }).click();
    await assertText(page, "#metrics [aria-selected=true]", /^Late sender 400 ms$/);
    await assertText(page, ".crumbs > :last-child", /^MPI_Recv$/);
  });

  it("has no timeline if that is asked", () => {
    shell(`"$RSINST" report --html plain.html --no-timeline late`);
    return withPage("plain.html", async (page) => {
      assert(!(await texts(page, "[role=tab]")).includes("Timeline"));
      assert((await texts(page, "h2")).includes("Who waited for whom"));
    });
  });
});

it("fits hundreds of ranks into the view, or scrolls through them", () => {
  shell(`"$PYTHON" "$PROGRAMS/late.py" wide 500 && "$RSINST" report --html wide.html wide`);
  return withPage("wide.html", async (page) => {
    await press(page, "8");
    await page.mouse.move(...(await spot(page, 0.1, 0.99)));
    await assertText(page, ".readout", /^rank 49\d,/);
    await page.getByLabel("Fit rows").uncheck();
    await page.locator(".lanes").focus();
    await press(page, "PageDown", "PageDown", "PageDown");
    await page.mouse.move(...(await spot(page, 0.1, 0.99)));
    await assertText(page, ".readout", /^rank 48,/);
  });
});

it("shows a sampled run's lines, files, leaks and timeline", () => {
  shell(`
    cp "$PROGRAMS/sampled.c" . && gcc -g sampled.c -o sampled
    "$RSINST" run -t -e CPUTIME -e IO -e MEMLEAK -o sampled.rsinst ./sampled
    "$RSINST" report --html sampled.html sampled.rsinst`);
  return withPage("sampled.html", async (page) => {
    await assertText(
      page,
      "[aria-label='Hottest lines'] tbody tr:first-child",
      /^sampled\.c:\d+ ~.* spin for \(volatile /,
    );
    await assertText(page, "[aria-label=Files] tr:has-text('result')", /result 100 B 1 /);
    await assertText(page, "[aria-label=Leaks] tbody tr", /^main › calloc 1\.00 MiB 1 /);
    await assertText(page, "[aria-label='Hottest regions'] tr:has-text('spin')", /^spin ~/);
    const hottest = page.locator("[aria-label='Hottest lines'] tbody tr").first();
    const [, line, time] = (await hottest.innerText()).match(/:(\d+)\s+(~[\d.]+ m?s)/) ?? [];
    await page
      .locator("[aria-label='Hottest regions']")
      .getByRole("link", { name: "spin" })
      .click();
    await press(page, "7");
    await assertText(page, ".marked", new RegExp(`^${line} `));
    await press(page, "1");
    await hottest.getByRole("link").click();
    await assertText(page, ".marked", new RegExp(`^${line} .* this line ${time} `));
    await assertAccessible(page);
    await page.reload();
    for (const view of "2345") {
      await press(page, view);
      assert.deepEqual(await texts(page, ".kind, output strong"), ["Line", time]);
      await assertText(page, ".note", /^A line is measured only as a sum .* the region spin\.$/);
    }
    await press(page, "8", "Home");
    const seen = [];
    for (let step = 0; step < 12; step++) {
      seen.push(...(await texts(page, ".readout")));
      await press(page, "ArrowRight");
    }
    assert.match(seen.join(), /: spin sampled\.c/);
  });
});
