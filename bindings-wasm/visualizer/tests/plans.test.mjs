// The Plan tab, and versions changed by hand. core/tests/sim_stage.rs plans between every two offered versions.

import assert from "node:assert/strict";
import { test } from "node:test";
import { linkTo, serve } from "./visitor.mjs";

const crash = (id) => ({ kind: "crash", id });
const addLearner = (id) => ({
  kind: "request",
  change: { kind: "add", member: { id, name: "new", peer_urls: ["http://new.example.test:2380"], is_learner: true } },
});

test("plans and versions", async (t) => {
  const visitor = await (await serve(t))(t, { reducedMotion: "reduce" });
  await visitor.hurry();
  const plan = async (link, goal, fields = {}) => {
    await visitor.open(link);
    await visitor.tab("Plan");
    await visitor.page.getByLabel("Goal").selectOption(goal);
    for (const [label, text] of Object.entries(fields)) await visitor.page.getByLabel(label).fill(text);
    await visitor.click("Make a plan");
  };
  const answers = (text) => visitor.sees(text, ".panel h2");

  await t.test("a plan goes down to 3.4, and its answer then follows the stage", async () => {
    await plan(linkTo("3.5.33", 3), "version", { Version: "3.4.45" });
    await visitor.click("Carry it out");
    await answers("The goal is met");
    await visitor.sees("cluster version 3.4", ".status");

    await visitor.click("Back to the start");
    await answers("steps away");
    for (const name of ["n2", "n3"]) {
      await visitor.node(name).click();
      await visitor.act("Crash", /Safe|Unsafe/, name === "n2" ? "Do it" : "Do it anyway");
    }
    await visitor.tab("Plan");
    await answers("The quorum is lost");
    await visitor.sees("--force-new-cluster", "[aria-label=Recovery]");
    await visitor.checkAccessibility();
    await visitor.act("Start n2", "Safe", "Do it");
    await answers("steps away");
  });

  await t.test("a plan that cannot go on says why", async () => {
    await plan(linkTo("3.6.14", 9), "add");
    await visitor.sees(/next step cannot be taken.*9 members/, ".lede");

    const newcomer = { Newcomer: "new=http://new.example.test:2380" };
    const joined = [addLearner("4"), { kind: "start", id: "4" }];
    await plan(linkTo("3.6.14", 3, [...joined, { kind: "wipe_disk", id: "4" }]), "add", newcomer);
    await visitor.click("Carry it out");
    await answers("The plan is stuck");
    await visitor.sees("new has lost its log", ".lede");

    await plan(linkTo("3.6.14", 3, [...joined, { kind: "partition", groups: [["4"]] }]), "add", newcomer);
    await visitor.click("Carry it out");
    await answers("The plan is stuck");
    await visitor.act("Heal every split and cut", "Safe", "Do it");
    await answers("The goal is met");
  });

  await t.test("a refusal ends with its cause, and calls an unstarted node by name", async () => {
    await plan(linkTo("3.6.14", 3, [addLearner("4")], 1000), "version");
    await visitor.sees("new has never started", ".lede");
    await visitor.node("new").click();
    await visitor.act("Remove", "Safe", "Do it");
    await visitor.tab("Plan");
    await answers("steps away");
  });

  await t.test("a lost quorum that a split causes is offered the heal", async () => {
    await plan(linkTo("3.6.14", 3, [crash("3"), { kind: "partition", groups: [["2"]] }], 3000), "add");
    await answers("The quorum is lost");
    assert.deepEqual(await visitor.texts(".panel summary > :first-child"), ["Heal every split and cut", "Start n3"]);
  });

  await t.test("a rolling restart takes each member down once, and never the quorum", async () => {
    await plan(linkTo("3.6.14", 3), "restart");
    await visitor.click("Carry it out");
    await answers("The goal is met");
    const events = await visitor.texts(".events li span");
    const crashes = events.filter((text) => /crash|quorum/.test(text));
    assert.deepEqual(crashes.sort(), ["Asked: crash n1", "Asked: crash n2", "Asked: crash n3"]);
    await visitor.click("Back to the start");
    await visitor.sees(/n2.*n3.*n1/s, ".steps:not(:has(.done))");
  });

  await t.test("a recovery grows the cluster back from the one disk that is left", async () => {
    const wipes = ["1", "2"].map((id) => ({ kind: "wipe_disk", id }));
    await plan(linkTo("3.6.14", 3, wipes, 3000), "add");
    await visitor.click("Plan the recovery");
    await visitor.click("Carry it out");
    await answers("The goal is met");
    assert.match((await visitor.moment()).join(" "), /Survives 1 failure.*force a new cluster from the data of n3/);
  });

  await t.test("standing repair restarts a crashed voter while it is switched on", async () => {
    await visitor.open(linkTo("3.6.14", 3, [crash("2")]));
    await visitor.page.getByLabel("Standing repair").click();
    await visitor.sees("Asked: start n2", ".events");
    await visitor.sees("There is nothing to do", ".repair");
    await visitor.page.getByLabel("Standing repair").click();
    await visitor.page.locator(".repair").waitFor({ state: "detached" });
  });

  /** Switches repair on with the run paused at the moment that the link holds. */
  const repair = async (link) => {
    await visitor.open(link);
    await visitor.page.getByLabel("Speed").selectOption("0.02");
    await visitor.page.getByLabel("Standing repair").click();
    await visitor.click("Pause");
    await visitor.hurry();
  };
  const asked = () => visitor.page.locator(".events .own button").allTextContents();
  const stepUntil = async (text, within) => {
    for (let steps = 0; steps < 40 && !(await visitor.texts(within)).join().includes(text); steps++) {
      await visitor.click("Next event");
    }
    assert.match((await visitor.texts(within)).join(), RegExp(text));
  };

  await t.test("a plan goes on when the run goes from event to event", async () => {
    await plan(linkTo("3.6.14", 3), "restart");
    await visitor.page.getByLabel("Speed").selectOption("0.02");
    await visitor.click("Carry it out");
    await stepUntil("The goal is met", ".panel h2");
    await visitor.hurry();
  });

  await t.test("repair does the same at speed as from event to event", async () => {
    const link = linkTo("3.6.14", 3, [{ kind: "wipe_disk", id: "2" }]);
    await repair(link);
    await visitor.sees(/n2/, ".repair");
    await stepUntil("promote n2", ".events .own");
    const stepped = await asked();
    await repair(link);
    await visitor.click("Play");
    await visitor.sees("promote n2", ".events .own");
    assert.deepEqual(await asked(), stepped);
  });

  await t.test("repair forgets what it began in a course that is undone", async () => {
    await repair(linkTo("3.6.14", 3, [crash("3")], 1000));
    await stepUntil("start n3", ".events .own");
    await visitor.page.locator(".events button", { hasText: "crash n3" }).click();
    await visitor.sees("switched on later", ".repair");
    await visitor.node("n3").click();
    await visitor.page.getByLabel("Speed").selectOption("0.02");
    await visitor.act("Crash", "Safe", "Do it");
    await stepUntil("start n3", ".events .own");
    const [crashed, started] = (await visitor.texts(".events .own time")).map(Number.parseFloat);
    assert.ok(started - crashed >= 3, `${crashed} s and ${started} s`);
    await visitor.hurry();
  });

  await t.test("the lesson on repair shows what repair waits for", async () => {
    await visitor.tab("Learn");
    await visitor.page.getByRole("button", { name: "Standing repair" }).click();
    await visitor.click("Crash n3");
    await visitor.sees("Step 2 of", ".progress");
    await visitor.page.getByRole("slider").fill("2000");
    await visitor.sees(/n3/, ".repair");
  });

  await t.test("a recovery is offered the heal, and no start from a wiped disk", async () => {
    const split = { kind: "partition", groups: [["1"], ["2"]] };
    for (const [actions, cures] of [
      [[split], ["Heal every split and cut"]],
      [[crash("3"), { kind: "wipe_disk", id: "2" }], ["Start n3"]],
    ]) {
      await plan(linkTo("3.6.14", 3, actions, 3000), actions.includes(split) ? "recover" : "add");
      await visitor.sees("Try this first");
      assert.deepEqual(await visitor.texts(".panel summary > :first-child"), cures);
    }
  });

  await t.test("a member that was removed while it was cut off is shown as removed", async () => {
    const removal = { kind: "request", change: { kind: "remove", id: "3" } };
    await visitor.open(linkTo("3.6.14", 3, [{ kind: "partition", groups: [["3"]] }, removal], 3000));
    assert.match(await visitor.node("n3").textContent(), /Candidate, removed/);
  });

  await t.test("every offered version goes up and down again by hand", async () => {
    for (const offers of [
      ["3.4.45", "3.5.33", "3.6.14", "3.7.1"],
      ["1.0.0", "1.1.0", "2.0.0"],
    ]) {
      await visitor.open(linkTo(offers[0], 1));
      const line = (version) => version.replace(/\.\d+$/, "");
      const swap = async (version) => {
        await visitor.node("n1").click();
        // With one voter, each swap is an outage.
        await visitor.act("Swap the binary", "Unsafe", "Do it anyway", { Version: version });
        await visitor.sees(RegExp(`n1 leads.*cluster version ${line(version)}Quorum`), ".status");
        await visitor.click("Whole cluster");
      };
      for (const version of offers.slice(1)) await swap(version);
      for (const version of offers.slice(0, -1).reverse()) {
        if (version === "3.4.45") {
          await visitor.sees(/Enable a downgrade Unsafe/, "summary");
        } else {
          await visitor.act("Enable a downgrade", "Safe", "Do it", { Target: version });
          await visitor.sees(`cluster version ${line(version)}, downgrading`, ".status");
        }
        await swap(version);
      }
    }
  });
});
