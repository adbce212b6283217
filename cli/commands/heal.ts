import { z } from "zod";
import { healFaults } from "../../producers/client.ts";
import { describeFault, faultKindNamed, healSchema } from "../../producers/faults.ts";
import { urlSchema } from "../../src/http/settings.ts";
import { printable } from "../../src/text.ts";
import { defineCommand } from "../command.ts";

const { fault: _, ...flags } = healSchema.shape;

export default defineCommand({
  arguments: { "[fault]": "end only this kind of fault, such as silence" },
  schema: z.object({ ...flags, ...urlSchema.shape }),
  examples: ["slackwater heal", "slackwater heal silence --partition 1"],
  async run({ settings: { url, ...target }, args: [name], signal }) {
    const fault = name === undefined ? undefined : faultKindNamed(name);
    const { healed, faults } = await healFaults(url, { ...target, fault }, signal);
    const lines = [
      ...(healed.length === 0 ? ["Nothing to heal"] : []),
      ...healed.map((each) => `Healed ${describeFault({ ...each, until: null })}`),
      ...faults.map((each) => `Still active: ${describeFault(each)}`),
    ];
    console.log(lines.map(printable).join("\n"));
  },
});
