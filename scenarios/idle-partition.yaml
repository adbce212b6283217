# yaml-language-server: $schema=scenario.schema.json
# The fourth classic case. After 10 s of silence the subtask is idle, and no longer counts towards the minimum.
name: A subtask goes silent with idleness, and windows resume
duration: 35s
jobs:
  with-idleness: { idleness: 10s }
faults:
  - { at: 8s, fault: silence, partition: 1, for: 20s }
expect:
  - stalls: { from: 10s, to: 17s }
  - idle: { partition: 1, by: 21s }
  - fires: { key: uav-001, start: 10s, count: 5, by: 21s }
  - advances: { from: 21s, every: 3s }
  - active: { partition: 1, from: 31s }
  - late: { atMost: 0 }
