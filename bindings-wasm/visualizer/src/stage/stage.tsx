import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { prefersStillness, useSession } from "../hooks.js";
import type { MemberId, MessageKind, MessageView, NodeView, View } from "../model/types.js";
import { shortName } from "../words.js";
import {
  between,
  CROWD,
  castOf,
  isCut,
  islandsOf,
  isSnug,
  outlineOf,
  type Point,
  radiusOf,
  seatsOf,
  useGlide,
} from "./layout.js";
import { Node } from "./node.js";

type Seats = Map<MemberId, Point>;

/** Each sort of message has a shape of its own. A reply is the same shape, hollow. */
const SHAPES = {
  heartbeat: "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
  entries: "M-4-6h8q2 0 2 2v8q0 2-2 2h-8q-2 0-2-2v-8q0-2 2-2z",
  vote: "M0-8l8 8-8 8-8-8z",
  snapshot: "M-9 0l4.5-8h9l4.5 8-4.5 8h-9z",
};
const SORTS: Record<MessageKind, keyof typeof SHAPES> = {
  heartbeat: "heartbeat",
  heartbeat_reply: "heartbeat",
  append: "entries",
  append_reply: "entries",
  proposal: "entries",
  vote: "vote",
  vote_reply: "vote",
  hand_over: "vote",
  snapshot: "snapshot",
};

export function Stage() {
  const frame = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState<Point | null>(null);
  useLayoutEffect(() => {
    const element = frame.current as HTMLDivElement;
    const measure = () => setSize({ x: element.clientWidth, y: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  return (
    <>
      <div class="stage" ref={frame}>
        {size && <Scene width={size.x} height={size.y} />}
      </div>
      <Legend />
    </>
  );
}

function Scene({ width, height }: { width: number; height: number }) {
  const session = useSession("frame");
  const { view, clockMs } = session.player;
  const zoneOf = ({ name }: NodeView) => session.zones.get(name) ?? "";
  // The nodes of a zone sit side by side.
  const cast = castOf(view).toSorted((a, b) => zoneOf(a).localeCompare(zoneOf(b)));
  const islands = islandsOf(view, cast);
  // A zone, or a name that is too long for its disc, takes a line of the label.
  const areLabelsTall = cast.some(
    (node) => zoneOf(node) || shortName(node, view.nodes) !== session.player.name(node.id),
  );
  const seats = useGlide(seatsOf(islands.flat(), width, height, areLabelsTall));
  const { voters, votersOutgoing } = view.configuration;
  const order = islands.flat();
  const radius = radiusOf(cast.length, width, height);
  const areTogether = (a: NodeView, b: NodeView) => islands.some((ids) => ids.includes(a.id) && ids.includes(b.id));

  // At speed, heartbeats would only flicker.
  const isFast = session.isPlaying && session.player.rate(session.pace) > 0.5;
  const isShown = ({ kind }: MessageView) => !(isFast && SORTS[kind] === "heartbeat");
  const messages = session.isPlaying && prefersStillness() ? [] : view.messages.filter(isShown);
  return (
    <div
      class={`scene ${cast.length > CROWD ? "crowded" : ""} ${isSnug(width, height) ? "" : "roomy"}`}
      style={{ "--disc": `${2 * radius}px` }}
    >
      <svg width={width} height={height} aria-hidden="true">
        {islands.length > 1 &&
          islands.map((ids) => <Hull key={ids[0]} sort="island" margin={radius + 9} ids={ids} seats={seats} />)}
        {islands.length === 1 &&
          votersOutgoing.length === 0 &&
          [...new Set(cast.map(zoneOf))].filter(Boolean).map((zone) => {
            const ids = cast.filter((node) => zoneOf(node) === zone).map(({ id }) => id);
            return <Hull key={zone} sort="zone" margin={radius + 9} ids={ids} seats={seats} />;
          })}
        {votersOutgoing.length > 0 && (
          <>
            <Hull
              sort="old"
              margin={radius + 7}
              ids={order.filter((id) => votersOutgoing.includes(id))}
              seats={seats}
            />
            <Hull sort="new" margin={radius + 14} ids={order.filter((id) => voters.includes(id))} seats={seats} />
          </>
        )}
        {cast.flatMap((a, at) =>
          cast
            .slice(at + 1)
            .filter((b) => areTogether(a, b))
            .map((b) => <Wire key={`${a.id}-${b.id}`} view={view} a={a} b={b} seats={seats} />),
        )}
        {messages.map((message) => (
          <Message key={message.serial} message={message} clockMs={clockMs} seats={seats} radius={radius} />
        ))}
      </svg>
      {cast.map((node) => {
        const seat = seats.get(node.id) as Point;
        return (
          <Node
            key={node.id}
            node={node}
            name={session.player.name(node.id)}
            zone={zoneOf(node)}
            view={view}
            seat={seat}
            isLabelAbove={cast.length > 2 && seat.y < height / 2 - 10}
            isSelected={session.selected === node.id}
            onSelect={() => session.show({ selected: session.selected === node.id ? null : node.id, tab: "change" })}
          />
        );
      })}
    </div>
  );
}

function Hull({ sort, ids, seats, margin }: { sort: string; ids: MemberId[]; seats: Seats; margin: number }) {
  const corners = ids.flatMap((id) => seats.get(id) ?? []);
  return <path class={`hull ${sort}`} d={outlineOf(corners, margin)} />;
}

function Wire({ view, a, b, seats }: { view: View; a: NodeView; b: NodeView; seats: Seats }) {
  const [from, to] = [seats.get(a.id), seats.get(b.id)];
  if (!from || !to || [a, b].some((node) => node.isRemoved && node.state !== "running")) return null;
  const isLive = a.state === "running" && b.state === "running";
  const isLed = a.leader === b.id || b.leader === a.id;
  const cut = isCut(view, a.id, b.id) || isCut(view, b.id, a.id);
  const middle = between(from, to, 0.5);
  return (
    <g class={`wire ${cut ? "cut" : !isLive ? "dead" : isLed ? "led" : ""}`}>
      <line x1={from.x} y1={from.y} x2={to.x} y2={to.y} />
      {cut && <path d={`M${middle.x - 4} ${middle.y - 4}l8 8m0-8l-8 8`} />}
    </g>
  );
}

function Message(props: { message: MessageView; clockMs: number; seats: Seats; radius: number }) {
  const { message, clockMs, seats, radius } = props;
  const [from, to] = [seats.get(message.from), seats.get(message.to)];
  if (!from || !to) return null;
  // It flies from rim to rim, so that no disc hides it.
  const rim = Math.min(radius / Math.hypot(to.x - from.x, to.y - from.y), 0.5);
  const share = rim + (1 - 2 * rim) * Math.min((clockMs - message.sentMs) / (message.arrivesMs - message.sentMs), 1);
  const [head, tail] = [between(from, to, share), between(from, to, Math.max(share - 0.14, 0))];
  const sort = SORTS[message.kind];
  return (
    <g class={`message ${sort} ${message.kind.endsWith("reply") ? "reply" : ""}`}>
      <line class="trail" x1={tail.x} y1={tail.y} x2={head.x} y2={head.y} />
      <path d={SHAPES[sort] + (message.isRefusal ? "M-7 7L7-7" : "")} transform={`translate(${head.x} ${head.y})`} />
    </g>
  );
}

function Legend() {
  const entry = (sort: keyof typeof SHAPES, words: string, extra = "") => (
    <li>
      <svg class={`message ${sort} ${extra}`} viewBox="-11 -11 22 22" aria-hidden="true">
        <path d={SHAPES[sort]} />
      </svg>
      {words}
    </li>
  );
  return (
    <ul class="legend" aria-label="Messages">
      {entry("heartbeat", "Heartbeat")}
      {entry("entries", "Entries")}
      {entry("vote", "Vote")}
      {entry("snapshot", "Snapshot")}
      {entry("entries", "Reply", "reply")}
    </ul>
  );
}
