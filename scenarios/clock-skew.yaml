# yaml-language-server: $schema=scenario.schema.json
# One UAV's clock drags its subtask's watermark ahead. With no other subtask to hold time, its neighbours are late.
name: One clock runs ahead and makes its neighbours late
duration: 25s
fleet: { uavs: 3, partitions: 1 }
jobs:
  tight: { outOfOrderness: 1s }
  tolerant: { outOfOrderness: 12s }
faults:
  - { at: 5s, fault: clock-skew, key: uav-002, by: 10s }
expect:
  - { job: tight, late: { atLeast: 30 } }
  - { job: tolerant, late: { atMost: 0 } }
