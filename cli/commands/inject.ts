import { z } from "zod";
import { injectFault } from "../../producers/client.ts";
import { describeFault, faultKindNamed, faultKindsText, faultSchema } from "../../producers/faults.ts";
import { urlSchema } from "../../src/http/settings.ts";
import { printable } from "../../src/text.ts";
import { defineCommand } from "../command.ts";
import { selfCommand, urlFlag } from "../self-command.ts";

const { fault: _, ...flags } = faultSchema.shape;

export default defineCommand({
  arguments: { "<fault>": faultKindsText },
  schema: z.object({ ...flags, ...urlSchema.shape }),
  examples: [
    "slackwater inject silence --partition 1 --for 30s",
    "slackwater inject clock-skew --key uav-004 --by 1m",
    "slackwater inject silence      # with no target, the whole fleet",
  ],
  async run({ settings: { url, ...settings }, args: [name = ""], signal }) {
    const injected = await injectFault(url, { ...settings, fault: faultKindNamed(name) }, signal);
    const ending = injected.until === null ? `, until you run: ${selfCommand()} heal${urlFlag(url)}` : "";
    console.log(printable(`Injected ${describeFault(injected)}${ending}`));
  },
});
