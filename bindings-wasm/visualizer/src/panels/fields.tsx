import { useId } from "preact/hooks";
import type { RulesKind } from "../model/types.js";
import { line } from "../words.js";

/** The binaries on offer, oldest first. Any other can be typed. */
export const VERSIONS: Record<RulesKind, string[]> = {
  etcd: ["3.4.45", "3.5.33", "3.6.14", "3.7.1"],
  service: ["1.0.0", "1.1.0", "2.0.0"],
};

/** The offer after `version`, or else the one before it. */
export function versionAfter(kind: RulesKind, version: string): string {
  const isLater = (other: string) => other.localeCompare(version, "en", { numeric: true }) > 0;
  return VERSIONS[kind].find(isLater) ?? VERSIONS[kind].findLast((other) => other !== version) ?? version;
}

/** The offer with the major and minor of `version`, or else `version` itself. */
export const versionOn = (kind: RulesKind, version: string): string =>
  VERSIONS[kind].find((offer) => line(offer) === line(version)) ?? version;

interface Field {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

export function TextField({ label, value, onChange, offers = [] }: Field & { offers?: string[] }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        id={id}
        value={value}
        spellcheck={false}
        autocapitalize="off"
        autocomplete="off"
        onInput={(event) => onChange(event.currentTarget.value)}
      />
      {offers.length > 0 && (
        <div class="offers">
          {offers.map((offer) => (
            <button
              key={offer}
              type="button"
              class="pill"
              aria-pressed={offer === value}
              onClick={() => onChange(offer)}
            >
              {offer}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}

export function Choice({ label, value, onChange, options }: Field & { options: (readonly [string, string])[] }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select id={id} value={value} onInput={(event) => onChange(event.currentTarget.value)}>
        {options.map(([option, words]) => (
          <option key={option} value={option}>
            {words}
          </option>
        ))}
      </select>
    </div>
  );
}
