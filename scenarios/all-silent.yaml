# yaml-language-server: $schema=scenario.schema.json
# When nothing sends, no subtask is left to move time on. Only the clock can fire the last windows.
name: The whole fleet lands, and idleness cannot help
duration: 40s
jobs:
  with-idleness: { idleness: 10s }
  advance-when-idle: { idleness: 10s, advanceWhenIdle: true }
faults:
  - { at: 8s, fault: silence }
expect:
  - { job: with-idleness, waits: { reason: all-silent, at: 25s } }
  - { job: with-idleness, stalls: { from: 21s } }
  - { job: advance-when-idle, fires: { key: uav-001, start: 5s, count: 3, by: 26s } }
