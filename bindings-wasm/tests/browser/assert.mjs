// Stands in for the part of node:assert/strict that the suites use.

function ok(value, message = "not true") {
  if (!value) throw new Error(message);
}

function same(a, b) {
  if (a !== Object(a) || b !== Object(b)) return Object.is(a, b);
  if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && same(a[key], b[key]));
}

const differ = (a, b) => `${JSON.stringify(a)} is not ${JSON.stringify(b)}`;
const accept = (check, error) => ok(check(error) === true, `the wrong error: ${error}`);

export default {
  ok,
  equal: (a, b, message) => Object.is(a, b) || ok(false, message ?? differ(a, b)),
  deepEqual: (a, b) => same(a, b) || ok(false, differ(a, b)),
  match: (text, pattern) => ok(pattern.test(text), `${text} does not match ${pattern}`),
  throws(body, check) {
    try {
      body();
    } catch (error) {
      return accept(check, error);
    }
    ok(false, "nothing was thrown");
  },
  rejects: (body, check) =>
    (typeof body === "function" ? body() : body).then(
      () => ok(false, "nothing was rejected"),
      (error) => accept(check, error),
    ),
};
