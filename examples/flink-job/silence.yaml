# yaml-language-server: $schema=../../scenarios/scenario.schema.json
# The other three classic cases, on one timeline. A job with an `output` is yours: it is only watched.
name: Flink and Slackwater, a key and then its whole subtask go silent
duration: 60s
topic: example-fleet
jobs:
  slackwater-no-idleness: { idleness: off }
  slackwater-with-idleness: { idleness: 10s }
  flink-no-idleness:
    output: &output
      topic: example-fleet.no-idleness
      key: uav
      start: windowStart
      end: windowEnd
      count: readings
      values: { "max:altM": highest }
  flink-with-idleness:
    output: { <<: *output, topic: example-fleet.with-idleness }
faults:
  - { at: 7s, fault: silence, key: uav-004 }
  - { at: 23s, fault: silence, partition: 1, for: 25s }
expect:
  # A key goes offline. Its subtask has other keys, so windows keep firing, its own last one too.
  - fires: { key: uav-004, start: 5s, count: 2, by: 14s }
  - fires: { key: uav-005, start: 15s, count: 5, by: 24s }

  # The whole subtask goes silent. Without idleness every window waits until it returns.
  - job: &without [slackwater-no-idleness, flink-no-idleness]
    stalls: { from: 25s, to: 48s }
  - job: *without
    fires: { key: uav-001, start: 35s, count: 5, by: 52s }

  # With idleness they wait for 10 s, and then resume without it.
  - job: &with [slackwater-with-idleness, flink-with-idleness]
    stalls: { from: 25s, to: 32s }
  - job: *with
    fires: { key: uav-001, start: 25s, count: 5, by: 37s }
  - job: *with
    advances: { from: 37s, every: 8s }

  - { job: flink-no-idleness, sameWindows: { as: slackwater-no-idleness } }
  - { job: flink-with-idleness, sameWindows: { as: slackwater-with-idleness } }
