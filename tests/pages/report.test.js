import assert from "node:assert/strict";
import path from "node:path";
import test from "node:test";
import { Bench, PROJECT, drawn, shown } from "./browser.js";

const PLANTED = path.join(PROJECT, "tests/end_to_end/planted.yaml");
const grouped = (number) => number.toLocaleString("en-US");

// Where a cycle is in the top core's lanes, which are S, MTE2, V and MTE3. Row -1 is the ruler.
async function pointAt(page, cycle, row) {
  const box = await page.locator(".lanes canvas").first().boundingBox();
  const [from, to] = await shown(page);
  return [box.x + 84 + ((cycle - from) / (to - from)) * (box.width - 94), box.y + (row < 0 ? 10 : 83 + 24 * row)];
}

async function drag(page, from, to) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 3 });
  await page.mouse.up();
}

async function pixelAt(page, [x, y]) {
  await drawn(page);
  return page.locator(".lanes canvas").first().evaluate((canvas, at) => {
    const box = canvas.getBoundingClientRect();
    const copy = new OffscreenCanvas(1, 1).getContext("2d");
    copy.drawImage(canvas, Math.round(box.x - at.x), Math.round(box.y - at.y));
    const [r, g, b] = copy.getImageData(0, 0, 1, 1).data;
    return `#${((r << 16) | (g << 8) | b).toString(16).padStart(6, "0")}`;
  }, { x, y });
}

const colour = (page, name) => page.evaluate((key) => getComputedStyle(document.body).getPropertyValue(`--${key}`).trim(), name);
const details = async (page) => (await page.locator(".details").first().innerText()).replace(/\s+/g, " ");

test("the pages", async (suite) => {
  const bench = await Bench.start();
  suite.after(() => bench.stop());
  const summary = bench.run(PLANTED, "single", ["--set", "kernel.defines.BUFFERS=1"]);
  // The last core to start ends last. Its instructions, by the independent account of trace.json:
  const events = bench.json("single/trace.json").traceEvents.filter(({ pid, args }) => pid === 4 && args?.instruction);

  await suite.test("show the verdict, and every figure under it", () => bench.visit("single/report.html", async (page) => {
    const verdict = await page.locator("#verdict").innerText();
    for (const text of [summary.time_us.toFixed(2), summary.bound.explanation, ...summary.losses.map(({ title }) => title)]) {
      assert.ok(verdict.includes(text), text);
    }
    const parts = await page.locator(".path .legend .number").allInnerTexts();
    assert.equal(parts.reduce((sum, text) => sum + Number(text.replaceAll(",", "")), 0), summary.cycles);
    assert.match(await page.locator("#pipes").innerText(), /waiting for V \d+%/);
    assert.match(await page.locator("#memory").innerText(), /GM → UB\s+4.19 MB/);
    assert.equal(await page.locator("#roofline circle").count(), 2);
    assert.match(await page.locator("#buffers").innerText(), /144 of the 192 KiB/);

    const [source, assembly] = await page.locator(".pane").all();
    await source.getByText("# add").click();
    assert.match(await assembly.locator(".marked").innerText(),
      new RegExp(`${grouped(summary.pipes.V.busy_cycles)}[^]*vadd.f16 r10, r8, r9`));
  }));

  await suite.test("zoom, pan and measure by mouse and keyboard", () => bench.visit("single/report.html", async (page) => {
    const near = (actual, expected, slack) => assert.ok(Math.abs(actual - expected) <= slack, `${actual} is not ${expected}`);
    assert.deepEqual(await shown(page), [0, summary.cycles]);
    const anchor = await pointAt(page, 20000, 1);
    await page.mouse.move(...anchor);
    await page.mouse.wheel(0, -600);
    await drawn(page);
    const [from, to] = await shown(page);
    assert.ok(to - from < summary.cycles / 4);
    near((await pointAt(page, 20000, 1))[0], anchor[0], 8);

    await drag(page, anchor, await pointAt(page, 19000, 1));
    near((await shown(page))[0], from + 1000, 100);
    await page.keyboard.press("w");
    const [left, right] = await shown(page);
    near(right - left, (to - from) / 1.5, 2);
    await page.keyboard.press("ArrowRight");
    assert.ok((await shown(page))[0] > left);
    await page.keyboard.press("0");
    assert.deepEqual(await shown(page), [0, summary.cycles]);

    await drag(page, await pointAt(page, 10000, -1), await pointAt(page, 30000, -1));
    near(Number((await details(page)).match(/([\d,]+) cycles measured/)[1].replace(",", "")), 20000, 150);
    await page.keyboard.press("f");
    near((await shown(page))[0], 9000, 150);
  }));

  await suite.test("select an instruction, with its operands and what it waited for", () => bench.visit("single/report.html", async (page) => {
    const { start, end, instruction } = events.filter(({ name }) => name === "copy_ubuf_to_gm")[5].args;
    const point = await pointAt(page, start + 100, 3);
    assert.equal(await pixelAt(page, [point[0], point[1] - 6]), await colour(page, "store"));
    await page.mouse.click(...point);
    const text = await details(page);
    const address = instruction.match(/0x\w+/)[0];
    for (const part of [`${grouped(start)} to ${grouped(end)}`, `dst GM ${address}`, "copy_ubuf_to_gm r14, r10", "a flag from V"]) {
      assert.ok(text.includes(part), `${part} is not in ${text}`);
    }
    await page.locator(".details").getByText("vadd.f16 at planted.s").click();
    assert.match(await details(page), new RegExp(`^vadd.f16 .* to ${grouped(start - 1)} .* dst UB 0x20000`));
  }));

  await suite.test("search, and go from advice to its instruction", () => bench.visit("single/report.html", async (page) => {
    const load = events.find(({ name }) => name === "copy_gm_to_ubuf").args;
    const point = await pointAt(page, load.start + 120, 1);
    const before = await pixelAt(page, point);
    await page.getByRole("searchbox").fill("VADD");
    assert.equal(await page.locator(".matches").innerText(), `${grouped(4 * 32 * 12)} matches`);
    assert.notEqual(await pixelAt(page, point), before, "the rest is dimmed");
    for (const { args } of events.filter(({ name }) => name === "vadd.f16").slice(0, 2)) {
      await page.keyboard.press("Enter");
      assert.ok((await details(page)).includes(`${grouped(args.start)} to ${grouped(args.end)}`));
    }
    await page.getByRole("searchbox").fill(path.basename(load.source));
    assert.equal(await page.locator(".matches").innerText(), "128 matches");

    await page.getByText("Show in the timeline").first().click();
    assert.match(await details(page), /^wait_flag .* # reuse/);
  }));

  await suite.test("follow the system's theme, and the button", () => bench.visit("single/report.html", async (page) => {
    const background = async () => pixelAt(page, await pointAt(page, 500, 2));
    const dark = await background();
    assert.ok(dark === await colour(page, "card") && dark < "#3");
    await page.getByLabel("Light or dark").click();
    assert.equal(await background(), "#ffffff");
  }, { colorScheme: "dark" }));

  await suite.test("keep names as text, and link a finding to its place", async () => {
    const name = "<img src=x onerror=alert(1)></script><!--";
    bench.write("<b>&amp;.s", `.kernel "${name}"\nvector_dup.f16 0, 0, repeat=255  # ${name}\nset_flag V, MTE3, 0\nset_flag V, MTE3, 0`);
    bench.write("odd.yaml", "kernel: {source: '<b>&amp;.s'}");
    const { findings } = bench.run("odd.yaml", "<i>", [], 1);
    bench.aicsim(["diff", "<i>", "single", "-o", "odd-diff"]);
    await bench.visit("<i>/report.html", async (page) => {
      assert.ok((await page.title()).startsWith(name));
      assert.ok((await page.locator("#source").innerText()).includes(`# ${name}`));
      assert.equal(await page.locator("img, i, .finding b").count(), 0);
      const { cycle } = findings.find(({ severity }) => severity === "error");
      await page.locator(".finding").first().getByText(`Cycle ${grouped(cycle)}`).click();
      assert.match(await details(page), /^set_flag .* <b>&amp;.s:4/);
    });
    await bench.visit("odd-diff/diff.html", async (page) => {
      assert.ok((await page.locator("#outcome").innerText()).includes(name));
      assert.equal(await page.locator("img, i").count(), 0);
    });
  });

  await suite.test("open for a kernel that does nothing, and on a narrow screen", async () => {
    bench.write("empty.s", "end");
    bench.write("empty.yaml", "kernel: {source: empty.s}");
    bench.run("empty.yaml", "empty");
    for (const folder of ["empty", "single"]) {
      await bench.visit(`${folder}/report.html`, async (page) => {
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 420);
      }, { viewport: { width: 420, height: 800 } });
    }
  });

  await suite.test("compare two runs on one time axis", async () => {
    const double = bench.run(PLANTED, "double");
    bench.aicsim(["diff", "single", "double", "-o", "diff"]);
    await bench.visit("diff/diff.html", async (page) => {
      assert.equal(await page.locator(".outcome").innerText(), `B is ${(summary.cycles / double.cycles).toFixed(2)} times faster`);
      const changes = (await page.locator("#changes-0 td:nth-child(4)").allInnerTexts())
        .map((text) => Number(text.replace("−", "-").replaceAll(",", "")));
      assert.equal(changes.reduce((a, b) => a + b), double.cycles - summary.cycles);
      assert.deepEqual(changes, [...changes].sort((a, b) => Math.abs(b) - Math.abs(a)));
      assert.deepEqual(await shown(page, 1), [0, summary.cycles]);
      await page.getByLabel("Zoom in").first().click();
      assert.ok((await shown(page, 1))[0] > 0);
      assert.deepEqual(await shown(page, 1), await shown(page, 0));
    });
    bench.run(PLANTED, "double", ["--no-trace"]);
    bench.aicsim(["diff", "single", "double", "-o", "diff"]);
    await bench.visit("diff/diff.html", async (page) => assert.match(await page.locator("#timeline").innerText(), /B has no timeline/));
  });

  await suite.test("hold a million instructions", async (big) => {
    const { pipes, report } = bench.run(PLANTED, "big", ["--timing-only", "--set", "kernel.defines.ADDS=4000"]);
    assert.ok(report.complete && pipes.V.instructions > 1e6);
    const began = performance.now();
    await bench.visit("big/report.html", async (page) => {
      const opened = performance.now() - began;
      await page.getByLabel("Zoom in").click();
      const frame = await page.locator(".lanes").evaluate(async (lanes) => {
        const first = performance.now();
        for (let i = 0; i < 30; i++) {
          lanes.dispatchEvent(new KeyboardEvent("keydown", { key: i % 2 ? "a" : "d" }));
          await new Promise(requestAnimationFrame);
        }
        return (performance.now() - first) / 30;
      });
      big.diagnostic(`${report.records} records opened in ${opened.toFixed(0)} ms, and pan at ${frame.toFixed(1)} ms a frame`);
      await page.getByRole("searchbox").fill("vadd");
      assert.equal(await page.locator(".matches").innerText(), "512,000 matches");
    });
  });
});
