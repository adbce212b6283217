import { printable } from "../../src/text.ts";
import type { About } from "../page-routes.ts";
import type { Feed } from "./feed.ts";
import { clock, seconds } from "./format.ts";

interface Props {
  about: About | null;
  status: Feed<unknown>;
  fleet: Feed<unknown>;
}

function troubleOf({ status, fleet }: Props): { word: string; notice: string } | null {
  if (status.failure?.reached === false) {
    const age =
      status.at === null
        ? ""
        : ` This picture is from ${clock(status.at)} UTC, ${seconds(Date.now() - status.at)} ago.`;
    return { word: "Connection lost", notice: `Slackwater does not answer.${age} Trying again.` };
  }
  const failure = status.failure ?? fleet.failure;
  if (failure === null) return null;
  const cause = failure.reached ? printable(failure.message) : "The fleet does not answer";
  return { word: "Partly live", notice: `${cause}. Trying again.` };
}

export function Masthead(props: Props) {
  const { about, status } = props;
  const trouble = troubleOf(props);
  const tone = trouble !== null ? "bad" : status.data === null ? "idle" : "good";
  return (
    <>
      <header class="masthead">
        <img src="icon.svg" alt="" width="28" height="28" />
        <h1>Slackwater</h1>
        <p class="soft tagline">How event time moves through a Kafka topic</p>
        <p class="soft source">{about && printable(about.source)}</p>
        <p class="badge connection" role="status" data-tone={tone}>
          {trouble?.word ?? (status.data === null ? "Connecting" : "Live")}
        </p>
      </header>
      {trouble !== null && <p class="notice">{trouble.notice}</p>}
    </>
  );
}
