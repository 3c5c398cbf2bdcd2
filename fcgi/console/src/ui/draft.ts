// Typed work that survives a reload or a visit to another page, for as long as the tab is open.
import { useLayoutEffect, useState } from 'preact/hooks';
import { parseExact } from '../api/json';
import { withStorage } from '../api/key';

const PREFIX = 'proctor.draft';

/** The owner in local mode. No account has this name. */
export const KEYLESS = '';

let owner = KEYLESS;
/** What the storage holds, and also what it had no room for. */
const drafts = new Map<string, unknown>();
const unstored = new Set<string>();
const watchers = new Set<(item: string) => void>();

addEventListener('beforeunload', (event) => unstored.size && event.preventDefault());

/** An account sees only its own drafts. */
export function setDraftOwner(account: string): void {
  owner = account;
}

const itemOf = (name: string, account = owner): string => `${PREFIX}:${encodeURIComponent(account)}:${name}`;

/** Those of every account that signed in. What was typed without a key has nobody to be hidden from. */
export function forgetDrafts(): void {
  for (const item of [...drafts.keys(), ...withStorage(() => Object.keys(sessionStorage)) ?? []]) {
    if (!item.startsWith(PREFIX) || item.startsWith(itemOf('', KEYLESS))) continue;
    drafts.delete(item);
    unstored.delete(item);
    withStorage(() => sessionStorage.removeItem(item));
  }
}

function read(item: string): unknown {
  if (!drafts.has(item)) {
    drafts.set(item, withStorage(() => [parseExact(sessionStorage.getItem(item) ?? '')])?.[0]);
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
