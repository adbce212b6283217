# yaml-language-server: $schema=scenario.schema.json
# Each record is held up by as much as 8 s. Out-of-orderness that covers it loses nothing, and fires that much later.
name: Disorder beyond the out-of-orderness makes records late
duration: 30s
jobs:
  tight: { outOfOrderness: 1s }
  tolerant: { outOfOrderness: 8s }
faults:
  - { at: 2s, fault: disorder, by: 8s }
expect:
  - { job: tight, late: { atLeast: 5 } }
  - { job: tolerant, late: { atMost: 0 } }
  - { job: tolerant, fires: { key: uav-001, start: 5s, count: 5, by: 25s } }
