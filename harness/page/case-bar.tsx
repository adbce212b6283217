import { useContext } from "preact/hooks";
import { type ClassicCase, isStaged } from "./cases.ts";
import { ControlsContext, heal, silence } from "./controls.ts";

const introduction =
  "Each partition has a watermark: how far its event time has come. Windows fire as the slowest one passes them. Pick a case, or click a partition or a UAV to silence it.";

interface Props {
  cases: ClassicCase[];
  staged: ClassicCase | undefined;
  choose(index: number | null): void;
}

export function CaseBar({ cases, staged, choose }: Props) {
  const { fleet, act } = useContext(ControlsContext);
  if (fleet === null) return null;
  const stage = (one: ClassicCase, index: number) =>
    act(async () => {
      choose(index);
      if (typeof one.silences === "string" || (fleet.faults.length > 0 && isStaged(one, fleet))) return;
      await heal();
      await Promise.all(one.silences.map(silence));
    });
  const healAll = () =>
    act(() => {
      choose(null);
      return heal();
    });

  return (
    <section class="cases" aria-label="The four classic cases">
      {cases.map((one, index) => (
        <button
          key={one.title}
          type="button"
          class="case"
          aria-pressed={one === staged}
          disabled={typeof one.silences === "string"}
          onClick={() => stage(one, index)}
        >
          <span class="case-number">{index + 1}</span>
          <strong>{one.title}</strong>
          <span class="soft">{typeof one.silences === "string" ? one.silences : one.outcome}</span>
        </button>
      ))}
      <button type="button" class="plain heal-all" onClick={healAll}>
        Heal all
      </button>
      <p class="lesson" aria-live="polite">
        {staged?.lesson ?? introduction}
      </p>
    </section>
  );
}
