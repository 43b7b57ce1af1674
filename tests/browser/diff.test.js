// The page of `rsinst diff`.

import assert from "node:assert/strict";
import { before, describe, it } from "node:test";

import { assertAccessible, shell, texts, withPage } from "./support.js";

describe("a series of problem sizes", () => {
  before(() => {
    shell(`
      "$RSINST" cc "$PROGRAMS/../figures/problem_sizes.c" -o sizes
      for size in 1 2 3 4 5; do ./sizes $size; done
      "$RSINST" diff sizes.rsinst --html diff.html`);
  });

  it("is drawn within the window, with callees below their caller", () =>
    withPage("diff.html", async (page) => {
      await assertAccessible(page);
      assert.deepEqual(await texts(page, "h1"), ["rsinst diff"]);
      const [caller, callee] = await Promise.all(
        ["main", "linear"].map((name) =>
          page.locator(".frames div", { hasText: name }).boundingBox(),
        ),
      );
      assert(caller && callee && callee.y > caller.y && callee.width < caller.width);
      await page.setViewportSize({ width: 400, height: 800 });
      assert(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"));
    }));
});
