import { SlackwaterError } from "../src/errors.ts";

const optionOf = (flag: string): string =>
  flag === "--job" ? "name" : flag.slice(2).replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());

/** Throws the error with each flag spelt as the library's option. A command in quotes stays as it would be typed. */
export function rethrowInOwnWords(error: unknown): never {
  if (!(error instanceof SlackwaterError)) throw error;
  const message = error.message.replace(/"[^"]*"|(?<![\w-])--[a-z][a-z-]*/g, (text) =>
    text.startsWith('"') ? text : optionOf(text),
  );
  throw new SlackwaterError(error.code, message, { cause: error.cause });
}

export function inOwnWords<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    rethrowInOwnWords(error);
  }
}
