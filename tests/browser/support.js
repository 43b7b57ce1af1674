// A scratch folder to measure in, and a browser that fails a test on any error or request.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import axe from "axe-core";
import { chromium } from "playwright-core";

/** @import { Page } from "playwright-core" */

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const RSINST = path.resolve(process.env.RSINST ?? path.join(ROOT, "target/debug/rsinst"));
/** Score-P's and Cube's files, which are not part of the repository. */
export const SAMPLES = path.join(ROOT, "../shared/data/cubex");
/** In milliseconds. It only ends a hang; no test is timed. */
export const PATIENCE = 300_000;

const ENVIRONMENT = {
  ...process.env,
  RSINST,
  SAMPLES,
  PYTHON: path.join(ROOT, "target/venv/bin/python"),
  PROGRAMS: path.join(ROOT, "tests/programs/page"),
  XDG_CACHE_HOME: path.join(ROOT, "target/tmp"),
  OMP_WAIT_POLICY: "passive",
  OMPI_ALLOW_RUN_AS_ROOT: "1",
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1",
  OMPI_MCA_rmaps_base_oversubscribe: "1",
  OMPI_MCA_mpi_yield_when_idle: "1",
  PRTE_MCA_rmaps_default_mapping_policy: ":oversubscribe",
};

assert(fs.existsSync(RSINST), `${RSINST} is missing; run \`cargo build\`, or set RSINST`);

/** @param {string} name */
export function program(name) {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const found = folders.map((folder) => path.join(folder, name)).find(fs.existsSync);
  return found ?? assert.fail(`${name} is not on PATH; install it`);
}

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "rsinst-page-"));
const browser = await chromium.launch({
  executablePath: program("chromium"),
  timeout: PATIENCE,
  args: ["--disable-gpu", "--disable-quic"],
});
after(async () => {
  await browser.close();
  fs.rmSync(scratch, { recursive: true });
});

/**
 * Runs shell lines in the scratch folder, and returns their standard output.
 * @param {string} script
 */
export function shell(script) {
  const options = { cwd: scratch, env: ENVIRONMENT, timeout: PATIENCE, maxBuffer: Infinity };
  return execFileSync("sh", ["-ec", script], { ...options, stdio: "pipe" }).toString();
}

/** @param {string} file In the scratch folder. */
export function addressOf(file) {
  return pathToFileURL(path.join(scratch, file)).href;
}

/**
 * Runs a test on a page in the scratch folder, with the network off.
 * @param {string} file
 * @param {(page: Page) => Promise<void>} test
 */
export async function withPage(file, test) {
  const address = addressOf(file);
  const page = await browser.newPage({ offline: true, viewport: { width: 1400, height: 800 } });
  /** @type {string[]} */
  const problems = [];
  page.setDefaultTimeout(PATIENCE / 5);
  page.on("console", (message) => problems.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => problems.push(`error: ${error.stack}`));
  page.on("request", (request) => {
    if (request.url().split("#")[0] !== address) problems.push(`request: ${request.url()}`);
  });
  try {
    await page.goto(address);
    await test(page);
  } finally {
    await page.close();
    assert.deepEqual(problems, []);
  }
}

/**
 * The texts of the visible elements that match a selector, each on one line.
 * @param {Page} page
 * @param {string} selector
 */
export async function texts(page, selector) {
  const all = await page.locator(`${selector} >> visible=true`).allInnerTexts();
  return all.map((text) => text.replace(/\s+/g, " ").trim());
}

/**
 * Asserts that exactly one visible element matches a selector, and that its text fits.
 * @param {Page} page
 * @param {string} selector
 * @param {RegExp} pattern
 */
export async function assertText(page, selector, pattern) {
  const found = await texts(page, selector);
  assert.equal(found.length, 1, `${selector} matches ${found}`);
  assert.match(found[0], pattern);
}

/**
 * Asserts that axe-core finds nothing serious or critical in what is shown.
 * @param {Page} page
 */
export async function assertAccessible(page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  /** @type {axe.AxeResults} */
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const found = serious.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`),
  );
  assert.deepEqual(found, []);
}

/**
 * @param {Page} page
 * @param {string[]} keys
 */
export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function openTab(page, name) {
  return page.getByRole("tab", { name }).click();
}

/**
 * @param {Page} page
 * @param {string} label
 */
export function chooseMetric(page, label) {
  return page.getByRole("combobox", { name: "Metric" }).selectOption({ label });
}
