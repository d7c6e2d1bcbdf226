// report.html
import { bufferMap } from "./buffers.js";
import { memoryPaths, pipes, roofline } from "./charts.js";
import { listing } from "./listing.js";
import { readRun } from "./run.js";
import { el, readJson, showPage } from "./shell.js";
import { findingList, verdict } from "./summary.js";
import { Timeline, coverageNote } from "./timeline.js";
import { View } from "./view.js";

const summary = /** @type {import("./summary.js").Summary} */ (readJson("summary"));
const run = /** @type {import("./run.js").Run} */ (readRun());
const timeline = new Timeline(run, new View(summary.time_us), "Timeline", 424);
timeline.element.append(bufferMap(timeline) ?? "");

showPage(
  [["verdict", "Verdict"], ["findings", "Findings"], ["timeline", "Timeline"], ["pipes", "Pipes"], ["source", "Source"], ["memory", "Memory"]],
  [verdict(summary, timeline),
    findingList(summary, timeline),
    el("section", { id: "timeline", class: "card" }, timeline.toolbar, timeline.element, coverageNote(run)),
    pipes(summary),
    listing(timeline),
    el("div", { class: "pair" }, memoryPaths(summary), roofline(summary))]);
