// A person at the built page, in real Chromium.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { deflateSync } from "node:zlib";
import axe from "axe-core";
import { openPage } from "../../tests/browser/chromium.mjs";

export const built = (path) => fileURLToPath(new URL(`../../../target/${path}`, import.meta.url));

export const recorded = (path) => readFileSync(built(`fixtures/${path}`));

export const fragmentOf = (saved) => `v1.${deflateSync(JSON.stringify(saved)).toString("base64url")}`;

/** The fragment of a link to a new cluster, after these actions a second apart, and a further wait. */
export function linkTo(version, founders, actions = [], waitMs = 0) {
  const rules = { kind: version.startsWith("3.") ? "etcd" : "service", binary_version: version };
  const run = {
    setup: { rules, founders },
    actions: actions.map((action, at) => ({ at_ms: 1000 * (at + 1), action })),
  };
  const endMs = 1000 * actions.length + waitMs;
  return fragmentOf({ run: JSON.stringify(run), atMs: endMs, endMs });
}

export const PHONE = { viewport: { width: 375, height: 667 }, reducedMotion: "reduce", hasTouch: true };

/** Every wait is for something to show, so a slow machine only makes it longer. */
const PATIENCE_MS = 120_000;

/** Serves the page until `t` ends. Each visit has a browser profile of its own, and must end without a complaint. */
export async function serve(t) {
  const first = await openPage(t, built("visualizer"), "site/index.html");
  const [browser, address] = [first.context().browser(), first.url()];
  await first.close();

  return async (t, { url = address, ...options } = {}) => {
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    const visitor = new Visitor(await context.newPage(), address);
    t.after(async () => {
      await context.close();
      assert.deepEqual(visitor.complaints, []);
    });
    await visitor.page.goto(url);
    await visitor.page.locator(".node").first().waitFor();
    return visitor;
  };
}

class Visitor {
  complaints = [];
  requested = [];

  constructor(page, address) {
    Object.assign(this, { page, address });
    page.on("pageerror", (error) => this.complaints.push(String(error)));
    page.on("console", (message) => message.type() === "error" && this.complaints.push(message.text()));
    page.on("request", (request) => {
      const url = request.url();
      if (url.startsWith(new URL(".", address).href)) this.requested.push(url);
      else if (!url.startsWith("data:")) this.complaints.push(`a request for ${url}`);
    });
  }

  click(name) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  tab(name) {
    return this.page.getByRole("tab", { name }).click();
  }

  /** Follows a link to a run, which is then paused. */
  async open(fragment) {
    await this.page.goto(`${this.address}#${fragment}`);
    await this.sees("the moment that was shared", ".notice");
    await this.click("Dismiss");
  }

  async paste(text) {
    await this.tab("Your cluster");
    await this.page.getByLabel("etcdctl output").fill(text);
    await this.click("Read the paste");
  }

  texts(selector) {
    return this.page.locator(selector).allTextContents();
  }

  /** The box of the first element that fits. */
  box(selector) {
    return this.page.locator(selector).first().boundingBox();
  }

  /** Waits until the text shows within the selector. */
  sees(text, within = "body") {
    return this.page.locator(within).filter({ hasText: text }).first().waitFor();
  }

  node(name) {
    return this.page.locator(".node").filter({ has: this.page.getByText(name, { exact: true }) });
  }

  hurry() {
    return this.page.getByLabel("Speed").selectOption("20");
  }

  /** Opens an action, waits for its verdict, and takes it. */
  async act(title, verdict, button, fields = {}) {
    await this.page.locator("summary").getByText(title, { exact: true }).click();
    for (const [label, text] of Object.entries(fields)) await this.page.getByLabel(label, { exact: true }).fill(text);
    await this.sees(verdict, "details[open] summary");
    await this.click(button);
  }

  /** All that the page says of the cluster at this moment. */
  moment() {
    return this.page.locator(".status, .node, .clock b, .events li:not(.future)").allTextContents();
  }

  /** Drops a file on the page. */
  async drop(name, bytes) {
    const dataTransfer = await this.page.evaluateHandle(
      ([name, base64]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name));
        return transfer;
      },
      [name, bytes.toString("base64")],
    );
    await this.page.dispatchEvent(".stage", "drop", { dataTransfer });
  }

  async checkAccessibility() {
    await this.page.evaluate(axe.source);
    const { violations, passes } = await this.page.evaluate(() => globalThis.axe.run());
    assert.ok(passes.length > 0);
    assert.deepEqual(
      violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`)),
      [],
    );
  }
}
