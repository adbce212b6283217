import type { Member, Members } from "./json-members.ts";
import { readBare, skipBare, skipString } from "./json-scalars.ts";
import { closingBrace } from "./json-scanner.ts";
import { Place, Step } from "./json-steps.ts";

/** A step is compared eight bytes at a time, even at a record's end. */
const slackBytes = 8;
const largestLearned = 16 * 1024;
const mostLearned = 2048;

// A record that must be learned costs about as much as this many that were not. With too many such records, or with
// no room left, all is forgotten and the layouts rest.
const lessonCost = 64;
const mostDebt = 512 * lessonCost;
const restRecords = 500_000;

/**
 * Reads records at twice the scanner's speed, since a topic's records differ in their values and little else.
 * From records that the scanner has found valid, it learns the text between one value and the next, at each place in
 * the nesting. A record made only of such steps and of valid values is valid JSON, whatever the order of its fields.
 * Any other record is left to the scanner.
 */
export class Layouts {
  readonly #wanted: Members;
  /** Leads to the place before a record. */
  #origin = origin();
  #learned = 0;
  #debt = 0;
  #resting = 0;

  constructor(wanted: Members) {
    this.#wanted = wanted;
  }

  /** Marks members as `scanObject` does. If it returns false, the marks of this `scan` mean nothing. */
  follow(view: DataView, start: number, end: number, scan: number): boolean {
    if (this.#resting > 0 || end + slackBytes > view.byteLength) return false;
    end |= 0;
    const last = closingBrace(view, start, end) | 0;
    let previous = this.#origin;
    for (let at = start | 0; at <= last; ) {
      let step = previous.next;
      if (step === null || !step.isAt(view, at, end)) {
        step = previous.leadsTo.find(view, at, end);
        if (step === null) return false;
        previous.next = step;
      }
      const { kind, member } = step;
      const from = (at + step.length) | 0;
      let after = -1;
      if (from > last) {
        if (kind === "end" && from === end) {
          if (this.#debt > 0) this.#debt--;
          return step.opens === null || open(step.opens, scan);
        }
      } else if (kind === "bare") {
        after = member === null ? skipBare(view, from, last) : readBare(view, from, last, member);
      } else if (kind === "string") after = skipString(view, from, last);

      if (after < 0) {
        // A longer step may stand here too, as when a field that was null is a string.
        previous.next = previous.leadsTo.find(view, at, end);
        if (previous.next === step) return false;
        continue;
      }
      // Members of one name are the scanner's to sort out.
      if (step.opens !== null && !open(step.opens, scan)) return false;
      if (member !== null) {
        if (member.scan === scan) return false;
        member.scan = scan;
        member.start = from;
        member.end = after;
        if (kind === "string") {
          member.start = (from - 1) | 0;
          member.number = Number.NaN;
        }
      }
      at = after | 0;
      previous = step;
    }
    return false;
  }

  /** Takes a valid record that `follow` could not read. */
  learn(bytes: Buffer, view: DataView, start: number, end: number): void {
    if (this.#resting > 0) this.#resting--;
    else if (end + slackBytes <= view.byteLength && end - start <= largestLearned) {
      this.#debt += lessonCost;
      this.#addSteps(bytes, view, start, end);
      if (this.#debt > mostDebt || this.#learned > mostLearned) {
        this.#origin = origin();
        this.#learned = 0;
        this.#debt = 0;
        this.#resting = restRecords;
      }
    }
  }

  #addSteps(bytes: Buffer, view: DataView, start: number, end: number): void {
    const last = closingBrace(view, start, end);
    let from = this.#origin.leadsTo;
    let place = from;
    let textStart = start;
    let opens: Member[] = [];
    /** Of the member whose value comes next. */
    let name: string | null = null;
    const memberNow = (): Member | null => (name === null ? null : (place.wanted?.byName.get(name) ?? null));
    const addStep = (textEnd: number, kind: Step["kind"], valueEnd: number): void => {
      if (from.find(view, textStart, end)?.length !== textEnd - textStart) {
        from.add(new Step(bytes.subarray(textStart, textEnd), kind, memberNow(), opens, place));
        this.#learned++;
      }
      [from, textStart, opens, name] = [place, valueEnd, [], null];
    };

    for (let at = start; at < end && this.#learned <= mostLearned; ) {
      const byte = bytes[at] as number;
      if ((byte | 0x20) === 0x7b) {
        const isArray = byte === 0x5b;
        const member = memberNow();
        const wanted = place.parent === null ? this.#wanted : (member?.members ?? null);
        // Steps know neither where a container ends, nor an element's index.
        if (member?.isField || (isArray && wanted?.indexed)) return;
        if (member !== null) opens.push(member);
        place = this.#inside(place, member === null ? null : name, isArray, wanted);
        name = null;
        at++;
      } else if ((byte | 0x20) === 0x7d) {
        place = place.parent as Place;
        at++;
      } else if (byte === 0x22) {
        const after = skipString(view, at + 1, last);
        if (place.isArray || name !== null) addStep(at + 1, "string", after);
        else name = JSON.parse(bytes.toString("utf8", at, after));
        at = after;
      } else if (byte <= 0x20 || byte === 0x2c || byte === 0x3a) at++;
      else {
        const after = skipBare(view, at, last);
        addStep(at, "bare", after);
        at = after;
      }
    }
    if (this.#learned <= mostLearned) addStep(end, "end", end);
  }

  /** Containers with nothing wanted in them share a place, and so have no name. */
  #inside(parent: Place, name: string | null, isArray: boolean, wanted: Members | null): Place {
    const key = `${isArray ? "[" : "{"}${name === null ? "" : `.${name}`}`;
    let place = parent.children.get(key);
    if (place === undefined) {
      place = new Place(parent, isArray, wanted);
      parent.children.set(key, place);
      this.#learned++;
    }
    return place;
  }
}

const origin = (): Step => new Step(Buffer.alloc(0), "end", null, [], new Place(null, false, null));

/** Returns false if one of them has been seen in this record already. */
function open(members: Member[], scan: number): boolean {
  for (let index = 0; index < members.length; index++) {
    const member = members[index] as Member;
    if (member.scan === scan) return false;
    member.scan = scan;
  }
  return true;
}
