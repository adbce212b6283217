import picocolors from "picocolors";

/** For standard output. They colour nothing unless it is a terminal. */
export const colours = picocolors.createColors(process.stdout.isTTY === true && picocolors.isColorSupported);
