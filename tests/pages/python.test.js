// The pages that the Python package makes: the report of unit tests, and a run in a notebook.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import path from "node:path";
import { after, before, test } from "node:test";
import { Bench, PROJECT } from "./browser.js";

const PACKAGE = path.resolve(process.env.AICSIM ?? path.join(PROJECT, "build/bin/aicsim"), "../../python");
const OPERATOR = `from tbe import dsl, tvm

def twice(x, y, kernel_name="twice"):
    # </script><b>not markup</b>
    if x["dtype"] == "int8":
        raise TypeError("not int8")
    data = tvm.placeholder(x["shape"], dtype=x["dtype"])
    result = dsl.vadd(data, data)
    dsl.build(dsl.auto_schedule(result), {"name": kernel_name, "tensor_list": [data, result]})
`;
const CASES = `from op_test_frame.ut import OpUT
ut = OpUT("Twice")
params = [{"shape": (64, 64), "dtype": "float16", "param_type": role} for role in ("input", "output")]
for name, times in (("right #1?", 2), ("<i>wrong</i>", 3)):
    ut.add_precision_case("all", {"params": params, "case_name": name,
                                  "calc_expect_func": lambda x, y, n=times: n * x["value"]})
`;
const SCRIPT = `import aicsim, aicsim.ut.runner
aicsim.ut.runner.run_files(["cases.py"], "ut")
cell = aicsim.run("Relu", aicsim.TensorSpec([4096], "float16"))._repr_html_()
open("notebook.html", "w").write('<link rel="icon" href="data:,"><h1>A notebook</h1>' + cell)
`;

let bench;
before(async () => {
  bench = await Bench.start();
  bench.write("twice.py", OPERATOR);
  bench.write("cases.py", CASES);
  const done = spawnSync("/usr/bin/python3", ["-c", SCRIPT],
    { cwd: bench.folder, encoding: "utf8", env: { ...process.env, PYTHONPATH: PACKAGE } });
  assert.equal(done.status, 0, done.stdout + done.stderr);
});
after(() => bench.stop());

test("the unit tests' report has the cases, their timelines and the lines that ran", async () => {
  let timeline;
  await bench.visit("ut/ut_report.html", async (page) => {
    assert.deepEqual(await page.locator(".cases td.name > :first-child").allTextContents(),
      ["Twice_static_<i>wrong</i>", "Twice_static_right #1?"]);
    assert.match(await page.locator("[data-status=failed] .message").textContent(), /4096 of 4096 elements/);
    assert.equal((await page.locator(".line .text").allTextContents()).join("\n") + "\n", OPERATOR);
    assert.deepEqual(await page.locator(".line.missed .at").allTextContents(), ["6"]);
    assert.deepEqual(await page.locator(".line.covered .mark").allTextContents(), ["✓", "✓", "2×", "2×", "2×", "2×"]);
    const colour = (selector) => page.locator(selector).first().evaluate((mark) => getComputedStyle(mark).color.match(/\d+/g).map(Number));
    const [green, red] = [await colour(".covered .mark"), await colour(".missed .mark")];
    assert.ok(green[1] > green[0] && red[0] > red[1]);
    timeline = await page.locator("[data-status=passed] a").getAttribute("href");
  });
  await bench.visit(`ut/${timeline}`, async (page) => assert.equal(await page.locator(".timeline").count(), 1));
});

test("a notebook's frame draws the timeline, and its links stay inside it", () =>
  bench.visit("notebook.html", async (page) => {
    const frame = page.frameLocator("iframe");
    await frame.locator('nav a[href="#timeline"]').click();
    assert.ok(Number(await frame.locator(".timeline").getAttribute("data-to")) > 0);
    assert.equal(page.frames()[1].url(), "about:srcdoc#timeline");
  }));
