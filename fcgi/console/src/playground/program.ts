// What the playground's form holds, and how another page puts a program there.
import { href, navigate } from '../shell/router';
import { readDraft, writeDraft } from '../ui/draft';

export interface Program {
  language: string;
  code: string;
  stdin?: string | null;
  /** In seconds. */
  timeout?: number | null;
  memory_limit_MB?: number | null;
}

/** The drafts that an opened program took the place of, by name. */
export const DISPLACED = 'playground.displaced';
export type Displaced = [name: string, text: string | null][];

/** It does not run the program. What was typed there before can be brought back. */
export function openInPlayground({ language, code, stdin, timeout, memory_limit_MB }: Program): void {
  const drafts = Object.entries({
    language,
    [`code.${language}`]: code,
    stdin: stdin ?? '',
    seconds: String(timeout ?? ''),
    megabytes: (memory_limit_MB ?? 0) > 0 ? String(memory_limit_MB) : '',
  });
  const typed = readDraft<string>(`code.${language}`);
  // Of several programs opened in a row, only the first displaces the user's own work.
  if (typed && typed !== code && typed !== readDraft(`playground.opened.${language}`)) {
    writeDraft(DISPLACED, drafts.map(([name]) => [name, name === 'language' ? language : readDraft(name) ?? null]));
  }
  writeDraft(`playground.opened.${language}`, code);
  drafts.forEach(([name, text]) => writeDraft(name, text));
  navigate(href('playground'));
}

export function bringBack(displaced: Displaced): void {
  displaced.forEach(([name, text]) => writeDraft(name, text ?? undefined));
  writeDraft(DISPLACED, undefined);
}
