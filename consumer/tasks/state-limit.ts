import { SlackwaterError } from "../../src/errors.ts";
import { isAbove } from "../../src/event-time/watermark.ts";
import { counted } from "../../src/text.ts";
import type { Mark } from "../formats/shuffle.ts";
import type { Route } from "./route.ts";
import type { WindowTask } from "./window-task.ts";

const recountEveryMs = 1000;

/**
 * Bounds a job's memory. At the limit, subtasks that are ahead of the combined watermark pause. The one that holds it
 * never does, nor does an uncounted one that is behind, which the gate may be waiting for; so time can always move, and
 * free windows. What is still in the shuffle counts too, or a slow or dead member would be sent more than it can hold.
 */
export class StateLimit {
  readonly #limit: number;
  readonly #routes: Route[];
  readonly #tasks: WindowTask[];
  #openWindows = 0;
  #underWay = 0;
  #countedAt = 0;
  /** The size and the watermarks at the last count, which walks the whole state. */
  #countedFor = "";

  constructor(limit: number, routes: Route[], tasks: WindowTask[]) {
    this.#limit = limit;
    this.#routes = routes;
    this.#tasks = tasks;
  }

  get reached(): boolean {
    return this.#openWindows >= this.#limit;
  }

  get near(): boolean {
    return this.#openWindows + this.#underWay >= this.#limit / 2;
  }

  /** Throws if no pausing could keep the job under the limit. */
  update(now: number): void {
    this.#openWindows = this.#sum("openWindows");
    this.#underWay = this.#routes.reduce((sum, route) => sum + route.underWay, 0);
    if (!this.reached) {
      for (const task of this.#tasks) task.unavoidable = 0;
      return;
    }
    const situation = `${this.#openWindows} ${this.#tasks.map((task) => task.combined.value)}`;
    if (now - this.#countedAt >= recountEveryMs && situation !== this.#countedFor) {
      this.#countedAt = now;
      this.#countedFor = situation;
      for (const task of this.#tasks) task.countUnavoidable();
    }
    if (this.#sum("unavoidable") > this.#limit) throw this.exceeded("even with every partition that is ahead paused");
  }

  pauses({ partition, watermark, idle }: Mark): boolean {
    if (this.#openWindows + this.#underWay < this.#limit || idle) return false;
    const isAhead = ({ report }: Route) => isAbove(watermark, report?.combined.value ?? null);
    // A task counts a subtask that is ahead of it as soon as its mark arrives.
    const isCounted = (route: Route) => isAhead(route) || route.report?.combined.inputs[partition]?.counted;
    return this.#routes.some(isAhead) && this.#routes.every(isCounted);
  }

  exceeded(when: string): SlackwaterError {
    return new SlackwaterError(
      "state-limit",
      `the job needs more than ${counted(this.#limit, "open window")} ${when}; nothing is lost: run it again with a higher --max-open-windows (about 250 bytes each)`,
    );
  }

  #sum(field: "openWindows" | "unavoidable"): number {
    return this.#routes.reduce((sum, route) => sum + (route.report?.[field] ?? 0), 0);
  }
}
