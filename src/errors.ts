/** Every way Slackwater fails on purpose, with the exit status that it gets on the command line. */
const exitStatuses = {
  usage: 2,
  "bad-input": 2,
  "settings-changed": 2,
  unreachable: 3,
  authentication: 3,
  authorization: 3,
  "input-lost": 3,
  "topic-replaced": 3,
  "corrupt-batch": 3,
  "state-unreadable": 3,
  "state-limit": 3,
  failure: 3,
} as const;

export type ErrorCode = keyof typeof exitStatuses;

/** A failure whose message is one line that names the cause and says what to do. */
export class SlackwaterError extends Error {
  override readonly name = "SlackwaterError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export const exitStatusOf = (error: unknown): number =>
  exitStatuses[error instanceof SlackwaterError ? error.code : "failure"];

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
