# yaml-language-server: $schema=scenario.schema.json
# Unguarded, as in Flink, a few records from tomorrow move time there, and all that follows is late.
name: A timestamp from tomorrow makes everything late
duration: 25s
fleet: { uavs: 3, partitions: 1 }
jobs:
  guarded: { maxFuture: 5m }
  unguarded: { maxFuture: off }
faults:
  - { at: 5s, fault: clock-skew, key: uav-002, by: 24h, for: 2s }
expect:
  - { job: unguarded, stalls: { from: 9s } }
  - { job: unguarded, late: { atLeast: 45 } }
  - { job: guarded, rejected: { atLeast: 2, atMost: 2 } }
  - { job: guarded, advances: { from: 2s, every: 3s } }
  - { job: guarded, late: { atMost: 0 } }
