// Time, focus, storage, and small screens.

import assert from "node:assert/strict";
import { test } from "node:test";
import { linkTo, PHONE, serve } from "./visitor.mjs";

const joint = { kind: "request", change: { kind: "enter_joint", changes: [{ kind: "demote", id: "3" }] } };
const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

test("controls", async (t) => {
  const visit = await serve(t);
  const visitor = await visit(t, { reducedMotion: "reduce" });
  const { page } = visitor;

  await t.test("a lesson goes step by step, however it is driven", async () => {
    await page.getByLabel("Speed").selectOption("0.02");
    await page.getByRole("button", { name: "A rolling upgrade" }).dblclick();
    await page.locator(".onward").first().dblclick();
    await visitor.sees("Swap n3 to 3.6: watch what follows", ".story");
    await visitor.sees("Step 1 of", ".progress");
    for (const step of [2, 3, 4]) {
      while ((await visitor.texts(".foresight")).length === 0) await visitor.click("Next event");
      await visitor.sees(`Step ${step} of`, ".progress");
      await visitor.click("Next event");
    }
    await visitor.click("Previous event");
    await visitor.sees("Suppose that you regret it", ".story");

    // The last second of the third step, when the cluster has long been quiet.
    await page.getByRole("slider").fill("19110");
    await page.getByLabel("Speed").selectOption("auto");
    await visitor.click("Play");
    await visitor.sees(/fast forward|paused/, ".clock");
    const [clock] = await visitor.texts(".clock");
    assert.doesNotMatch(clock, /slow motion/);
    await visitor.sees("Step 4 of", ".progress");
  });

  await t.test("an action plays on from a pause, and a double click takes it once", async () => {
    await visitor.open(linkTo("3.6.14", 5));
    await visitor.node("n2").click();
    await page.locator("summary", { hasText: "Crash" }).click();
    await page.getByRole("button", { name: "Do it" }).dblclick();
    await page.getByRole("button", { name: "Pause" }).waitFor();
    assert.deepEqual(await visitor.texts("details[open], .events .own span"), ["Asked: crash n2"]);
  });

  await t.test("the headline counts on no link that is cut", async () => {
    await visitor.open(linkTo("3.6.14", 3, [{ kind: "cut", from: "2", to: "3" }]));
    await visitor.sees("Survives no failure", ".status");
    await visitor.open(linkTo("3.6.14", 5, [{ kind: "partition", groups: [["1"]] }]));
    await visitor.sees(/Survives 1 failure.*n1 has lost its quorum/, ".status");
  });

  await t.test("the run stops in a joint configuration, whose tallies fit", async () => {
    await visitor.open(linkTo("1.0.0", 9, [joint]));
    await visitor.click("Back to the start");
    await visitor.hurry();
    await visitor.click("Play");
    await visitor.sees("Paused in the joint configuration", ".notice");
    await visitor.sees("Old voters need", ".tally");
    for (const width of [375, 850, 1280]) {
      await page.setViewportSize({ width, height: 800 });
      const [tallies, theatre, headline, notice] = await Promise.all(
        [".tallies", ".theatre", ".status h2", ".notice"].map((part) => visitor.box(part)),
      );
      assert.ok(tallies.x + tallies.width <= theatre.x + theatre.width && !overlap(tallies, headline), `at ${width}`);
      assert.ok(!overlap(tallies, notice), `at ${width}`);
    }
  });

  await t.test("the keyboard's focus stays in the panel", async () => {
    const isInPanel = () => page.waitForFunction(() => document.activeElement.matches("[role=tabpanel]"));
    await visitor.tab("Your cluster");
    for (const name of ["Start the cluster", "n2", "Whole cluster"]) {
      await page.locator(".panel").getByRole("button", { name, exact: true }).press("Enter");
      await isInPanel();
    }
  });

  await t.test("the focus stays in the panel when a lesson ends after a reload", async () => {
    await visitor.tab("Learn");
    await page.locator(".lessons button").last().click();
    await page.locator(".guide").waitFor();
    await visitor.hurry();
    for (const step of ["Step 2", "Step 3", "The lesson"]) {
      await page.locator(".guide .onward").click();
      await visitor.sees(step, ".progress");
    }
    await page.reload();
    await page.waitForFunction(() => document.activeElement.matches(".onward"));
    await page.keyboard.press("Enter");
    await page.waitForFunction(() => document.activeElement.matches("[role=tabpanel]"));
  });

  await t.test("labels with long names and zones stay on the stage", async () => {
    const hosts = [1, 2, 3, 4, 5].map((at) => `ip-10-0-${at}-117.eu-west-1.compute.internal`);
    const url = (at) => `http://h${at}:2380`;
    await visitor.paste(hosts.map((name, at) => `${at + 1}a, started, ${name}, ${url(at)}, , false\n`).join(""));
    await visitor.sees("5 members", ".report");
    const seat = (name, at) => `  - name: ${name}\n    peer-urls: [${url(at)}]\n    zone: z${at % 3}\n`;
    await visitor.paste(`members:\n${hosts.map(seat).join("")}`);
    await visitor.sees("(2)", ".sources");
    await visitor.click("Rehearse on this cluster");
    await visitor.click("Pause");
    for (const width of [375, 850, 1280]) {
      await page.setViewportSize({ width, height: 800 });
      await page.waitForFunction(() => {
        const [stage, svg, ...labels] = [...document.querySelectorAll(".stage, .scene > svg, .label")].map((part) =>
          part.getBoundingClientRect(),
        );
        const isInside = ({ top, bottom }) => top >= stage.top && bottom <= stage.bottom;
        return Math.abs(svg.width - stage.width) < 1 && labels.every(isInside);
      });
    }
  });

  await t.test("the theme and the speed outlast a reload", async () => {
    await visitor.click("Switch between light and dark");
    await page.getByLabel("Speed").selectOption("0.1");
    await page.reload();
    assert.equal(await page.getByLabel("Speed").inputValue(), "0.1");
    assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
  });

  await t.test("an embed keeps to its own run, and to its frame", async () => {
    await visitor.open(linkTo("3.6.14", 5, [{ kind: "crash", id: "4" }]));
    const own = await visitor.moment();
    const embed = (founders) => `${visitor.address}?embed#${linkTo("3.6.14", founders)}`;
    await page.setViewportSize({ width: 800, height: 450 });
    await page.goto(embed(3));
    await visitor.sees("2 of 3", ".tally");
    const [transport, notice] = await Promise.all([".transport", ".notice"].map((part) => visitor.box(part)));
    assert.ok(transport.y + transport.height <= 450 && !overlap(transport, notice));

    // Frames of one origin share the tab's storage.
    await page.evaluate((urls) => {
      document.body.replaceChildren(...urls.map((src) => Object.assign(document.createElement("iframe"), { src })));
    }, [1, 2].map(embed));
    for (const [at, tally] of ["1 of 1", "2 of 2"].entries()) {
      const frame = page.locator("iframe").nth(at).contentFrame();
      await frame.getByText(tally).waitFor();
      await frame.locator("body").evaluate((body) => {
        body.replaceChildren();
        location.reload();
      });
      await frame.getByText(tally).waitFor();
    }

    await page.setViewportSize({ width: 1280, height: 800 });
    await page.goto(visitor.address);
    await visitor.sees("n4 Down", ".node");
    assert.deepEqual(await visitor.moment(), own);
  });

  await t.test("a phone shows the warning, the stage, and text that can be read", async (t) => {
    const phone = await visit(t, PHONE);
    await phone.click("Share");
    await phone.page.getByText("every member's name and address").waitFor();
    await phone.click("Close");
    await phone.open(linkTo("3.6.14", 9));
    const sizes = await phone.page
      .locator(".node span")
      .evaluateAll((all) => all.map((span) => Number.parseFloat(getComputedStyle(span).fontSize)));
    assert.equal(Math.min(...sizes), 12);
    await phone.tab("Plan");
    await phone.click("Make a plan");
    await phone.click("Carry it out");
    await phone.page.waitForFunction(() => scrollY === 0);
  });
});
