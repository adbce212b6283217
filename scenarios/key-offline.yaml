# yaml-language-server: $schema=scenario.schema.json
# The second classic case. Keys make no watermarks: uav-005 and uav-006 keep partition 1 moving, idleness or not.
name: A key goes offline, and windows keep firing
duration: 25s
jobs:
  no-idleness: { idleness: off }
  with-idleness: { idleness: 10s }
faults:
  - { at: 7s, fault: silence, key: uav-004 }
expect:
  - advances: { from: 2s, every: 3s }
  - active: { partition: 1 }
  # The last window of the silent UAV fires too, with what it had sent.
  - fires: { key: uav-004, start: 5s, count: 2, by: 14s }
  - fires: { key: uav-005, start: 15s, count: 5, by: 24s }
  - late: { atMost: 0 }
