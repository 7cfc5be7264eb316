import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { built, fragmentOf, recorded, serve } from "./visitor.mjs";

const FIRST_LOAD_BYTES = 450_000;
const LATER_LOAD_BYTES = 550_000;

/** For each step: its button, the verdict beforehand, and what the run then shows. */
const LESSONS = {
  "The second member takes the cluster down": [
    ["Add n2 as a voter", "Unsafe", /No quorum.*Nobody leads/],
    ["Remove n2", "Not possible", /No quorum.*Cannot remove n2/],
    ["Start n2", "Safe", /Survives no failure.*n\d leads.*There is a quorum again/],
  ],
  "The same, with a learner": [
    ["Add n2 as a learner", "Safe", /n1 leads.*1 of 1/],
    ["Send 3 writes", "Safe", /acknowledges 3 writes/],
    ["Promote n2", "Refused", /Cannot promote n2/],
    ["Start n2", "Safe", /n2 Learner/],
    ["Promote n2", "Safe", /^(?!.*quorum is lost).*2 of 2.*n2 Follower/],
  ],
  "Replace a dead member: the wrong order": [
    ["Crash n3", "Safe", /Survives no failure/],
    ["Force n4 in as a voter", "Refused", /No quorum.*3 of 4/],
    ["Remove n3", "Not possible", /No quorum.*Cannot remove n3/],
  ],
  "Replace a dead member: the right order": [
    ["Crash n3", "Safe", /Survives no failure/],
    ["Remove n3", "Safe", /2 of 2.*n3 Removed/],
    ["Add n4 as a learner", "Safe", /2 of 2.*n4 Not started/],
    ["Start n4", "Safe", /n4 Learner/],
    ["Promote n4", "Safe", /^(?!.*quorum is lost)Survives 1 failure.*2 of 3/],
  ],
  "A removed member comes back": [
    ["Crash n3", "Safe", /n3 Down/],
    ["Remove n3", "Safe", /n3 Removed/],
    ["Force n3 to start", "Refused", /n1 leads.*n3 stops: .*removed for good/],
  ],
  "Joint consensus across a leader crash": [
    ["Add n4 as a learner", "Safe", /n4 Not started/],
    ["Start n4", "Safe", /n4 Learner/],
    [
      "Promote n4, demote n3",
      "Safe",
      /Old voters need 2 of 3.*New voters need 2 of 3.*n3 Follower old.*n4 Follower new/,
    ],
    ["Crash n1", "Safe", /Quorum needs 2 of 3.*n3 Learner.*crash n1.*is elected leader.*leave the joint/],
  ],
  "A rolling upgrade, and a downgrade": [
    ["Swap n3 to 3.6", "Safe", /cluster version 3\.5Quorum.*v3\.6/],
    ["Swap n2 to 3.6", "Safe", /cluster version 3\.5Quorum/],
    ["Swap n1 to 3.6", "Safe", /cluster version 3\.6Quorum/],
    ["Swap n3 back to 3.5", "Refused", /Cannot swap the binary of n3/],
    ["Enable a downgrade to 3.5", "Safe", /cluster version 3\.5, downgrading/],
    ["Swap n3 to 3.5", "Safe", /downgrading.*v3\.5/],
    ["Swap n2 to 3.5", "Safe", /downgrading/],
    ["Swap n1 to 3.5", "Safe", /^(?!.*v3\.6).*cluster version 3\.5Quorum.*end the downgrade/],
  ],
  "Standing repair": [
    ["Crash n3", "Safe", /Survives 1 failure.*crash n3.*start n3/],
    ["Wipe the disk of n2", "Unsafe", /Survives 1 failure.*remove n2.*add n2.* as a learner.*promote n2/],
    ["Split the network three ways", "Unsafe", /No quorum.*split off(?!.*Asked)/],
  ],
};

const service = { kind: "service", binary_version: "1.0.0" };
const saved = (run, endMs = 0) => ({ run: JSON.stringify(run), atMs: 0, endMs });

/** Crashes the leader, and pauses once there is another. */
async function loseTheLeader(visitor) {
  await visitor.node("n1").click();
  await visitor.act("Crash", "Safe", "Do it");
  await settle(visitor);
}

/** Waits for a new leader, and steps on until it has had time to commit. */
async function settle(visitor) {
  await visitor.sees(/n[2-5] leads/, ".status");
  for (const button of ["Pause", "Next event", "Next event"]) await visitor.click(button);
}

test("the visualizer", async (t) => {
  const visit = await serve(t);

  await t.test("opens on a live cluster, within its budget", async (t) => {
    const visitor = await visit(t);
    await visitor.sees("Survives 2 failures");
    await visitor.page.locator(".scene .message").first().waitFor({ state: "attached" });
    const files = () => [...new Set(visitor.requested)].map((url) => built(`visualizer${new URL(url).pathname}`));
    const weigh = (files) => files.reduce((sum, file) => sum + gzipSync(readFileSync(file)).length, 0);
    const first = files();
    assert.equal(first.filter((file) => file.endsWith(".wasm")).length, 1);
    await visitor.tab("Plan");
    await visitor.click("Make a plan");
    await visitor.sees("Carry it out");
    const [bytes, later] = [weigh(first), weigh(files().slice(first.length))];
    t.diagnostic(`the first load is ${bytes} bytes gzipped, and what loads later ${later}`);
    assert.ok(bytes <= FIRST_LOAD_BYTES && later <= LATER_LOAD_BYTES, `${bytes} and ${later} bytes`);
  });

  await t.test("has lessons whose runs show what their words say", async (t) => {
    const visitor = await visit(t);
    assert.deepEqual(await visitor.page.locator(".lessons b").allTextContents(), Object.keys(LESSONS));
    await visitor.hurry();
    await visitor.page.locator(".lessons button").first().click();
    for (const [title, steps] of Object.entries(LESSONS)) {
      await visitor.sees(title, ".guide h2");
      for (const [at, [button, verdict, shows]] of steps.entries()) {
        assert.equal(await visitor.page.locator(".foresight .chip").textContent(), verdict, `${title}: ${button}`);
        await visitor.click(button);
        await visitor.sees(at + 1 < steps.length ? `Step ${at + 2} of` : "The lesson", ".progress");
        assert.match((await visitor.moment()).join(" "), shows, `${title}: ${button}`);
      }
      await visitor.page.locator(".guide .onward").click();
    }
    await visitor.sees("Change the cluster");
    assert.ok(await visitor.page.evaluate(() => document.activeElement.closest(".panel") !== null));
  });

  await t.test("gives a verdict first, and forces what is refused", async (t) => {
    const visitor = await visit(t, { reducedMotion: "reduce" });
    await visitor.tab("Change");
    await visitor.act("Split the network", "Safe", "Do it");
    await settle(visitor);
    await visitor.click("Play");
    assert.equal(await visitor.page.locator(".hull.island").count(), 2);
    assert.equal(await visitor.page.locator(".scene .message").count(), 0, "nothing flies under reduced motion");
    const leader = (await visitor.page.locator(".status").textContent()).match(/(n\d) leads/)[1];
    await visitor.node(leader === "n5" ? "n4" : "n5").click();
    await visitor.act("Wipe the disk", "Unsafe", "Do it anyway");
    await visitor.click("Whole cluster");
    await visitor.act("Add a voter", "Refused", "Force it");
    await visitor.sees("n6 Not started", ".node");
    await visitor.sees("No quorum", ".status");
    await visitor.node("n1").click();
    assert.equal(await visitor.page.locator(".members li").count(), 5, "n1 is cut off from the news");
    await visitor.node(leader).click();
    await visitor.sees("n6", ".members");
    await visitor.sees("members / 6", ".records");
  });

  await t.test("goes back, comes forward to the same moment, and branches", async (t) => {
    const visitor = await visit(t);
    await loseTheLeader(visitor);
    const end = await visitor.moment();
    await visitor.click("Back to the start");
    await visitor.sees("n1 Leader", ".node");
    await visitor.page.keyboard.press("ArrowRight");
    await visitor.sees("n1 Down", ".node");
    await visitor.page.getByRole("slider").press("End");
    assert.deepEqual(await visitor.moment(), end);

    await visitor.page.getByRole("button", { name: "Asked: crash n1" }).click();
    await visitor.act("Restart", "Safe", "Do it");
    assert.deepEqual(await visitor.texts(".events .own span"), ["Asked: restart n1"], "acting at an event undoes it");
  });

  await t.test("drops even the first action when it branches at the start", async (t) => {
    const visitor = await visit(t);
    await visitor.node("n1").click();
    for (const title of ["Crash", "Restart"]) {
      await visitor.click("Back to the start");
      await visitor.act(title, "Safe", "Do it");
      assert.deepEqual(await visitor.texts(".events .own span"), [`Asked: ${title.toLowerCase()} n1`]);
    }
  });

  await t.test("replays a shared link, and keeps the work over a reload", async (t) => {
    const author = await visit(t);
    await loseTheLeader(author);
    const shared = await author.moment();
    await author.click("Share");
    await author.page.getByRole("dialog").waitFor();
    const [url, slide] = await author.page.locator("dialog input").evaluateAll((all) => all.map(({ value }) => value));
    assert.match(url, /#v1\./);
    await author.page.keyboard.press("Escape");
    await author.page.getByRole("dialog").waitFor({ state: "hidden" });
    const audience = await visit(t, { url: slide });
    assert.deepEqual(await audience.moment(), shared);
    const [status, notice] = await Promise.all(
      [".status", ".notice"].map((part) => audience.page.locator(part).boundingBox()),
    );
    assert.ok(notice.y > status.y + status.height, "the notice leaves the status in sight");

    const reader = await visit(t, { url });
    assert.deepEqual(await reader.moment(), shared);
    await reader.act("Add a learner", "Safe", "Do it");
    await reader.sees("n6", ".node");
    await reader.click("Pause");
    const changed = await reader.moment();
    assert.notDeepEqual(changed, shared);
    await reader.page.reload();
    await reader.sees("n6", ".node");
    assert.deepEqual(await reader.moment(), changed);
  });

  await t.test("carries out a plan, even when it is tripped up", async (t) => {
    const visitor = await visit(t);
    await visitor.tab("Plan");
    await visitor.page.getByLabel("Newcomer").fill("no URL");
    await visitor.click("Make a plan");
    await visitor.sees("expected NAME=URL", ".notice");
    await visitor.page.getByLabel("Newcomer").fill("new=http://new.example.test:2380");
    await visitor.click("Make a plan");
    await visitor.sees("Add new as a learner", ".steps");
    await visitor.sees(/--initial-cluster-state.existing/, ".steps .flags");
    await visitor.page.getByLabel("Speed").selectOption("0.02");
    await visitor.click("Carry it out");
    await visitor.click("Pause");
    await visitor.click("Next event");
    await visitor.sees("new Not started", ".node");
    await visitor.node("n1").click();
    await visitor.act("Crash", "Safe", "Do it");
    await visitor.tab("Plan");
    await visitor.hurry();
    await visitor.sees("The goal is met");
    assert.match((await visitor.moment()).join(" "), /^(?!.*quorum is lost)Survives 2.*n1 Removed.*new Follower/);
  });

  await t.test("rehearses on a paste and on a dropped snapshot", async (t) => {
    const visitor = await visit(t);
    const outputs = ["member-list.table.txt", "endpoint-status.json"].map((file) =>
      recorded(`3.6.14/degraded/${file}`),
    );
    await visitor.paste(outputs.join("\n"));
    await visitor.sees("4 members", ".report");
    assert.ok((await visitor.page.locator(".findings li").count()) > 0);
    await visitor.sees("not the cluster that you loaded", ".theatre");
    assert.doesNotMatch(await visitor.page.locator(".report").textContent(), /`/);
    assert.ok((await visitor.page.locator(".report code").count()) > 0);
    await visitor.checkAccessibility();
    await visitor.click("Rehearse on this cluster");
    await visitor.sees("m1", ".node");
    assert.equal(await visitor.page.locator(".caveat").count(), 0);
    assert.match((await visitor.moment()).join(" "), /2 of 3.*Not started learner/);

    await visitor.tab("Your cluster");
    await visitor.click("Take out the paste");
    await visitor.drop("snapshot.db", recorded("3.7.1/lifecycle/snapshot.db"));
    const { members } = JSON.parse(recorded("3.7.1/lifecycle/expected.json"));
    await visitor.sees(`${members.length} members`, ".report");
    await visitor.click("Rehearse on this cluster");
    await visitor.sees("cluster version 3.7", ".status");
    const names = await visitor.page.locator(".disc").allTextContents();
    assert.deepEqual(names.sort(), members.map(({ name }) => name).sort());
  });

  await t.test("returns to the run that a lesson replaced, even after a reload", async (t) => {
    const visitor = await visit(t);
    await loseTheLeader(visitor);
    const own = await visitor.moment();
    await visitor.tab("Learn");
    await visitor.page.locator(".lessons button").first().click();
    await visitor.click("All lessons");
    await visitor.page.locator(".lessons button").nth(1).click();
    await visitor.page.reload();
    await visitor.click("Back to your previous run");
    await visitor.sees("n1 Down", ".node");
    assert.deepEqual(await visitor.moment(), own);
    assert.equal(await visitor.page.locator(".undo").count(), 0);
  });

  await t.test("offers a downgrade's target as the next binary", async (t) => {
    const visitor = await visit(t);
    await visitor.tab("Change");
    await visitor.act("Enable a downgrade", "Safe", "Do it");
    await visitor.hurry();
    await visitor.sees("downgrading to 3.5", ".status");
    await visitor.node("n2").click();
    await visitor.page.locator("summary", { hasText: "Swap the binary" }).click();
    assert.equal(await visitor.page.getByLabel("Version", { exact: true }).inputValue(), "3.5.33");
    await visitor.click("3.7.1");
    await visitor.sees("Unsafe", "details[open] summary");
  });

  await t.test("keeps a node's actions and the tabs within reach on a phone", async (t) => {
    const viewport = { width: 375, height: 667 };
    const visitor = await visit(t, { viewport, reducedMotion: "reduce", hasTouch: true });
    await visitor.node("n2").tap();
    await visitor.page.waitForFunction(
      () => document.querySelector(".action")?.getBoundingClientRect().bottom < innerHeight,
    );
    await visitor.tab("Learn");
    await visitor.page.locator(".lessons button").first().tap();
    await visitor.hurry();
    for (const [button] of Object.values(LESSONS)[0]) await visitor.click(button);
    await visitor.sees("The lesson", ".progress");
    assert.ok(await visitor.page.getByRole("tablist").isVisible());
  });

  await t.test("keeps names as text", async (t) => {
    const name = "<img src=x onerror=alert(1)>";
    const visitor = await visit(t);
    await visitor.paste(`8e9e05c52164694d, started, ${name}, http://a:2380, http://a:2379, false`);
    await visitor.click("Rehearse on this cluster");
    await visitor.node(name).click();
    await visitor.sees(name, ".panel h2");
    await visitor.sees(name, ".events");
    assert.equal(await visitor.page.locator("main img").count(), 0);
  });

  await t.test("explains a bad paste, file or link, and leaves the run as it was", async (t) => {
    const visitor = await visit(t);
    await loseTheLeader(visitor);
    const before = await visitor.moment();
    await visitor.paste("hello");
    await visitor.sees("the paste", ".failure");
    await visitor.drop("cut.db", recorded("3.7.1/lifecycle/snapshot.db").subarray(0, 9000));
    await visitor.sees("cut.db", ".failure");

    const good = saved({ setup: { rules: service, founders: 3 } });
    for (const [fragment, words] of [
      ["top", "not a link to a run"],
      [fragmentOf(good).replace("v1", "v2"), "its format is v2"],
      [fragmentOf(good).slice(0, -9), "damaged or cut short"],
      [fragmentOf(null), "holds no run"],
      [fragmentOf({ ...good, run: "[".repeat(9999) }), "recursion limit"],
      [fragmentOf({ ...good, endMs: 1e9 }), "longer than 10 minutes"],
      [fragmentOf({ ...good, run: " ".repeat(5e6) }), "unpacks to more than"],
      [fragmentOf(saved({ setup: { rules: service, founders: 1000 } })), "more than 9 members"],
    ]) {
      await visitor.page.goto(`${visitor.address}#${fragment}`);
      await visitor.sees(words, ".notice.error");
    }
    assert.deepEqual(await visitor.moment(), before);
  });

  await t.test("is accessible in the light", async (t) => {
    const visitor = await visit(t, { reducedMotion: "reduce" });
    await visitor.click("Pause");
    await visitor.checkAccessibility();
    await visitor.node("n2").press("Enter");
    await visitor.page.locator("summary", { hasText: "Wipe the disk" }).press("Enter");
    await visitor.sees("Do it anyway");
    await visitor.checkAccessibility();
  });

  await t.test("is accessible in the dark, on a phone", async (t) => {
    const viewport = { width: 360, height: 740 };
    const visitor = await visit(t, { viewport, colorScheme: "dark", reducedMotion: "reduce", hasTouch: true });
    await visitor.page.getByLabel("Speed").selectOption("0.02");
    await visitor.page.locator(".lessons button").first().tap();
    await visitor.click("Add n2 as a voter");
    await visitor.click("Skip ahead");
    await visitor.sees("No quorum", ".status");
    await visitor.checkAccessibility();
    assert.equal(await visitor.page.evaluate(() => document.documentElement.scrollWidth), viewport.width);
  });
});
