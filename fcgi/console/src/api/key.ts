// The key lasts as long as the tab, unless its owner asks the browser to remember it.

const NAME = 'proctor.key';
/** The browser's last sign-out, and in a tab's own storage the last one that the tab has obeyed. */
const SIGN_OUT = 'proctor.sign-out';

/** Sent on `window` when another key comes into use. */
export const KEY_CHANGED = 'proctor-key-changed';

/** A browser that blocks storage throws on any use of it. The console then works until the page is reloaded. */
export function withStorage<T>(use: () => T): T | null {
  try {
    return use();
  } catch {
    return null;
  }
}

const storedKey = (): string | null => withStorage(() => sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME));

let current = storedKey();

export function currentKey(): string | null {
  return current;
}

/** It is still sent, so that a key that stopped working does not turn its owner into the local account. */
export function unstoreKey(): void {
  withStorage(() => {
    sessionStorage.removeItem(NAME);
    if (localStorage.getItem(NAME) === current) localStorage.removeItem(NAME);
  });
}

export function keepKey(key: string, remember: boolean): void {
  unstoreKey();
  current = key;
  withStorage(() => (remember ? localStorage : sessionStorage).setItem(NAME, key));
  dispatchEvent(new Event(KEY_CHANGED));
}

export function forgetKey(): void {
  unstoreKey();
  current = null;
}

/** A mark rather than a message, so that it also reaches a tab that is asleep, or closed and later restored. */
export function announceSignOut(): void {
  withStorage(() => {
    const mark = String(Math.random());
    localStorage.removeItem(NAME);
    localStorage.setItem(SIGN_OUT, mark);
    sessionStorage.setItem(SIGN_OUT, mark);
  });
}

/** Whether another tab has signed out since the last call. The key is then one remembered since, or none. */
export function obeySignOut(): boolean {
  return withStorage(() => {
    const obeyed = sessionStorage.getItem(SIGN_OUT);
    const last = localStorage.getItem(SIGN_OUT) ?? '';
    const isNew = obeyed !== null && last !== '' && last !== obeyed;
    if (isNew) {
      sessionStorage.removeItem(NAME);
      current = storedKey();
    }
    withStorage(() => sessionStorage.setItem(SIGN_OUT, last));
    return isNew;
  }) ?? false;
}
