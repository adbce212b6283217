// Writes the dashboards' JSON into the folder given, by default the one that Grafana reads: `npm run dashboards`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { eventTime } from "./event-time.ts";
import { operations } from "./operations.ts";

const folder = process.argv[2] ?? fileURLToPath(new URL("dashboards", import.meta.url));
for (const dashboard of [eventTime, operations]) {
  writeFileSync(join(folder, `${dashboard.uid}.json`), `${JSON.stringify(dashboard, null, 2)}\n`);
}
