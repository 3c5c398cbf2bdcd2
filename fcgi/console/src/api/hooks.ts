// Requests, as state that a page can draw.
import { useEffect, useRef, useState } from 'preact/hooks';
import { ApiError, get } from './client';
import { KEY_CHANGED } from './key';

// Polling slows down, and pauses in a hidden tab: a plan bounds how often a key may look.
const FIRST_POLL_MS = 500;
const SLOWEST_POLL_MS = 5000;

export interface Load<T> {
  data?: T;
  error?: Error;
  /** Keeps showing the old data until the new has come. */
  reload: () => void;
}

function isPassing(error: Error): boolean {
  return error instanceof ApiError && (error.status === 0 || error.status === 429 || error.status >= 500);
}

/** Loads whenever `identity` changes, and again for as long as `isChanging` says so. */
export function useLoad<T>(
  identity: string, load: (signal: AbortSignal) => Promise<T>, isChanging?: (data: T) => boolean,
): Load<T> {
  const [state, setState] = useState<{ identity?: string; data?: T; error?: Error }>({});
  const [round, setRound] = useState(0);

  useEffect(() => {
    const controller = new AbortController();
    let timer = 0;
    let delay = FIRST_POLL_MS;
    const poll = (): void => {
      timer = setTimeout(() => {
        if (!document.hidden) attempt();
        else document.addEventListener('visibilitychange', attempt, { once: true, signal: controller.signal });
      }, delay);
      delay = Math.min(1.15 * delay, SLOWEST_POLL_MS);
    };
    const attempt = (): void => void load(controller.signal).then((data) => {
      if (controller.signal.aborted) return;
      setState({ identity, data });
      if (isChanging?.(data)) poll();
    }, (error: Error) => {
      if (controller.signal.aborted) return;
      setState((old) => ({ identity, error, data: old.identity === identity ? old.data : undefined }));
      if (isChanging && isPassing(error)) poll();
      if (error instanceof ApiError && error.status === 401) {
        addEventListener(KEY_CHANGED, attempt, { once: true, signal: controller.signal });
      }
    });
    attempt();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [identity, round]);

  return { ...(state.identity === identity && state), reload: () => setRound((count) => count + 1) };
}

export function useGet<T>(route: string, isChanging?: (data: T) => boolean): Load<T> {
  return useLoad(route, (signal) => get<T>(route, signal), isChanging);
}

export interface Paged<T> extends Load<T[]> {
  newer?: () => void;
  older?: () => void;
}

/** One page of a list whose route and member are both called by one name. `route` may have a query. */
export function usePaged<T>(route: string, limit: number, isChanging?: (item: T) => boolean): Paged<T> {
  const [name = '', query] = route.split('?');
  const [place, setPlace] = useState({ route, cursors: [] as string[] });
  // Another query starts at its own first page.
  const cursors = place.route === route ? place.cursors : [];
  const setCursors = (next: string[]) => setPlace({ route, cursors: next });
  const itemsOf = (page: Record<string, unknown>) => page[name] as T[];
  const load = useGet<{ next: string | null }>(
    `${name}?${query ? `${query}&` : ''}limit=${limit}&cursor=${cursors.at(-1) ?? ''}`,
    isChanging && ((page) => itemsOf(page).some(isChanging)));
  const next = load.data?.next;
  return {
    ...load,
    data: load.data && itemsOf(load.data),
    newer: cursors.length ? () => setCursors(cursors.slice(0, -1)) : undefined,
    older: next ? () => setCursors([...cursors, next]) : undefined,
  };
}

export interface Action {
  busy: boolean;
  error?: Error;
  /** Does nothing while an earlier run is unfinished. */
  run: (work: () => Promise<unknown>) => void;
}

export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const running = useRef(false);
  const run = (work: () => Promise<unknown>): void => {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    void work().then(() => undefined, (error: Error) => error).then((error) => {
      running.current = false;
      setState({ busy: false, error });
    });
  };
  return { ...state, run };
}
