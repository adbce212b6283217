# yaml-language-server: $schema=../../scenarios/scenario.schema.json
# The first classic case. It needs a topic with one partition, and so a Flink job of its own.
name: Flink and Slackwater, one key on one subtask
duration: 20s
topic: one-uav
fleet: { uavs: 1, partitions: 1 }
jobs:
  slackwater: { idleness: off }
  flink:
    output:
      topic: one-uav.no-idleness
      key: uav
      start: windowStart
      end: windowEnd
      count: readings
      values: { "max:altM": highest }
expect:
  - advances: { from: 2s, every: 8s }
  - fires: { key: uav-001, start: 5s, count: 5, by: 14s }
  - { job: flink, sameWindows: { as: slackwater } }
