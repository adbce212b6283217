# yaml-language-server: $schema=../../scenarios/scenario.schema.json
# The first classic case. It needs a topic with one partition.
name: Flink and Slackwater, one key on one subtask
duration: 20s
topic: example-uav
fleet: { uavs: 1, partitions: 1 }
jobs:
  slackwater: { idleness: off }
  flink:
    output:
      topic: example-uav.no-idleness
      key: uav
      start: windowStart
      end: windowEnd
      count: readings
      values: { "max:altM": highest }
expect:
  - advances: { from: 2s, every: 8s }
  - fires: { key: uav-001, start: 5s, count: 5, by: 14s }
  - { job: flink, sameWindows: { as: slackwater } }
