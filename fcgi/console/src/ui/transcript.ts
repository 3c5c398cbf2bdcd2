// Text that grows at its end, as a program's output does. Adding to it costs only as much as what is added.
import { Text } from '@codemirror/state';

/* eslint-disable no-control-regex */
/** What a terminal would obey: colours, movements, titles and links. */
const ESCAPES = /\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|\([AB0]|[78=>M])/g;
const UNFINISHED_ESCAPE = /\x1b(?:\[[0-?]{0,64}[ -/]?|\][^\x07\x1b\n]{0,2048}\x1b?|\()?$/;
/* eslint-enable no-control-regex */

/** A browser lays out a line as a whole, so a longer one is shown in pieces. */
export const LONGEST_LINE = 16_000;

/** Of one stream: the start of an escape, and whether a carriage return waits for what follows it. */
interface Pending {
  escape: string;
  returned: boolean;
}

export class Transcript {
  /** Everything as it was written, for copying and downloading. */
  written = '';
  /** Where the text changes from output to errors, back to output, and so on. */
  readonly turns: number[] = [];
  /** Where a line break was put in only to end such a piece. */
  readonly folds: number[] = [];
  /** How often text was taken back. Only the last line ever is. */
  rewinds = 0;

  private settled = Text.empty;
  private fresh = '';
  private lineStart = 0;
  /** How far back a carriage return reaches. */
  private margin = 0;
  private readonly pending: [Pending, Pending] = [{ escape: '', returned: false }, { escape: '', returned: false }];

  /** On a terminal escapes are left out, and a carriage return starts its line again. */
  constructor(private readonly isTerminal: boolean) {}

  /** What is shown. */
  get doc(): Text {
    if (this.fresh) this.settled = this.settled.append(Text.of(this.fresh.split('\n')));
    this.fresh = '';
    return this.settled;
  }

  append(text: string, isError = false): void {
    this.written += text;
    if (!this.isTerminal) return this.add(text, isError);
    const pending = this.pending[isError ? 1 : 0];
    const whole = pending.escape + text;
    pending.escape = UNFINISHED_ESCAPE.exec(whole)?.[0] ?? '';
    whole.slice(0, whole.length - pending.escape.length).replace(ESCAPES, '').split('\r').forEach((part, index) => {
      pending.returned ||= index > 0;
      if (!part) return;
      this.turnTo(isError);
      if (pending.returned && !part.startsWith('\n')) this.rewind();
      pending.returned = false;
      this.add(part, isError);
    });
  }

  /** Shows what began like an escape and never ended. */
  end(): void {
    this.pending.forEach((pending, index) => {
      this.add(pending.escape, index === 1);
      pending.escape = '';
    });
  }

  /** A range of what is shown, without its folds. */
  slice(from: number, to: number): string {
    const ends = [...this.folds.filter((at) => at >= from && at < to), to];
    return ends.map((end, index) => this.doc.sliceString((ends[index - 1] ?? from - 1) + 1, end)).join('');
  }

  /** Where a place in the text is shown, given the folds before it. Not for a terminal, which leaves text out. */
  shownAt(place: number): number {
    return this.folds.reduce((shown, fold) => (fold < shown ? shown + 1 : shown), place);
  }

  /** The parts of a range that are errors. */
  errorsIn(from: number, to: number): [number, number][] {
    let low = 0;
    for (let high = this.turns.length; low < high;) {
      const middle = (low + high) >> 1;
      if ((this.turns[middle] ?? 0) <= from) low = middle + 1;
      else high = middle;
    }
    const found: [number, number][] = [];
    for (let at = low - low % 2; (this.turns[at] ?? to) < to; at += 2) {
      found.push([Math.max(this.turns[at] ?? 0, from), Math.min(this.turns[at + 1] ?? to, to)]);
    }
    return found.filter(([start, end]) => start < end);
  }

  private get length(): number {
    return this.settled.length + this.fresh.length;
  }

  /** One stream's progress bar must not wipe out what the other wrote on the same line. */
  private turnTo(isError: boolean): void {
    if (isError !== (this.turns.length % 2 === 1)) this.turns.push(this.margin = this.length);
  }

  private add(text: string, isError: boolean): void {
    if (!text) return;
    this.turnTo(isError);
    for (let at = 0; at < text.length;) {
      if (this.length - this.lineStart >= LONGEST_LINE && text[at] !== '\n') {
        this.folds.push(this.length);
        this.put('\n');
      }
      let end = at + Math.max(1, LONGEST_LINE - (this.length - this.lineStart));
      if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
      this.put(text.slice(at, end));
      at = end;
    }
  }

  private put(piece: string): void {
    const lastBreak = piece.lastIndexOf('\n');
    if (lastBreak >= 0) this.margin = this.lineStart = this.length + lastBreak + 1;
    this.fresh += piece;
  }

  private rewind(): void {
    this.fresh = this.fresh.slice(0, Math.max(0, this.margin - this.settled.length));
    if (this.margin >= this.settled.length) return;
    this.settled = this.settled.slice(0, this.margin);
    this.rewinds++;
  }
}
