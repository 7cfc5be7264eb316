import { useSession } from "../hooks.js";
import { Icon } from "../icons.js";
import type { MemberId } from "../model/types.js";
import { count, line } from "../words.js";

export function Status() {
  const { player } = useSession();
  const { view } = player;
  const { failureTolerance: spare, configuration, quorum, quorumOutgoing } = view;
  const [tone, icon, headline] =
    spare === null
      ? (["bad", "refused", "No quorum"] as const)
      : spare === 0
        ? (["wary", "warning", "Survives no failure"] as const)
        : (["good", "check", `Survives ${count(spare, "failure")}`] as const);
  const leads = view.isLeaderCutOff ? "has lost its quorum and will step down" : "leads";
  const lead = view.leader === null ? "Nobody leads" : `${player.name(view.leader)} ${leads}`;
  const version = view.clusterVersion === null ? "undecided" : line(view.clusterVersion);
  return (
    <div class="status">
      <div>
        <h2 class={tone} aria-live="polite">
          <Icon name={icon} />
          {headline}
        </h2>
        <p>
          {lead} · {player.run.setup.rules.kind} rules · cluster version {version}
          {view.downgradeTarget !== null && `, downgrading to ${line(view.downgradeTarget)}`}
        </p>
      </div>
      <div class="tallies">
        {quorumOutgoing !== null && (
          <Tally
            title="Old voters need"
            voters={configuration.votersOutgoing}
            quorum={quorumOutgoing}
            votes={view.votesOutgoing}
          />
        )}
        <Tally
          title={quorumOutgoing === null ? "Quorum needs" : "New voters need"}
          voters={configuration.voters}
          quorum={quorum}
          votes={view.votes}
        />
      </div>
      <Repair />
    </div>
  );
}

function Repair() {
  const { repairer, repairTurn, pilot } = useSession();
  if (!repairer && !repairTurn) return null;
  const remark = !repairTurn
    ? "It is switched on later in this run."
    : pilot?.isFlying
      ? "It pauses while a plan is being carried out."
      : repairTurn.remark || "There is nothing to do.";
  return (
    <p class="repair">
      <b>Standing repair.</b> {remark}
    </p>
  );
}

function Tally({ title, voters, quorum, votes }: { title: string; voters: MemberId[]; quorum: number; votes: number }) {
  return (
    <p class="tally">
      <span>
        {title}{" "}
        <b>
          {quorum} of {voters.length}
        </b>
      </span>
      <span class="pips" role="img" aria-label={`${votes} in touch`}>
        {voters.map((id, at) => (
          <i key={id} class={`${at < votes ? "up" : ""} ${at + 1 === quorum ? "needed" : ""}`} />
        ))}
      </span>
    </p>
  );
}
