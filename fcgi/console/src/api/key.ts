// The key lasts as long as the tab, unless its owner asks the browser to remember it.

const NAME = 'proctor.key';

/** A browser that blocks storage throws on any use of it. The console then works until the page is reloaded. */
export function withStorage<T>(use: () => T): T | null {
  try {
    return use();
  } catch {
    return null;
  }
}

let current = withStorage(() => sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME));

export function currentKey(): string | null {
  return current;
}

export function keepKey(key: string, remember: boolean): void {
  current = key;
  withStorage(() => (remember ? localStorage : sessionStorage).setItem(NAME, key));
}

export function forgetKey(): void {
  current = null;
  withStorage(() => {
    sessionStorage.removeItem(NAME);
    localStorage.removeItem(NAME);
  });
}
