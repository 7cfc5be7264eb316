const PATHS = {
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3v10M10.5 3v10",
  back: "M4 3.5v9M12 3.5L6.5 8l5.5 4.5z",
  forward: "M12 3.5v9M4 3.5L9.5 8 4 12.5z",
  rewind: "M3 3v3.5h3.5M3.2 6.5A5.2 5.2 0 1 1 3.3 10",
  check: "M3.5 8.5l3 3 6-7",
  warning: "M8 2.5l6 11H2zM8 7v2.5M8 11.5v.1",
  refused: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM4.2 11.8l7.6-7.6",
  unknown: "M5.7 6a2.3 2.3 0 1 1 3.4 2C8.4 8.4 8 8.8 8 9.8M8 12.5v.1",
  dash: "M4.5 8h7",
  cross: "M4 4l8 8M12 4l-8 8",
  crown: "M3 12L2 5l3.5 2.5L8 3.5l2.5 4L14 5l-1 7z",
  book: "M8 4.5C6.5 3.3 4.5 3.2 2.5 3.5v8.5c2-.3 4-.2 5.5 1 1.5-1.2 3.5-1.3 5.5-1V3.5c-2-.3-4-.2-5.5 1zV13",
  arrow: "M3 8h10M9 4l4 4-4 4",
  left: "M10 3.5L5.5 8l4.5 4.5",
  link: "M6.5 9.5l3-3M7.5 4.5l1-1a2.8 2.8 0 0 1 4 4l-1 1M8.5 11.5l-1 1a2.8 2.8 0 0 1-4-4l1-1",
  theme: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zv11M8 5.5h4.5M8 8h5.5M8 10.5h4.5",
  dot: "M8 7a1 1 0 1 0 0 2 1 1 0 0 0 0-2z",
  clock: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM8 5v3l2 1.5",
  bolt: "M9 2L4 9h4l-1 5 5-7H8z",
  file: "M8 10V3M5 5.5l3-3 3 3M3 10v3h10v-3",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
