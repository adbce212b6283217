// npm hands a signal to the shell that runs its script, and some shells end without passing it on. `kill` on
// `npm start` would then leave the harness and its broker running.
const parent = process.ppid;
const watch = setInterval(() => {
  if (process.ppid === parent) return;
  clearInterval(watch);
  process.kill(process.pid, "SIGTERM");
}, 250).unref();
