import assert from "node:assert/strict";
import path from "node:path";
import test from "node:test";
import { Bench, PROJECT, drawn } from "./browser.js";

const HOSTILE = "<img src=x onerror=alert(1)>";

test("a network's report leads from an operator to a launch's pipelines", async (context) => {
  const bench = await Bench.start();
  context.after(() => bench.stop());
  const summary = bench.run(path.join(PROJECT, "configs/networks/graph.yaml"), "out",
    ["--set", `graph.nodes.2.name=${HOSTILE}`]);
  let target;
  await bench.visit("out/report.html", async (page) => {
    assert.deepEqual(await page.locator("#operators td:first-child a").allTextContents(), summary.operators.map(({ op }) => op));

    const { start, cycles } = summary.kernels[1];
    const box = await page.locator("#timeline canvas").boundingBox();
    await page.mouse.click(box.x + 84 + ((start + cycles / 2) / summary.cycles) * (box.width - 94), box.y + 66);
    assert.equal(await page.locator(".details h3").textContent(), "second/MatMul");

    await page.locator("#operators").getByText("Softmax").click();
    assert.equal(await page.locator("#launches tbody tr").count(), 1);
    await page.locator("#launches tbody a").first().click();
    await drawn(page);
    assert.equal(await page.locator(".details h3").textContent(), HOSTILE);
    target = await page.getByText("Open its pipelines").getAttribute("href");
  });
  await bench.visit(`out/${target}`, async (page) => {
    assert.equal(await page.title(), `${HOSTILE} (Softmax) in graph`);
    assert.equal(await page.locator(".stats b").first().textContent(), summary.kernels[2].cycles.toLocaleString("en-US"));
    assert.ok(await page.locator(".lanes canvas").isVisible());
  });
});
