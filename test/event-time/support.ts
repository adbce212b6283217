export const settings = (overrides = {}) => ({
  window: { kind: "tumbling", sizeMs: 10 },
  outOfOrdernessMs: 0,
  idlenessMs: 100,
  allowedLatenessMs: 0,
  watermarkIntervalMs: 10,
  advanceWhenIdle: false,
  ...overrides,
});

/** Keeps the values themselves, so a result shows exactly which records it counted. */
export const collect = {
  create: () => [],
  add: (values, value) => [...values, value],
  merge: (into, from) => [...into, ...from],
  result: (values) => values.toSorted((one, other) => one - other),
};
