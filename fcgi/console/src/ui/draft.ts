// Typed work that survives a reload or a visit to another page, for as long as the tab is open.
import { useLayoutEffect, useState } from 'preact/hooks';
import { parseExact } from '../api/json';
import { withStorage } from '../api/key';

const PREFIX = 'proctor.draft';

let owner = '';
/** What the storage holds, and also what it had no room for. */
const drafts = new Map<string, unknown>();
const unstored = new Set<string>();
const watchers = new Set<(item: string) => void>();

addEventListener('beforeunload', (event) => unstored.size && event.preventDefault());

/** An account sees only its own drafts. */
export function setDraftOwner(account: string): void {
  owner = account;
}

export function forgetDrafts(): void {
  drafts.clear();
  unstored.clear();
  withStorage(() => Object.keys(sessionStorage).filter((item) => item.startsWith(PREFIX))
    .forEach((item) => sessionStorage.removeItem(item)));
}

const itemOf = (name: string): string => PREFIX + JSON.stringify([owner, name]);

function read(item: string): unknown {
  if (!drafts.has(item)) {
    drafts.set(item, withStorage(() => parseExact(sessionStorage.getItem(item) ?? '')) ?? undefined);
  }
  return drafts.get(item);
}

function write(item: string, value: unknown): void {
  drafts.set(item, value);
  unstored.add(item);
  withStorage(() => {
    // First, so that a full storage does not bring an older draft back.
    sessionStorage.removeItem(item);
    if (value !== undefined) sessionStorage.setItem(item, JSON.stringify(value));
    unstored.delete(item);
  });
  watchers.forEach((watch) => watch(item));
}

export const readDraft = <T>(name: string): T | undefined => read(itemOf(name)) as T | undefined;

/** `undefined` discards it. */
export const writeDraft = (name: string, value: unknown): void => write(itemOf(name), value);

/** Any JSON value, a function that sets it, and one that goes back to `initial`. */
export function useDraft<T = string>(name: string, initial: T): [T, (value: T) => void, () => void] {
  const item = itemOf(name);
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    const watch = (changed: string) => changed === item && redraw({});
    watchers.add(watch);
    return () => watchers.delete(watch);
  }, [item]);
  const value = read(item) as T | undefined;
  return [value === undefined ? initial : value, (next) => write(item, next), () => write(item, undefined)];
}
