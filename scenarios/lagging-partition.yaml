# yaml-language-server: $schema=scenario.schema.json
# Partition 1 keeps sending, 8 s behind. It is never idle, so every window fires 8 s later.
name: A slow link delays every window
duration: 35s
jobs:
  with-idleness: { idleness: 15s }
faults:
  - { at: 5s, fault: delay, partition: 1, by: 8s }
expect:
  - active: { partition: 1 }
  - waits: { reason: lagging-partition, partition: 1, at: 25s }
  - advances: { from: 15s, every: 3s }
  - fires: { key: uav-001, start: 15s, count: 5, by: 32s }
  - late: { atMost: 0 }
