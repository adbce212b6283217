# yaml-language-server: $schema=scenario.schema.json
# Records keep arriving, so the subtask is never idle, but they all carry one time.
name: A frozen clock stalls a job in spite of idleness
duration: 28s
jobs:
  with-idleness: { idleness: 10s }
faults:
  - { at: 8s, fault: frozen-clock, partition: 1 }
expect:
  - stalls: { from: 11s }
  - active: { partition: 1 }
  - waits: { reason: frozen-timestamps, partition: 1, at: 25s }
