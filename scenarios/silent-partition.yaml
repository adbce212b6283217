# yaml-language-server: $schema=scenario.schema.json
# The third classic case. The combined watermark is the lowest of the subtasks', so the windows of every key wait.
name: A subtask goes silent with no idleness, and every window stalls
duration: 35s
jobs:
  no-idleness: { idleness: off }
faults:
  - { at: 8s, fault: silence, partition: 1, for: 20s }
expect:
  - advances: { from: 2s, to: 8s, every: 3s }
  - stalls: { from: 10s, to: 28s }
  - waits: { reason: silent-partition, partition: 1, at: 20s }
  # Nothing is lost: the windows that waited fire when the partition returns.
  - fires: { key: uav-001, start: 10s, count: 5, by: 31s }
  - late: { atMost: 0 }
