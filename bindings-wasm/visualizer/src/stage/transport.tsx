import { useSession } from "../hooks.js";
import { Icon, type IconName } from "../icons.js";
import { SPEEDS, type Speed } from "../model/player.js";
import { STEP_MS } from "../model/simulation.js";
import { storeSpeed } from "../model/storage.js";
import { seconds } from "../words.js";
import { LOOKS } from "./events.js";

const MOST_MARKS = 150;

export function Transport() {
  const session = useSession("frame");
  const { player, isPlaying, speed } = session;
  const { nowMs } = player.view;
  const percent = (ms: number) => `${(100 * ms) / Math.max(player.endMs, 1)}%`;
  const mover = (name: IconName, label: string, move: () => void) => (
    <button type="button" class="quiet" aria-label={label} title={label} onClick={move}>
      <Icon name={name} />
    </button>
  );
  const choose = (speed: Speed) => {
    storeSpeed(speed);
    session.show({ speed });
  };
  const rate = player.rate(session.pace);
  return (
    <div class="transport">
      <div class="keys">
        {mover("rewind", "Back to the start", () => session.move((player) => player.seek(0)))}
        {mover("back", "Previous event", () => session.stepBack())}
        <button
          type="button"
          class="primary round"
          aria-label={isPlaying ? "Pause" : "Play"}
          onClick={() => session.show({ isPlaying: !isPlaying })}
        >
          <Icon name={isPlaying ? "pause" : "play"} />
        </button>
        {mover("forward", "Next event", () => session.stepForward())}
      </div>
      <div class="scrubber" style={{ "--played": player.endMs ? percent(nowMs) : "0%" }}>
        <div class="marks">
          {player.events.slice(-MOST_MARKS).map(({ atMs, kind }, at) => (
            <i key={at} class={LOOKS[kind].tone} style={{ left: percent(atMs) }} />
          ))}
        </div>
        <input
          type="range"
          aria-label="Time"
          aria-valuetext={seconds(nowMs)}
          min={0}
          max={player.endMs}
          step={STEP_MS}
          value={nowMs}
          onInput={({ currentTarget }) => session.move((player) => player.seek(currentTarget.valueAsNumber))}
        />
      </div>
      <p class="clock">
        <b>{seconds(nowMs)}</b>
        <span>{!isPlaying ? "paused" : rate < 1 ? "slow motion" : rate > 1 ? "fast forward" : "real time"}</span>
      </p>
      <select
        aria-label="Speed"
        value={speed}
        onInput={({ currentTarget: { value } }) => choose(value === "auto" ? value : Number(value))}
      >
        <option value="auto">Auto</option>
        {SPEEDS.map((speed) => (
          <option key={speed} value={speed}>
            {speed}×
          </option>
        ))}
      </select>
    </div>
  );
}
