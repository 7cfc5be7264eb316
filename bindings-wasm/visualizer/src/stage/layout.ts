// Where nodes stand on the stage.

import { useLayoutEffect, useReducer, useRef } from "preact/hooks";
import { prefersStillness } from "../hooks.js";
import type { MemberId, NodeView, View } from "../model/types.js";

export interface Point {
  x: number;
  y: number;
}

const SEATS = 9;
const GLIDE_MS = 450;
const LABEL_LINE = 16;
/** With more nodes than this, each is drawn smaller. */
export const CROWD = 6;

export const isSnug = (width: number, height: number): boolean => width < 520 || height < 448;

export const radiusOf = (nodes: number, width: number, height: number): number =>
  isSnug(width, height) ? (nodes > CROWD ? 19 : 24) : nodes > CROWD ? 28 : 36;

export const isCut = (view: View, from: MemberId, to: MemberId): boolean =>
  view.cutLinks.some((link) => link.from === from && link.to === to);

/** The members and what still runs, with the last two that were removed if there are seats for them. */
export function castOf(view: View): NodeView[] {
  const gone = view.nodes.filter((node) => node.isRemoved && node.state !== "running");
  const spare = Math.min(2, Math.max(SEATS - (view.nodes.length - gone.length), 0));
  const hidden = gone.slice(0, Math.max(gone.length - spare, 0));
  return view.nodes.filter((node) => !hidden.includes(node));
}

/** The groups of nodes between which no message gets through. */
export function islandsOf(view: View, cast: readonly NodeView[]): MemberId[][] {
  let islands: MemberId[][] = [];
  for (const { id } of cast) {
    const touches = (island: MemberId[]) => island.some((other) => !isCut(view, id, other) || !isCut(view, other, id));
    const [first, ...others] = islands.filter(touches);
    first?.push(...others.flat(), id);
    islands = first ? islands.filter((island) => !others.includes(island)) : [...islands, [id]];
  }
  return islands;
}

/** Seats on a ring that fits the stage and leaves room for labels, clockwise from the top. */
export function seatsOf(
  ids: readonly MemberId[],
  width: number,
  height: number,
  areLabelsTall: boolean,
): Map<MemberId, Point> {
  const isNarrow = isSnug(width, height);
  const turn = (at: number) => (2 * Math.PI * at) / ids.length - (ids.length === 2 ? Math.PI / 2 : 0);
  const unit = ids.map((_, at) =>
    ids.length === 1 ? { x: 0, y: 0 } : { x: Math.sin(turn(at)), y: -Math.cos(turn(at)) },
  );
  const [top, bottom] = [Math.min(...unit.map(({ y }) => y)), Math.max(...unit.map(({ y }) => y))];
  const margins = (isNarrow ? 172 : 240) + (areLabelsTall ? 2 * LABEL_LINE : 0);
  const roomY = (height - margins) / Math.max(bottom - top, 1);
  const roomX = width / 2 - (isNarrow ? 46 : 96);
  const largest = 130 + 28 * ids.length;
  const [radiusX, radiusY] = [
    Math.min(roomX, roomY * (isNarrow ? 2.2 : 1.35), largest * 1.1),
    Math.min(roomY, roomX * 1.5, largest),
  ];
  const place = ({ x, y }: Point) => ({
    x: width / 2 + x * radiusX,
    y: height / 2 + (y - (top + bottom) / 2) * radiusY,
  });
  return new Map(ids.map((id, at) => [id, place(unit[at] as Point)]));
}

/** The seats, with each node gliding to its own when that moves. */
export function useGlide(seats: Map<MemberId, Point>): Map<MemberId, Point> {
  const [, redraw] = useReducer<number, unknown>((count) => count + 1, 0);
  const glide = useRef({ key: "", since: 0, from: seats, shown: seats }).current;
  const key = JSON.stringify([...seats]);
  if (key !== glide.key) Object.assign(glide, { key, since: performance.now(), from: glide.shown });

  const progress = prefersStillness() ? 1 : Math.min((performance.now() - glide.since) / GLIDE_MS, 1);
  const eased = 1 - (1 - progress) ** 3;
  glide.shown = new Map([...seats].map(([id, seat]) => [id, between(glide.from.get(id) ?? seat, seat, eased)]));
  useLayoutEffect(() => {
    const frame = progress < 1 ? requestAnimationFrame(redraw) : 0;
    return () => cancelAnimationFrame(frame);
  });
  return glide.shown;
}

export function between(from: Point, to: Point, share: number): Point {
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/** An SVG path at a margin around some points, which come clockwise. */
export function outlineOf(corners: readonly Point[], margin: number): string {
  // A lone point gets a twin beside it, so that it has sides too.
  const points =
    corners.length === 1
      ? corners.flatMap(({ x, y }) => [
          { x, y },
          { x: x + 0.1, y },
        ])
      : corners;
  const sides = points.map((from, at) => {
    const to = points[(at + 1) % points.length] as Point;
    const scale = margin / (Math.hypot(to.x - from.x, to.y - from.y) || 1);
    const [dx, dy] = [(to.y - from.y) * scale, (from.x - to.x) * scale];
    return [`${from.x + dx} ${from.y + dy}`, `${to.x + dx} ${to.y + dy}`];
  });
  return `M${[...sides.map((ends) => ends.join("L")), sides[0]?.[0]].join(`A${margin} ${margin} 0 0 1 `)}`;
}
