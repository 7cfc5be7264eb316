import { Icon, type IconName } from "../icons.js";
import type { NodeView, View } from "../model/types.js";
import { type Standing, shortName, standingInWords, standingOf } from "../words.js";
import type { Point } from "./layout.js";

const BADGES: Partial<Record<Standing, IconName>> = {
  leader: "crown",
  candidate: "unknown",
  learner: "book",
  not_started: "clock",
  stopped: "cross",
  removed: "dash",
};
const LOG_CELLS = 8;

interface Props {
  node: NodeView;
  name: string;
  zone: string;
  view: View;
  seat: Point;
  isLabelAbove: boolean;
  isSelected: boolean;
  onSelect: () => void;
}

export function Node({ node, name, zone, view, seat, isLabelAbove, isSelected, onSelect }: Props) {
  const standing = standingOf(node);
  const badge = BADGES[standing];
  const short = shortName(node, view.nodes);
  const fits = short === name;
  const { voters, votersOutgoing, learners } = view.configuration;
  const halves = [votersOutgoing.includes(node.id) && "old", voters.includes(node.id) && "new"].filter(Boolean);
  const isIdleLearner = node.role === null && learners.includes(node.id);
  return (
    <button
      type="button"
      class={`node ${standing} ${isLabelAbove ? "above" : ""}`}
      style={{ translate: `${seat.x}px ${seat.y}px` }}
      aria-pressed={isSelected}
      onClick={onSelect}
    >
      <span class="disc">
        <span aria-hidden={!fits}>{short}</span>
        {badge && (
          <span class="badge">
            <Icon name={badge} />
          </span>
        )}
      </span>{" "}
      <span class="label">
        {!fits && (
          <span class="name" title={name}>
            {name}{" "}
          </span>
        )}
        <span class="standing">
          {standingInWords(node)}
          {isIdleLearner && " learner"}
          {node.isRemoved && standing !== "removed" && ", removed"}
          {votersOutgoing.length > 0 && halves.length > 0 && <span class="half"> {halves.join(" + ")}</span>}
        </span>{" "}
        {zone && <span class="name">Zone {zone} </span>}
        <span class="facts">
          <span class="term">term {node.term} · </span>v{node.binaryVersion}
        </span>{" "}
        <Log node={node} newest={Math.max(...view.nodes.map(({ lastIndex }) => lastIndex))} />
      </span>
    </button>
  );
}

/** The cluster's newest entries as this node has them: committed, only stored, or missing. */
function Log({ node, newest }: { node: NodeView; newest: number }) {
  const first = Math.max(newest - LOG_CELLS, 0) + 1;
  const indexes = Array.from({ length: LOG_CELLS }, (_, at) => first + at);
  const state = (index: number) => (index <= node.commitIndex ? "committed" : index <= node.lastIndex ? "stored" : "");
  return (
    <span class="log" role="img" aria-label={`log to ${node.lastIndex}, committed to ${node.commitIndex}`}>
      {indexes.map((index) => (
        <i key={index} class={state(index)} />
      ))}
      <span>{node.lastIndex}</span>
    </span>
  );
}
