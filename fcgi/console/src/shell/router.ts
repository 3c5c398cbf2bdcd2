import { useLayoutEffect, useState } from 'preact/hooks';

const BASE = '/console/';

/** Browsers and nginx drop or refuse an empty part, `.`, `..` and NUL, even encoded. These go as `~` and JSON. */
const AWKWARD = /^$|^~|(^|\/)\.\.?(\/|$)|\0/;

const encodePart = (part: string): string =>
  encodeURIComponent(AWKWARD.test(part) ? `~${JSON.stringify(part).replaceAll('.', '\\u002e')}` : part);

const decodePart = (part: string): string => (part.startsWith('~"') ? JSON.parse(part.slice(1)) as string : part);

/** A part may hold anything, `HumanEval/0` for one. */
export const href = (...parts: (string | number)[]): string =>
  BASE + parts.map((part) => encodePart(String(part))).join('/');

/** An empty value takes its parameter away. */
export type Query = Record<string, string | number | null | undefined>;

/** `url` with these parameters changed, and its others kept. */
export function withQuery(url: string, changes: Query): string {
  const target = new URL(url, location.href);
  for (const [name, value] of Object.entries(changes)) {
    if ((value ?? '') === '') target.searchParams.delete(name);
    else target.searchParams.set(name, String(value));
  }
  return target.pathname + target.search;
}

/** With `replace`, Back skips the present address: that suits each letter typed into a search box. */
export function navigate(url: string, { replace = false } = {}): void {
  const same = new URL(url, location.href).href === location.href;
  history[replace || same ? 'replaceState' : 'pushState'](null, '', url);
  dispatchEvent(new PopStateEvent('popstate'));
}

export function setQuery(changes: Query, options?: { replace?: boolean }): void {
  navigate(withQuery(location.href, changes), options);
}

addEventListener('click', (event) => {
  const link = event.target instanceof Element ? event.target.closest('a') : null;
  const elsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey || link?.target;
  if (elsewhere || event.defaultPrevented || !link?.getAttribute('href')?.startsWith(BASE)) return;
  event.preventDefault();
  navigate(link.href);
});

function useLocation(): Location {
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    const update = () => redraw({});
    addEventListener('popstate', update);
    return () => removeEventListener('popstate', update);
  }, []);
  return location;
}

/** The path below /console/, in parts. */
export function usePath(): string[] {
  const { pathname } = useLocation();
  try {
    return pathname.slice(BASE.length).split('/').filter(Boolean).map(decodeURIComponent).map(decodePart);
  } catch {
    return [pathname];
  }
}

/** The query string, and a function that changes some of its parameters. */
export function useQuery(): [URLSearchParams, typeof setQuery] {
  return [new URLSearchParams(useLocation().search), setQuery];
}
