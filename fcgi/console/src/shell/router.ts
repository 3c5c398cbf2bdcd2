import { useLayoutEffect, useState } from 'preact/hooks';

const BASE = '/console/';

export const href = (...parts: (string | number)[]): string => BASE + parts.map(encodeURIComponent).join('/');

export function navigate(url: string): void {
  history.pushState(null, '', url);
  dispatchEvent(new PopStateEvent('popstate'));
}

function currentParts(): string[] {
  try {
    return location.pathname.slice(BASE.length).split('/').filter(Boolean).map(decodeURIComponent);
  } catch {
    return [location.pathname];
  }
}

function followLink(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest('a') : null;
  const elsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (elsewhere || !link?.getAttribute('href')?.startsWith(BASE)) return;
  event.preventDefault();
  navigate(link.href);
}

/** The path below /console/, in parts. */
export function usePath(): string[] {
  const [parts, setParts] = useState(currentParts);
  useLayoutEffect(() => {
    const update = () => setParts(currentParts());
    addEventListener('popstate', update);
    addEventListener('click', followLink);
    return () => {
      removeEventListener('popstate', update);
      removeEventListener('click', followLink);
    };
  }, []);
  return parts;
}
