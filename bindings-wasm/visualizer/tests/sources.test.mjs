// The tab "Your cluster".

import assert from "node:assert/strict";
import { test } from "node:test";
import { recorded, serve } from "./visitor.mjs";

const listOf = (names) =>
  names
    .map((name, at) => `${at + 1}a00000000000000, started, ${name}, http://h${at}:2380, http://h${at}:2379, false\n`)
    .join("");

test("sources", async (t) => {
  const visitor = await (await serve(t))(t, { reducedMotion: "reduce" });
  await visitor.click("Pause");
  const { page } = visitor;
  const afresh = async () => {
    await visitor.tab("Your cluster");
    for (const name of await visitor.texts(".sources span")) await visitor.click(`Take out ${name}`);
    await page.locator(".report, .caveat").first().waitFor({ state: "detached" });
  };

  await t.test("add up, outlast a bad file, and can be taken out", async () => {
    await visitor.drop("snapshot.db", recorded("3.5.33/downgrade-enabled/snapshot.db"));
    await visitor.sees("not known whether the cluster has a quorum", ".report");
    await page.getByLabel("etcd release").fill("three");
    await visitor.sees("The release is left out", ".failure");
    await page.getByLabel("etcd release").fill("3.5.30");
    await visitor.sees("taken as up", ".report");
    await visitor.click("Rehearse");
    await visitor.sees(/Survives.*downgrading to 3\.4/, ".status");
    for (const text of await visitor.texts(".node")) assert.match(text, /(Leader|Follower).*v3\.5\.30/);
    await visitor.tab("Your cluster");
    await page.getByLabel("etcd release").fill("");

    await visitor.paste(String(recorded("3.5.33/downgrade-enabled/endpoint-status.json")));
    await visitor.sees(/The cluster has a quorum/, ".report");
    const report = await visitor.texts(".report");
    await visitor.drop("notes.txt", Buffer.from("hello"));
    await visitor.sees("notes.txt", ".failure");
    assert.deepEqual(await visitor.texts(".sources span"), ["snapshot.db", "the paste"]);
    assert.deepEqual(await visitor.texts(".report"), report);
    await visitor.checkAccessibility();
    await visitor.click("Take out the paste");
    await visitor.sees("not known whether the cluster has a quorum", ".report");
  });

  await t.test("may be a log or another tool's output, with a member list or without", async () => {
    await afresh();
    await visitor.paste(String(recorded("logs/removed.3.6-json.log")));
    await visitor.sees(/removed/, ".findings");
    await visitor.sees("no source lists the members", ".report");
    assert.doesNotMatch((await visitor.texts(".caveat, .report")).join(), /Rehearse|invalid argument|0 members/);
    await visitor.paste(listOf(["a", "b", "c"]));
    await visitor.sees(/3 members.*removed/s, ".report");

    await afresh();
    await visitor.paste('{"members":{"a":"https://10.0.0.1:2380","b":"https://10.0.0.2:2380"}}');
    await visitor.sees(/ID/, ".findings");
  });

  await t.test("give each member a name of its own on the stage and in forms", async () => {
    await afresh();
    const hosts = ["14-117", "15-117", "16-9"].map((end) => `ip-10-0-${end}.eu-west-1.compute.internal`);
    await visitor.paste(listOf([...hosts, "default", "default"]));
    await visitor.sees("is taken as the leader", ".report");
    await visitor.click("Rehearse on this cluster");
    await visitor.sees("default", ".node");
    assert.deepEqual(await visitor.texts(".disc"), ["14", "15", "9", "4a00", "5a00"]);
    const names = [...hosts, "default (4a00000000000000)", "default (5a00000000000000)"];
    assert.deepEqual(await visitor.texts(".roll button"), names);
    await visitor.tab("Plan");
    assert.deepEqual(await page.getByLabel("Member", { exact: true }).locator("option").allTextContents(), names);
  });

  await t.test("may declare zones, which the stage shows and a reload keeps", async () => {
    await afresh();
    const seat = (name, at) =>
      `  - name: ${name}\n    peer-urls: [http://h${at}:2380]\n    zone: ${at === 1 ? "west" : "east"}\n`;
    await visitor.paste(listOf(["a", "b", "c"]));
    await visitor.sees("3 members", ".report");
    await visitor.paste(`members:\n${["a", "b", "c"].map(seat).join("")}`);
    await visitor.sees("east", ".findings");
    await visitor.click("Rehearse on this cluster");
    await visitor.sees("Zone west", ".node");
    await page.reload();
    await visitor.tab("Change");
    assert.equal(await page.locator(".hull.zone").count(), 2);
    await visitor.act("Cut off zone west", "Safe", "Do it");
    await visitor.sees("split off b", ".events");
  });

  await t.test("a seed that is no number is named in plain words", async () => {
    await visitor.tab("Your cluster");
    await page.getByLabel("Seed").fill("abc");
    await visitor.sees("The seed must be a whole number", ".fresh");
    assert.ok(await page.getByRole("button", { name: "Start the cluster" }).isDisabled());
  });
});
