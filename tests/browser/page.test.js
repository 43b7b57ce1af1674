// Measures real programs, and uses their pages with the mouse and the keyboard.
// Where an order matters, the metric is the visits, which do not depend on the machine's load.

import assert from "node:assert/strict";
import fs from "node:fs";
import { before, describe, it } from "node:test";

import {
  SAMPLES,
  assertAccessible,
  assertText,
  chooseMetric,
  openTab,
  press,
  shell,
  texts,
  withPage,
} from "./support.js";

/** @import { Page } from "playwright-core" */

const TABS = ["Overview", "Trees", "Flame graph", "Regions", "Threads", "Communication", "Source"];
const MARKUP = "<img src=x onerror=alert(1)>";
const SELECTED = ".row[aria-selected=true]";
const LAST_CRUMB = ".crumbs > :last-child";

/**
 * Opens every view, and checks that the page holds no element that came from a name.
 * @param {Page} page
 */
async function visitAllViews(page) {
  for (const [index, name] of TABS.entries()) {
    await press(page, String(index + 1));
    await page.getByRole("tabpanel", { name }).waitFor();
    assert.notDeepEqual(await texts(page, "main h2"), []);
    assert.doesNotMatch(await page.locator("body").innerText(), /NaN|undefined|Infinity/);
    assert.equal(await page.locator("body :is(img, b, blink, script)").count(), 0);
  }
}

describe("a run of two ranks with two threads", () => {
  /** @type {(name: string, test: (page: Page) => Promise<void>) => void} */
  const onPage = (name, test) => void it(name, () => withPage("hybrid.html", test));

  before(() => {
    // The page must not depend on what it was made from.
    shell(`
      cp "$PROGRAMS/hybrid.cpp" '${MARKUP}.cpp'
      "$RSINST" mpicxx -DOMPI_SKIP_MPICXX -fopenmp '${MARKUP}.cpp' -o '<b>hybrid'
      RSINST_EVENTS=none RSINST_OUT=hybrid.rsinst mpirun -np 2 './<b>hybrid' '</script><b>'
      "$RSINST" report --html hybrid.html --json hybrid.rsinst > hybrid.json
      rm -r hybrid.rsinst '${MARKUP}.cpp'`);
  });

  onPage("keeps names with markup as text in every view", async (page) => {
    assert.equal(await page.title(), "<b>hybrid · rsinst");
    await assertText(page, ".facts", /'<\/script><b>'/);
    await visitAllViews(page);
    await page.getByRole("row", { name: "paint" }).click();
    await assertText(page, ".file", /<img src=x onerror=alert\(1\)>\.cpp$/);
    assert((await texts(page, ".within code")).includes('// <b>bold</b> &amp; "quoted"'));
    await openTab(page, "Regions");
    await assertText(page, ".details h3", /paint\(blink<img> ?\*\)/);
  });

  onPage("leads from a finding to its call path, threads and source", async (page) => {
    /** @type {{kind: string, text: string}[]} */
    const findings = JSON.parse(shell("cat hybrid.json")).findings;
    const sentences = findings.map((finding) => finding.text);
    assert.deepEqual(await texts(page, ".findings p"), sentences);
    await assertText(page, "[aria-label=Efficiency] thead", /Overall MPI OpenMP/);
    const position = findings.map((finding) => finding.kind).indexOf("thread_imbalance");
    const finding = page.locator(`.findings li:nth-child(${position + 1})`);
    await finding.getByRole("link", { name: /^Source: .*\.cpp:2\d$/ }).click();
    assert.match((await texts(page, ".within"))[0], /^23 #pragma omp parallel for/);
    await page.goBack();
    await finding.getByRole("link", { name: "Call path" }).click();
    await assertText(page, `#calls ${SELECTED}`, /^omp for/);
    await page.goBack();
    await finding.getByRole("link", { name: "Threads" }).click();
    await assertText(page, ".spread > :last-child", /rank 1, thread 1$/);
  });

  onPage("links the metric, call and system trees", async (page) => {
    await openTab(page, "Trees");
    await page.getByRole("treeitem", { name: "Bytes sent" }).click();
    await page.getByRole("button", { name: "Follow the hot path" }).click();
    await assertText(page, `#calls ${SELECTED}`, /^MPI_Send 3.00 KiB 3.00 KiB 100.0%$/);
    assert.deepEqual((await texts(page, "#system .row")).slice(2), [
      ...["rank 0 3.00 KiB", "thread 0 3.00 KiB", "thread 1 0"],
      ...["rank 1 0", "thread 0 0", "thread 1 0"],
    ]);

    await page.getByRole("treeitem", { name: "Visits" }).click();
    await page.getByRole("treeitem", { name: "paint" }).click();
    await assertText(page, "#system-0", /^All 28$/);
    await page.getByRole("checkbox", { name: "With callees" }).uncheck();
    await assertText(page, "#system-0", /^All 14$/);
    await page.locator("#calls-1 .handle").click();
    assert.equal((await texts(page, "#calls .row")).length, 2);
  });

  onPage("zooms the flame graph", async (page) => {
    await openTab(page, "Flame graph");
    await chooseMetric(page, "Visits");
    const frame = page.locator(".frame", { hasText: /^paint/ });
    const share = async () => {
      const [box, graph] = [await frame.boundingBox(), await page.locator(".flame").boundingBox()];
      return (box?.width ?? NaN) / (graph?.width ?? NaN);
    };
    const { visits } = JSON.parse(shell("cat hybrid.json")).metrics;
    assert(Math.abs((await share()) - 28 / visits) < 0.002);
    await frame.click();
    assert.equal(await share(), 1);
    await press(page, "ArrowDown");
    await assertText(page, ".readout", /^pause_for .*: 14 /);
    await press(page, "Escape");
    assert((await share()) < 0.5);
    await page.getByRole("searchbox").fill("mpi_sEND");
    const found = page.locator(".frame:not(.faded)");
    assert.match((await found.getAttribute("title")) ?? "", /^MPI_Send: 3 /);
  });

  onPage("sorts and searches regions, and shows their callers", async (page) => {
    await openTab(page, "Regions");
    await chooseMetric(page, "Visits");
    await assertText(page, "#regions-0", /^pause_for /);
    const byName = page.getByRole("button", { name: /^Region/ });
    await byName.click();
    await assertText(page, "#regions-0", /^main /);
    await byName.click();
    await assertText(page, "#regions-0", /^solve /);
    await page.getByRole("searchbox").fill("pause");
    await assertText(page, "#regions .row", /^pause_for .*:10 26 /);
    await page.locator("#regions-0").click();
    const callers = await texts(page, ".details table:has-text('Called from') tbody tr");
    assert.equal(callers.length, 2);
    assert.match(callers.join("\n"), /^paint .*:15 14 14\nomp for in solve, .*:23 12 12$/);
    await page
      .locator(".details")
      .getByRole("link", { name: /^paint/ })
      .click();
    await assertText(page, LAST_CRUMB, /^paint$/);
  });

  onPage("compares only the threads that take part in a call path", async (page) => {
    await openTab(page, "Regions");
    await page.getByRole("row", { name: "MPI_Send" }).click();
    await openTab(page, "Threads");
    await chooseMetric(page, "Visits");
    assert.deepEqual(await texts(page, ".spread dd"), [
      "3",
      "0 rank 1, thread 0",
      "1.50 of 2 threads",
      "3 2.00 × the mean, rank 0, thread 0",
    ]);
    const activities = await page.locator("#splits-1 .split").getAttribute("title");
    assert.match(activities ?? "", /^Computation 0, MPI 0, OpenMP 0, Idle threads [\d.]+ .?s$/);
  });

  onPage("shows the communication matrix", async (page) => {
    await openTab(page, "Communication");
    await assertText(page, ".details tbody tr", /^0 → 1 3 3.00 KiB 1.00 KiB$/);
    await assertAccessible(page);
    const canvas = page.locator("canvas");
    const { width, height } = (await canvas.boundingBox()) ?? assert.fail();
    await canvas.hover({ position: { x: 0.8 * width, y: 0.3 * height } });
    await assertText(page, ".readout", /^rank 0 to rank 1: 3 messages, 3.00 KiB$/);
    await page.getByRole("combobox", { name: "Show" }).selectOption("messages");
    await page.getByRole("combobox", { name: "Colours" }).selectOption("logarithmic");
    await assertText(page, ".stage .legend", /^3 3$/);
  });

  onPage("works by keyboard alone", async (page) => {
    await press(page, "Shift+Tab", "Shift+Tab", "Shift+Tab", "Shift+Tab", "ArrowRight");
    await assertText(page, "[role=tab][aria-selected=true]", /^Trees$/);
    await press(page, "Tab", "Tab", "Tab", "Tab", "V", "Tab", "Tab");
    await assertText(page, `#metrics ${SELECTED}`, /^Visits /);
    await press(page, "2", "ArrowDown", "ArrowLeft");
    assert.equal((await texts(page, "#calls .row")).length, 2);
    await press(page, "ArrowRight", "ArrowRight");
    await assertText(page, LAST_CRUMB, /^solve$/);
    await press(page, "3", "ArrowDown", "Enter");
    assert.equal((await texts(page, ".frame.caller")).length, 3);
    await press(page, "/");
    await page.keyboard.type("t1?");
    assert.equal(await page.getByRole("searchbox").inputValue(), "t1?");
    await press(page, "Escape", "4", "Home");
    await assertText(page, `#regions ${SELECTED}`, /^pause_for /);
    await press(page, "5", "End");
    await assertText(page, ".readout", /^rank 1, thread 0 on .*: 10$/);
    await press(page, "ArrowDown");
    await assertText(page, ".readout", /^rank 1, thread 1 on .*: 3$/);
    await press(page, "6", "ArrowDown");
    await assertText(page, ".readout", /^rank 1 to rank 0: nothing$/);
    await press(page, "7");
    assert.match((await texts(page, ".within"))[0], /void pause_for/);
    await press(page, "Shift+Tab", "Shift+Tab", "Shift+Tab", "ArrowDown");
    assert.doesNotMatch((await texts(page, ".within"))[0], /void pause_for/);
    await press(page, "?");
    await assertText(page, "dialog", /Follow the hot path/);
    await press(page, "Escape", "1");
    await assertText(page, "[role=tab][aria-selected=true]", /^Overview$/);
  });

  onPage("follows the system's theme, and remembers another", async (page) => {
    const isDark = async () => {
      const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      return Number(colour.match(/\d+/)) < 128;
    };
    assert(!(await isDark()));
    await page.emulateMedia({ colorScheme: "dark" });
    await page.locator("html[data-theme=dark]").waitFor();
    assert(await isDark());
    await press(page, "t");
    assert(!(await isDark()));
    await page.reload();
    assert(!(await isDark()));
  });
});

describe("runs of extreme shapes", () => {
  before(() => shell('"$RSINST" -functions=all cc "$PROGRAMS/descent.c" -o descent'));

  /** @param {string} command It makes an experiment, whose page is `descent.html`. */
  function measure(command) {
    shell(`ulimit -s 65536; RSINST_ADAPT=off ${command}; "$RSINST" report --html descent.html`);
  }

  it("reaches the end of a call path 100,000 deep", async () => {
    measure("./descent 100000 0");
    await withPage("descent.html", async (page) => {
      await openTab(page, "Trees");
      await chooseMetric(page, "Visits");
      await page.locator("#calls").press("h");
      await press(page, "ArrowRight", "ArrowRight");
      await assertText(page, `#calls ${SELECTED}`, /^bottom /);
      assert.equal(await page.locator(`#calls ${SELECTED}`).getAttribute("aria-level"), "100003");
      await press(page, "3");
      await assertText(page, ".frame.selected", /^bottom/);
      await press(page, "Escape");
      await assertText(page, ".frame.cut", /^descend/);
      await visitAllViews(page);
      await openTab(page, "Regions");
      await assertText(page, "#regions-0", /^descend .* 100,000 100,000 100.0% 1 100,001$/);
    });
  });

  it("groups processes where their values would not fit, and says so", async () => {
    // Samples would add values, as many as the machine's load decides.
    measure("RSINST_EVENTS=none ./descent 1000 299");
    await withPage("descent.html", async (page) => {
      await press(page, "5");
      await chooseMetric(page, "Visits");
      await assertText(page, ".spread > :nth-child(3)", /of 300 threads$/);
      assert.deepEqual(await texts(page, ".note"), []);
      await press(page, "2", "ArrowDown", "ArrowDown");
      await assertText(page, ".note", /groups of 2 processes/);
      await assertText(page, "#system-0", /^All 300,300$/);
      await press(page, "5");
      await assertText(page, ".note", /groups of 2 processes/);
      await assertText(page, ".spread > :first-child", /^Sum 300,300$/);
      await visitAllViews(page);
    });
  });

  it("says where a crashed run stood", async () => {
    measure("./descent || true");
    await withPage("descent.html", async (page) => {
      await assertText(page, ".alert", /no normal end/);
      await assertText(page, "[aria-label^='Where its threads']", /main/);
      await assertAccessible(page);
      await visitAllViews(page);
      await assertText(page, ".caution", /^This run is incomplete: .*no normal end/);
    });
  });
});

describe("a Cube file", { skip: !fs.existsSync(SAMPLES) && `${SAMPLES} is absent` }, () => {
  it("never shows a metric that was not computed as zero", async () => {
    shell('"$RSINST" report --html cube.html "$SAMPLES/cubelib4.8-value-types.cubex"');
    await withPage("cube.html", async (page) => {
      await visitAllViews(page);
      await assertText(page, ".note", /example\.c.*not found/);
      await openTab(page, "Trees");
      await chooseMetric(page, "COMPLEX (not computed)");
      await assertText(page, `#metrics ${SELECTED}`, /^COMPLEX not computed$/);
      await assertText(page, "#calls-0", /^Whole run – –$/);
      await assertText(page, "#system-0", /^All –$/);
      await visitAllViews(page);
    });
  });
});
