// Long work that the server gives up when its request ends. It goes on while other pages of the console are open.
import { useLayoutEffect, useState } from 'preact/hooks';
import { currentKey } from './key';

export interface Job<T> {
  running: boolean;
  cancelled?: boolean;
  error?: Error;
  /** What it reported last. */
  progress?: T;
}

/** `report` throws once the job has been cancelled. */
export type Work<T> = (signal: AbortSignal, report: (progress: T) => void) => Promise<unknown>;

const jobs = new Map<string, Job<unknown>>();
const controllers = new Map<string, AbortController>();
const watchers = new Set<() => void>();

addEventListener('beforeunload', (event) => controllers.size && event.preventDefault());

function set(id: string, job: Job<unknown>): void {
  jobs.set(id, job);
  watchers.forEach((watch) => watch());
}

function start<T>(id: string, work: Work<T>): void {
  if (controllers.has(id)) return;
  const controller = new AbortController();
  const { signal } = controller;
  const key = currentKey();
  // It must neither outlast its owner's signing out, nor go on at the next account's cost.
  const checkOwner = () => currentKey() !== key && controller.abort();
  const timer = setInterval(checkOwner, 500);
  const report = (progress: T): void => {
    checkOwner();
    signal.throwIfAborted();
    set(id, { running: true, progress });
  };
  controllers.set(id, controller);
  set(id, { running: true });
  void work(signal, report).then(() => undefined, (error: Error) => error).then((error) => {
    const cancelled = signal.aborted;
    clearInterval(timer);
    controller.abort();
    controllers.delete(id);
    set(id, { running: false, cancelled, error: cancelled ? undefined : error, progress: jobs.get(id)?.progress });
  });
}

/** `start` does nothing while the job of that name is running, and `forget` drops what a finished one left. */
export function useJob<T>(name: string): Job<T> & { start: (work: Work<T>) => void; cancel: () => void;
  forget: () => void } {
  const id = JSON.stringify([currentKey(), name]);
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    const watch = () => redraw({});
    watchers.add(watch);
    return () => watchers.delete(watch);
  }, []);
  return {
    running: false,
    ...jobs.get(id) as Job<T> | undefined,
    start: (work) => start(id, work),
    cancel: () => controllers.get(id)?.abort(),
    forget: () => controllers.has(id) || set(id, { running: false }),
  };
}
