// The one selection: its value in every view, its address, and the links and searches that set it.

import assert from "node:assert/strict";
import { before, describe, it } from "node:test";

import puppeteer from "puppeteer-core";

import {
  PATIENCE,
  addressOf,
  assertAccessible,
  assertText,
  chooseMetric,
  openTab,
  press,
  program,
  shell,
  texts,
  withPage,
} from "./support.js";

/** @import { Page } from "playwright-core" */

const VALUE = "output strong";
const LAST_CRUMB = ".crumbs > :last-child";
const OPEN_TAB = "[role=tab][aria-selected=true]";
const TIME = /[\d.]+ [mµn]?s\b/g;

/**
 * The last time in a text, in seconds.
 * @param {string} text
 */
function secondsIn(text) {
  const [figure, unit] = (text.match(TIME)?.at(-1) ?? "0 s").split(" ");
  return Number(figure) / 1000 ** ["s", "ms", "µs", "ns"].indexOf(unit);
}

/**
 * Figures have three digits.
 * @param {string[]} parts
 * @param {string} whole
 */
function assertSum(parts, whole) {
  const sum = parts.reduce((all, part) => all + secondsIn(part), 0);
  assert(Math.abs(sum / secondsIn(whole) - 1) < 0.011, `${parts} do not add up to ${whole}`);
}

/**
 * All that is written in a view, and the places of its frames and cursor.
 * @param {Page} page
 */
function sight(page) {
  return page.evaluate(() => {
    const parts = [...document.querySelectorAll(".frame, .cursor, [type=search], select")];
    const shown = parts.filter((part) => part.checkVisibility());
    const states = shown.map((part) => ("value" in part ? part.value : part.getAttribute("style")));
    return [document.body.innerText, ...states].join("\n");
  });
}

/**
 * Takes some steps, and asserts that Back, Forward and a reload restore what each one showed.
 * @param {Page} page
 * @param {(() => Promise<unknown>)[]} steps
 */
async function assertHistory(page, steps) {
  const look = async () => {
    await page.mouse.move(0, 0);
    await page.evaluate(() => new Promise(requestAnimationFrame));
    return { address: await page.evaluate(() => location.hash), shown: await sight(page) };
  };
  /** @param {number} distance */
  const go = (distance) =>
    page.evaluate((by) => {
      history.go(by);
      return new Promise((done) => addEventListener("popstate", () => done(0), { once: true }));
    }, distance);
  const seen = [await look()];
  for (const step of steps) {
    await step();
    seen.push(await look());
    assert.notEqual(seen.at(-1)?.shown, seen.at(-2)?.shown, String(step));
  }
  for (const expected of seen.slice(0, -1).reverse()) {
    await go(-1);
    assert.deepEqual(await look(), expected);
  }
  for (const expected of seen.slice(1)) {
    await go(1);
    assert.deepEqual(await look(), expected);
  }
  await page.reload();
  assert.deepEqual(await look(), seen.at(-1));
}

/**
 * Follows the overview's link to MPI_Barrier, and asserts that all views have the terminal's value.
 * @param {Page} page
 */
async function assertOneValue(page) {
  const [value] = shell("grep MPI_Barrier exchange.txt").match(TIME) ?? assert.fail();
  const row = page.locator("[aria-label='Hottest regions'] tr", { hasText: "MPI_Barrier" });
  assert.equal((await row.innerText()).match(TIME)?.[0], value);
  await row.getByRole("link", { name: "MPI_Barrier" }).click();
  /** @type {Record<string, string[]>} */
  const repeated = {
    Regions: ["#regions [aria-selected=true]", ".details .extent"],
    Trees: ["#system-0"],
    "Flame graph": [".readout"],
    Threads: [".spread > :first-child"],
    Source: [],
    Timeline: [],
  };
  for (const [tab, selectors] of Object.entries(repeated)) {
    await openTab(page, tab);
    assert.deepEqual(await texts(page, `.kind, ${LAST_CRUMB}`), ["Region", "MPI_Barrier"]);
    for (const selector of [VALUE, ...selectors]) {
      assert.equal((await texts(page, selector))[0].match(TIME)?.[0], value, selector);
    }
  }
  return value;
}

describe("a traced run that reaches one MPI function on three call paths", () => {
  /** @type {(name: string, test: (page: Page) => Promise<void>) => void} */
  const onPage = (name, test) => void it(name, () => withPage("exchange.html", test));

  before(() => {
    shell(`
      "$RSINST" mpicc "$PROGRAMS/exchange.c" -o exchange
      RSINST_TRACE=1 RSINST_EVENTS=none mpirun -np 2 ./exchange
      "$RSINST" report --html exchange.html --flat > exchange.txt
      "$RSINST" report --html bare.html --no-source --no-timeline`);
  });

  onPage("gives a region one value in all views, to which paths and ranks add up", async (page) => {
    const value = await assertOneValue(page);
    await assertText(page, ".readout", /: MPI_Barrier, /);
    await openTab(page, "Trees");
    const paths = await texts(page, "#calls [aria-selected=true]");
    assert.equal(paths.length, 3);
    assertSum(paths, value);
    const ranks = (await texts(page, "#system .row")).filter((row) => row.startsWith("rank"));
    assertSum(ranks, value);
    const slowest = secondsIn(ranks[0]) > secondsIn(ranks[1]) ? 0 : 1;
    await openTab(page, "Threads");
    await assertText(page, ".spread > :last-child", new RegExp(`rank ${slowest}, thread 0$`));
    await openTab(page, "Source");
    await assertText(page, ".marked", /^13 MPI_Barrier\(MPI_COMM_WORLD\);/);
  });

  onPage("keeps the call path while callers and callees are followed", async (page) => {
    await press(page, "4");
    await page.getByRole("row", { name: /^exchange_positions/ }).click();
    const details = page.locator(".details");
    await details.getByRole("link", { name: /^meet/ }).click();
    const row = details.getByRole("row", { name: /^MPI_Barrier/ });
    const promised = (await row.innerText()).match(TIME);
    await row.getByRole("link").click();
    assert.deepEqual(await texts(page, VALUE), promised);
    await assertText(page, ".crumbs", /main exchange_positions meet MPI_Barrier$/);
    await details.getByRole("link", { name: /^meet/ }).click();
    await assertText(page, ".crumbs", /main exchange_positions meet$/);

    await page.getByRole("button", { name: "Select the whole region" }).click();
    await details.getByRole("link", { name: /^MPI_Barrier/ }).click();
    await assertText(page, ".toolbar", /Calls Whole run meet MPI_Barrier .* in 3 call paths/);
  });

  onPage("restores the view, selection, metric, order, search and zoom", (page) =>
    assertHistory(page, [
      () => press(page, "4"),
      () => page.getByRole("row", { name: /^meet/ }).click(),
      () => chooseMetric(page, "Visits"),
      () => page.getByLabel("With callees", { exact: true }).uncheck(),
      () => page.locator("#regions").getByRole("button", { name: "Region" }).click(),
      () => press(page, "/", "e", "x", "c"),
      () => openTab(page, "Flame graph"),
      () => page.locator(".frame", { hasText: "forces" }).click(),
      () => press(page, "ArrowDown", "ArrowDown"),
    ]),
  );

  onPage("restores the stretch of time, the cursor and the wait", (page) =>
    assertHistory(page, [
      () => press(page, "8"),
      () => press(page, "+"),
      () => press(page, "Escape"),
      () => press(page, "n", "n"),
    ]),
  );

  onPage("counts the waits both ways", async (page) => {
    await openTab(page, "Timeline");
    const [count] = (await texts(page, ".waits"))[0].split(" ");
    await page.getByRole("button", { name: "Next" }).click();
    await press(page, "n");
    assert.deepEqual(await texts(page, ".waits"), [`2 of ${count} waits`]);
    await press(page, "N", "N");
    assert.deepEqual(await texts(page, ".waits"), [`${count} of ${count} waits`]);
  });

  onPage("lets a link inherit nothing", async (page) => {
    await press(page, "4");
    await chooseMetric(page, "Visits");
    await press(page, "/", "z", "z");
    await assertText(page, ".hits", /^No region matches$/);
    await openTab(page, "Overview");
    await assertOneValue(page);
  });

  onPage("finds frames that are too narrow or outside the zoom", async (page) => {
    await press(page, "3", "/");
    await page.keyboard.type("trifle");
    await assertText(page, ".hits", /^1 hit, 1 too narrow or outside the zoom$/);
    await assertText(page, ".frame.above-hit", /^main/);
    await press(page, "Enter");
    await assertText(page, ".frame.selected", /^trifle/);
    await page.getByRole("searchbox").fill("barrier");
    await assertText(page, ".hits", /^3 hits, 3 too narrow or outside the zoom$/);
    await press(page, "Enter");
    await assertText(page, ".frame.selected", /Barrier/);
    await page.getByRole("searchbox").fill("nothing");
    await assertText(page, ".hits", /^No region matches$/);
    await press(page, "Escape", "4", "/", "m", "e", "e", "Enter");
    await assertText(page, LAST_CRUMB, /^meet$/);
  });

  onPage("fits a small window, and scrolls by keys without a click", async (page) => {
    await page.setViewportSize({ width: 1024, height: 700 });
    const waits = await texts(page, "[aria-label='Who waited for whom'] td.wide");
    assert.equal(new Set(waits.filter((text) => text.endsWith("MPI_Barrier"))).size, 3);
    await press(page, "End");
    await page.waitForFunction(() => Number(document.querySelector(".overview")?.scrollTop) > 300);
    await page.locator("td.wide a", { hasText: "velocities › meet › MPI_Barrier" }).first().click();
    const cut = await page
      .locator(".crumbs > *, #system .name")
      .evaluateAll((all) =>
        all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.textContent),
      );
    assert.deepEqual(cut, []);
    await page.goBack();
    assert((await page.locator(".overview").evaluate((overview) => overview.scrollTop)) > 0);
  });

  onPage("shows the overview for a damaged address", async (page) => {
    const [file] = page.url().split("#");
    for (const address of [
      "nowhere",
      "trees&subject=path-99999",
      "trees&subject=region-1-1",
      "source&subject=line-7",
      "threads&metric=<img>",
      "flame&zoom=1.5",
      "timeline&stretch=2,1",
      "timeline&moment=99,0",
      "regions&sort=",
      "regions&toString=%E0%A4",
    ]) {
      await page.goto(`${file}#threads`);
      await page.goto(`${file}#${address}`);
      await page.getByText("The address names nothing").waitFor();
      await assertText(page, OPEN_TAB, /^Overview$/);
    }
  });

  onPage("has no serious violation of accessibility, in light or dark", async (page) => {
    await press(page, "4", "/", "m", "e", "e", "Enter");
    for (let theme = 0; theme < 2; theme++) {
      for (const view of "12345678") {
        await press(page, view);
        await assertAccessible(page);
      }
      await press(page, "t");
    }
  });

  it("says that it has no source, and offers none", () =>
    withPage("bare.html", async (page) => {
      assert.deepEqual(await texts(page, "[role=tab]"), [
        ...["Overview", "Trees", "Flame graph", "Regions", "Threads", "Source"],
      ]);
      assert.deepEqual((await texts(page, ".findings a")).slice(0, 2), ["Call path", "Threads"]);
      await openTab(page, "Source");
      await assertText(page, ".note", /--no-source/);
    }));

  // Playwright cannot drive a Firefox other than its own.
  it("has the same value in all views of Firefox, and the same history", async () => {
    const executablePath = program("firefox-esr");
    const firefox = await puppeteer.launch({
      browser: "firefox",
      executablePath,
      timeout: PATIENCE,
    });
    try {
      const page = await firefox.newPage();
      /** @type {unknown[]} */
      const errors = [];
      page.on("pageerror", (error) => errors.push(error));
      page.setDefaultTimeout(PATIENCE / 5);
      const textOf = (/** @type {string} */ selector) =>
        page.$eval(selector, (one) => one.textContent);
      const [value] = shell("grep MPI_Barrier exchange.txt").match(TIME) ?? assert.fail();
      await page.goto(addressOf("exchange.html"));
      await page.click("[aria-label='Hottest regions'] a::-p-text(MPI_Barrier)");
      for (const key of /** @type {const} */ (["2", "3", "4", "5", "7", "8"])) {
        await page.keyboard.press(key);
        assert.equal(await textOf(VALUE), value);
      }
      assert.equal(await textOf("#system-0"), `All${value}`);
      await page.keyboard.press("n");
      await page.keyboard.press("t");
      const extent = await textOf("header .extent");
      await page.reload();
      assert.equal(await textOf("header .extent"), extent);
      assert.match((await textOf(".waits")) ?? "", /^1 of/);
      assert(await page.$("html[data-theme=dark]"));
      await page.evaluate(() => history.back());
      await page.waitForSelector(".kind::-p-text(Region)");
      assert.equal(await textOf(VALUE), value);
      assert.deepEqual(errors, []);
    } finally {
      await firefox.close();
    }
  });
});

it("sorts a list by any column, and opens it in full", () => {
  shell(`
    gcc "$PROGRAMS/files.c" -o files && "$RSINST" run -e IO -o files.rsinst ./files
    "$RSINST" report --html files.html files.rsinst`);
  return withPage("files.html", async (page) => {
    const files = page.getByRole("region", { name: "Files" });
    const rows = () => texts(page, "[aria-label=Files] tbody tr");
    assert.equal((await rows()).length, 8);
    await files.getByRole("button", { name: "written" }).click();
    assert.match((await rows())[0], /^part0 4.00 KiB 1 /);
    await files.getByRole("button", { name: "Show all 12" }).click();
    await files.getByRole("button", { name: "File" }).click();
    const names = (await rows()).map((row) => row.split(" ")[0]);
    assert.deepEqual(
      names,
      Array.from({ length: 12 }, (_, number) => `part${number}`),
    );
  });
});
