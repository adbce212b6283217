import { MappingType } from "@grafana/grafana-foundation-sdk/dashboard";
import { byJob, dashboardOf, graph, metric, query, rate, timeline } from "./parts.ts";

function latency(title: string, description: string, histogram: string) {
  const buckets = `sum by (job_name, le) (${rate(metric(`${histogram}_bucket`))})`;
  return graph(title, description, "s")
    .withTarget(query("A", `histogram_quantile(0.5, ${buckets})`, "{{job_name}} median"))
    .withTarget(query("B", `histogram_quantile(0.99, ${buckets})`, "{{job_name}} p99"));
}

/** A process's own metrics carry no job name, so they borrow it. */
const byMember = (series: string) =>
  query(
    "A",
    `${series} * on (job, instance) group_right () group by (job, instance, job_name) (${metric("running")})`,
    "{{job_name}} {{instance}}",
  );

export const operations = dashboardOf("slackwater-operations", "Slackwater: operations", [
  graph("Throughput", "Input records read a second.", "cps").withTarget(byJob(rate(metric("records_total")))),
  graph("Lag", "Input offsets not yet read.", "short")
    .axisSoftMax(10)
    .withTarget(byJob(metric("partition_lag_records"))),
  latency("Commit latency", "How long a transaction takes.", "commit_duration_seconds"),
  latency(
    "Firing delay",
    "From a window's end to its commit. It includes the out-of-orderness.",
    "firing_delay_seconds",
  ),
  graph("Members", "Members that are running.", "short")
    .span(8)
    .decimals(0)
    .withTarget(byJob(metric("running"))),
  graph("Rebalances", "Rebalances in the last minute.", "short")
    .span(8)
    .decimals(0)
    .axisSoftMax(1)
    .withTarget(query("A", `round(max by (job_name) (increase(${metric("rebalances_total")}[1m])))`, "{{job_name}}")),
  graph("State size", "What a restore would read.", "bytes")
    .span(8)
    .withTarget(byJob(metric("state_bytes"))),
  graph("CPU", "Each member's share of one core.", "percentunit").withTarget(
    byMember(rate("process_cpu_seconds_total")),
  ),
  graph("Memory", "Each member's resident memory.", "bytes").withTarget(byMember("process_resident_memory_bytes")),
  timeline("Alerts", "The shipped rules that are firing.")
    .span(24)
    .noValue("No alert has fired")
    .mappings([{ type: MappingType.ValueToText, options: { 1: { text: "firing", color: "red" } } }])
    .withTarget(
      query(
        "A",
        'group by (alertname, job_name) (ALERTS{alertname=~"Slackwater.*", alertstate="firing", job_name=~"$job_name"})',
        "{{job_name}} {{alertname}}",
      ),
    ),
]);
