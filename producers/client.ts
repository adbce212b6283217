import { requestJson } from "../src/http/request.ts";
import { exactDuration } from "../src/text.ts";
import type { ActiveFault, Fault, FaultFilter } from "./faults.ts";

/** Injects a fault into the fleet that serves `url`. */
export async function injectFault(url: string, fault: Fault, signal: AbortSignal): Promise<ActiveFault> {
  const body = { ...fault, for: fault.for && exactDuration(fault.for), by: fault.by && exactDuration(fault.by) };
  return (await requestJson<{ injected: ActiveFault }>(`${url}/api/faults`, { body, signal })).injected;
}

/** Returns the faults that were ended, and those that go on. */
export function healFaults(
  url: string,
  filter: FaultFilter,
  signal: AbortSignal,
): Promise<{ healed: ActiveFault[]; faults: ActiveFault[] }> {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(filter)) if (value !== undefined) query.set(name, String(value));
  return requestJson(`${url}/api/faults?${query}`, { method: "DELETE", signal });
}
