# yaml-language-server: $schema=scenario.schema.json
# The link is down for longer than the idleness timeout, so the windows have closed when its backlog arrives.
name: The price of idleness is a backlog that comes late
duration: 35s
jobs:
  no-idleness: { idleness: off }
  with-idleness: { idleness: 10s }
  with-lateness: { idleness: 10s, allowedLateness: 30s }
faults:
  - { at: 8s, fault: buffer, partition: 1, for: 20s }
expect:
  - { job: with-idleness, idle: { partition: 1, by: 21s } }
  - { job: with-idleness, late: { atLeast: 45 } }
  # Waiting loses nothing. Neither does allowed lateness, which fires a window again for each record that comes late.
  - { job: [no-idleness, with-lateness], late: { atMost: 0 } }
  - { job: with-lateness, sameWindows: { as: no-idleness } }
