import { useContext, useState } from "preact/hooks";
import type { FleetSnapshot } from "../../../producers/fleet.ts";
import { keyOf } from "../../../producers/placement.ts";
import { ControlsContext, toggleOf } from "../controls.ts";
import { FaultButton } from "../fault-button.tsx";

const mostCells = 128;

/** A button for each partition, for a topic that has too many for a lane each. */
export function PartitionGrid({ partitions }: { partitions: number }) {
  return (
    <fieldset class="partition-grid">
      <legend class="soft">{partitions > mostCells ? `The first ${mostCells} partitions` : "Partitions"}</legend>
      {Array.from({ length: Math.min(partitions, mostCells) }, (_, partition) => partition).map((partition) => (
        <FaultButton key={partition} kind="square" target={{ partition }}>
          {partition}
        </FaultButton>
      ))}
    </fieldset>
  );
}

/** Reaches the UAVs and partitions that have no button. */
export function TargetForm({ fleet }: { fleet: FleetSnapshot }) {
  const { act } = useContext(ControlsContext);
  const [text, setText] = useState("");
  const typed = text.trim();
  const toggle = toggleOf(/^\d+$/.test(typed) ? { partition: Number(typed) } : { key: typed }, fleet);
  return (
    <form
      class="target-form"
      onSubmit={(event) => {
        event.preventDefault();
        act(toggle.run);
      }}
    >
      <input
        required
        aria-label="A UAV's key or a partition's number"
        placeholder={`${keyOf(fleet.uavCount - 1)}, or a partition`}
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <button type="submit" class="plain" title={toggle.label}>
        {toggle.faulted ? "Heal" : "Silence"}
      </button>
    </form>
  );
}
