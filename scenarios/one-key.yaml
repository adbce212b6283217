# yaml-language-server: $schema=scenario.schema.json
# The first classic case. With one subtask there is nobody to wait for: its watermark is the job's.
name: One key on one subtask
duration: 20s
fleet: { uavs: 1, partitions: 1 }
jobs:
  no-idleness: { idleness: off }
expect:
  - advances: { from: 2s, every: 3s }
  - fires: { key: uav-001, start: 5s, count: 5, by: 14s }
  - late: { atMost: 0 }
