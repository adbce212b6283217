# yaml-language-server: $schema=scenario.schema.json
# A rejected record moves no watermark and does not stop the quiet timer.
name: A partition that carries only rubbish goes idle
duration: 28s
jobs:
  with-idleness: { idleness: 10s }
faults:
  - { at: 5s, fault: malformed, partition: 2, for: 20s }
expect:
  - rejected: { atLeast: 40, atMost: 40 }
  - idle: { partition: 2, by: 19s }
  - advances: { from: 19s, every: 3s }
