import assert from "node:assert/strict";
import test from "node:test";
import { Bench } from "./browser.js";

const tensor = { type: "float16", format: "ND", shape: [64] };
const relu = { op: "Relu", input_desc: [tensor], output_desc: [tensor] };

test("the page of `aicsim test` lists each case as text, and links its timeline", async (suite) => {
  const bench = await Bench.start();
  suite.after(() => bench.stop());
  bench.write("cases.json", JSON.stringify([
    { ...relu, case_name: "</script><b>#1" }, { ...relu, case_name: "Lost", op: "<i>Nothing" }]));
  bench.aicsim(["test", "cases.json", "-o", "out"], 1);
  let timeline = "";
  await bench.visit("out/report.html", async (page) => {
    assert.match(await page.locator("#overview").innerText(), /1 passed, 1 could not run/);
    const rows = page.locator("tr:visible");
    assert.match(await rows.first().innerText(), /passed\s+<\/script><b>#1_case_001[^]*\d cycles/);
    timeline = await page.getByText("Timeline").getAttribute("href");
    await page.getByText("Only failures").click();
    assert.match(await rows.innerText(), /error\s+Lost[^]*unknown operator '<i>Nothing'/);
  });
  await bench.visit(`out/${timeline}`, async (page) => assert.match(await page.title(), /Relu/));
});
