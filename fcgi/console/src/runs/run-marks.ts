// What to mark in a kept run's texts.
import type { Mark } from '../ui/viewer';

/** Of a line such as `}`, only so many occurrences are tried, so that the search stays linear. */
const MOST_PLACES = 30;

interface Line {
  text: string;
  from: number;
  to: number;
}

const filledLines = (text: string): Line[] => [...text.matchAll(/^.*\S.*$/gm)]
  .map((line) => ({ text: line[0].trim(), from: line.index, to: line.index + line[0].length }));

/**
 * Where the code came from. It may have been dedented or joined from several blocks, so it is found as runs of lines.
 * The longest run wins, and then the last, since a draft in the thinking comes before the answer.
 */
export function codeMarks(reply: string, code: string): Mark[] {
  const lines = filledLines(reply);
  const sought = filledLines(code);
  const places = new Map<string, number[]>();
  lines.forEach(({ text }, at) => places.get(text)?.push(at) ?? places.set(text, [at]));

  const found = new Set<number>();
  for (let next = 0; next < sought.length;) {
    let best = { at: 0, length: 0 };
    for (const at of places.get(sought[next]!.text)?.slice(-MOST_PLACES) ?? []) {
      let length = 0;
      while (!found.has(at + length) && lines[at + length]?.text === (sought[next + length]?.text ?? null)) length++;
      if (length >= best.length) best = { at, length };
    }
    for (let step = 0; step < best.length; step++) found.add(best.at + step);
    next += best.length || 1;
  }

  const marks: Mark[] = [];
  lines.forEach(({ from, to }, at) => {
    if (found.has(at) && found.has(at - 1)) marks.at(-1)!.to = to;
    else if (found.has(at)) marks.push({ from, to, kind: 'found' });
  });
  // Code may also share its line with prose.
  const inline = marks.length || !sought.length ? -1 : reply.lastIndexOf(code.trim());
  return inline < 0 ? marks : [{ from: inline, to: inline + code.trim().length, kind: 'found' }];
}

/** The line of the first difference, and more strongly the word in it. `characters` counts code points. */
export function differenceMarks(text: string, characters: number, kind: 'wanted' | 'differs'): Mark[] {
  const at = [...text].slice(0, characters).join('').length;
  const start = at && text.lastIndexOf('\n', at - 1) + 1;
  const end = at + text.slice(at).search(/\n|$/);
  const wordEnd = at + (/^(?:[^\s,\]}]{1,40}|[^\n])?/u.exec(text.slice(at))?.[0].length ?? 0);
  const marks: Mark[] = [
    { from: start, to: at, kind: 'near' }, { from: at, to: wordEnd, kind }, { from: wordEnd, to: end, kind: 'near' },
  ];
  return marks.filter((mark) => mark.from < mark.to || mark.kind === kind);
}
