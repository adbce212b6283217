# yaml-language-server: $schema=scenario.schema.json
# Two UAVs leave partition 2 without a record, so it never has a watermark.
name: A partition that never gets a record stops the first window
duration: 20s
fleet: { uavs: 2, partitions: 3 }
jobs:
  no-idleness: { idleness: off }
  with-idleness: { idleness: 10s }
expect:
  - { job: no-idleness, stalls: { from: 0s } }
  - { job: no-idleness, waits: { reason: empty-partition, partition: 2, at: 15s } }
  - { job: with-idleness, idle: { partition: 2, by: 13s } }
  - { job: with-idleness, fires: { key: uav-001, start: 0s, count: 5, by: 13s } }
