import assert from "node:assert/strict";
import test from "node:test";
import { Bench, shown } from "./browser.js";

const JOB = `op: Softmax
inputs: {x: {shape: [96, 200], dtype: float16}}
tiling: {cores: 1, buffers: 1, expand: 0, pack: 0, split: 1, tile: 16384}
tune:
  cores: [1, 4, 8, 99]
  buffers: [1, 2]
  outer_tile: [1, 4, 12]
  shapes: [[96, 200], [48, 64]]
`;
const grouped = (number) => number.toLocaleString("en-US");

test("a tuning's report", async (suite) => {
  const bench = await Bench.start();
  suite.after(() => bench.stop());
  bench.write("job.yaml", JOB);
  bench.aicsim(["tune", "job.yaml", "-o", "out", "--no-prune"]);
  const { cases } = bench.json("out/tuning.json");

  await bench.visit("out/report.html", async (page) => {
    for (const { name, best, default: usual, statuses } of cases) {
      await page.getByRole("link", { name }).click();
      const outcome = await page.locator("#outcome").innerText();
      assert.ok(outcome.includes(`${(usual.cycles / best.cycles).toFixed(2)}×`), outcome);
      assert.ok(outcome.includes(grouped(best.cycles)) && outcome.includes("verified against the reference"));
      assert.equal(await page.locator("#search circle").count(), statuses.ok);
      assert.deepEqual((await page.locator(".effect h3").allInnerTexts()).sort(), ["buffers", "cores", "outer_tile"]);
      assert.equal(await page.locator(".timeline").count(), 2);
      assert.deepEqual(await shown(page, 0), await shown(page, 1));

      await page.getByLabel("Rows", { exact: true }).selectOption("cores");
      await page.getByLabel("Columns", { exact: true }).selectOption("buffers");
      const rows = await page.locator(".heat tr").evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
      assert.deepEqual(rows.map(([value]) => value), ["", "1", "4", "8", "99"]);
      assert.deepEqual(rows[4], ["99", "✕", "✕"]);
      assert.equal(rows.find(([value]) => value === String(best.knobs["tiling.cores"]))[best.knobs["tiling.buffers"]], "best");
    }
  });
});
