import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit, type YAMLError } from "yaml";
import type { z } from "zod";
import { messageOf, SlackwaterError } from "../../src/errors.ts";

export type Path = readonly PropertyKey[];

const nouns: Record<string, string> = { object: "settings such as name: value", array: "a list", string: "text" };

/** What a bare `name:` means, as it does for a job: every default, or a list whose lines are all commented out. */
const emptyValues = new Map(Object.entries({ fleet: {}, faults: [], stalls: {}, advances: {}, fires: {} }));

function wordsForYaml({ code, message }: YAMLError): string {
  if (code === "MULTIPLE_DOCS") return "a file holds one scenario";
  return code === "BAD_SCALAR_START" ? `${message}; put the value in quotes` : message;
}

function wordsFor(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "this setting is required";
  if (issue.code === "invalid_type")
    return `expected ${nouns[issue.expected === "record" ? "object" : issue.expected]}`;
  if (issue.code === "invalid_value") return `expected one of ${issue.values.join(", ")}`;
  if (issue.code !== "unrecognized_keys") return undefined;
  return `no such setting; expected one of ${Object.keys((issue.inst as z.ZodObject).shape).join(", ")}`;
}

/** A scenario's YAML, which knows the line of each setting. */
export class Source {
  readonly #file: string;
  readonly #lines = new LineCounter();
  readonly #document: Document;

  constructor(file: string, text: string) {
    this.#file = file;
    // The parser knows no bare CR, and text copied from a web page is spaced with no-break spaces.
    const plain = text.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ");
    this.#document = parseDocument(plain, { lineCounter: this.#lines, prettyErrors: false, merge: true });
    const [error] = [...this.#document.errors, ...this.#document.warnings];
    if (error !== undefined) {
      const message = wordsForYaml(error);
      throw new SlackwaterError("bad-input", `${file}:${this.#lines.linePos(error.pos[0]).line}: ${message}`);
    }
    this.#respell();
  }

  /** `file:line` of a setting or, if it is not written, of the nearest that encloses it. */
  locate(path: Path): string {
    let node: unknown = this.#document.contents;
    let offset = isNode(node) ? (node.range?.[0] ?? 0) : 0;
    for (const step of path) {
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      const written = pair?.key ?? node;
      if (isNode(written)) offset = written.range?.[0] ?? offset;
    }
    return `${this.#file}:${this.#lines.linePos(offset).line}`;
  }

  mistake(path: Path, message: string): SlackwaterError {
    const name = path.findLast((step) => typeof step === "string");
    return new SlackwaterError("bad-input", [this.locate(path), ...(name ? [name] : []), message].join(": "));
  }

  parse<Schema extends z.ZodType>(schema: Schema): z.output<Schema> {
    let data: unknown;
    try {
      data = this.#document.toJS();
    } catch (error) {
      throw this.mistake([], messageOf(error));
    }
    const result = schema.safeParse(data ?? {}, { error: wordsFor });
    if (result.success) return result.data;
    // A misspelt setting also shows as a missing one, and the spelling is the cause.
    const unknown = result.error.issues.find((issue) => issue.code === "unrecognized_keys");
    const { path, message } = unknown ?? (result.error.issues[0] as z.core.$ZodIssue);
    throw this.mistake([...path, ...(unknown?.keys.slice(0, 1) ?? [])], message);
  }

  /** Takes what a `--config` file takes: names spelt as flags are, and aggregates as a list. */
  #respell(): void {
    const { contents } = this.#document;
    const jobs = isMap(contents) ? contents.get("jobs") : undefined;
    visit(this.#document, {
      Pair: (_, pair, path) => {
        const { key, value } = pair;
        const holder = path.at(-2);
        const isValueName = holder !== undefined && "key" in holder && String(holder.key) === "values";
        if (!isScalar(key) || typeof key.value !== "string" || isValueName) return;
        const isJob = path.at(-1) === jobs;
        const empty = isJob ? {} : emptyValues.get(key.value);
        if (empty !== undefined && (value === null || (isScalar(value) && value.value === null))) {
          pair.value = this.#document.createNode(empty);
        }
        if (isJob) return;
        key.value = key.value.replace(/-([a-z])/g, (_, letter: string) => letter.toUpperCase());
        if (key.value === "aggregate" && isSeq(value)) pair.value = this.#document.createNode(value.items.join(","));
      },
    });
  }
}
