// A durable store for Node, in a folder of its own. Copy it into your project.
//
// Each batch is a numbered file, which appears whole or not at all. Only one writer can take a number, so a second one
// is refused without a lock that a crash could leave behind. The folder grows by one small file for each change.

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { MemoryStorage, RosterError } from "raft-roster";

export class FileStorage {
  #folder;
  /** How many batches this object has loaded or written. */
  #count = 0;
  /** The same records, which refuse a second machine that shares this object. */
  #copy = new MemoryStorage();

  /** Opens the folder, or creates it in one that exists. */
  constructor(folder) {
    this.#folder = resolve(folder);
    if (!fs.existsSync(this.#folder)) fs.mkdirSync(this.#folder);
    syncFolder(dirname(this.#folder));
  }

  load() {
    const count = fs.readdirSync(this.#folder).filter((name) => /^\d+\.json$/.test(name)).length;
    const records = new Map();
    // If a batch is missing, reading it throws.
    for (let number = 1; number <= count; number++) {
      for (const { bucket, key, value } of JSON.parse(fs.readFileSync(this.#path(number), "utf8"))) {
        const place = JSON.stringify([bucket, key]);
        if (value === null) records.delete(place);
        else records.set(place, { bucket, key, value: Buffer.from(value, "base64") });
      }
    }
    [this.#count, this.#copy] = [count, new MemoryStorage([...records.values()])];
    return this.#copy.load();
  }

  write(batch) {
    this.#copy.write(batch);
    const writes = batch.map((write) => ({
      ...write,
      value: write.value && Buffer.from(write.value).toString("base64"),
    }));
    const draft = join(this.#folder, `${randomUUID()}.draft`);
    try {
      fs.writeFileSync(draft, JSON.stringify(writes), { flush: true });
      // Unlike a rename, a link fails if the name is taken.
      fs.linkSync(draft, this.#path(this.#count + 1));
    } catch (error) {
      if (error.code !== "EEXIST") throw error;
      throw new RosterError("StalePrepared", `another writer has stored a batch in ${this.#folder}`, {});
    } finally {
      fs.rmSync(draft, { force: true });
    }
    syncFolder(this.#folder);
    this.#count++;
  }

  #path(number) {
    return join(this.#folder, `${number}.json`);
  }
}

/** Makes the names in a folder durable. Windows has no call for that. */
function syncFolder(folder) {
  if (process.platform === "win32") return;
  const descriptor = fs.openSync(folder);
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}
