// Stands in for node:test. It collects the tests, and browser.test.mjs runs them.

export const tests = new Map();

export default function test(name, body) {
  tests.set(name, body);
}
