/** Prints a line with the time of day, as the members' logs have it, and the seconds since the start. */
export const log = (text) =>
  console.log(`${new Date().toISOString().slice(11, 23)} ${process.uptime().toFixed(0).padStart(4)} s  ${text}`);

// Ending by `exit` lets the members be killed; the brokers go by themselves.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));
