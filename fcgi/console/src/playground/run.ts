// One run of a program, as it unfolds.
import { useEffect, useRef, useState } from 'preact/hooks';
import { executeLive, type StreamName } from '../api/stream';
import type { ExecuteBody, ExecuteReply } from '../api/types';
import { Transcript } from '../ui/transcript';

/** However many events come, the page is drawn no more often than this. */
const REDRAW_MS = 60;

export interface Run {
  /** Tells one run from the next. */
  number: number;
  state: 'running' | 'stopped' | 'ended';
  output: Transcript;
  result?: ExecuteReply;
  error?: Error;
}

export function useRun(): { run?: Run; start: (body: ExecuteBody) => void; stop: () => void } {
  const [run, setRun] = useState<Run>();
  const current = useRef<{ controller: AbortController; request: string }>();
  useEffect(() => () => current.current?.controller.abort(), []);

  const start = (body: ExecuteBody): void => {
    const request = JSON.stringify(body);
    // Asking again for what is running changes nothing. An edited program takes its place.
    if (current.current?.request === request) return;
    current.current?.controller.abort();
    const controller = new AbortController();
    const output = new Transcript(true);
    const update = (change: Partial<Run>) => setRun((old) => (old?.output === output ? { ...old, ...change } : old));
    let timer = 0;
    const onOutput = (stream: StreamName, text: string): void => {
      output.append(text, stream === 'stderr');
      timer ||= setTimeout(() => {
        timer = 0;
        update({});
      }, REDRAW_MS);
    };
    const end = (change: Partial<Run>): void => {
      if (controller.signal.aborted) return;
      current.current = undefined;
      output.end();
      update({ state: change.result?.reason === 'cancelled' ? 'stopped' : 'ended', ...change });
    };
    current.current = { controller, request };
    setRun((old) => ({ number: (old?.number ?? 0) + 1, state: 'running', output }));
    executeLive(body, onOutput, controller.signal).then((result) => end({ result }), (error: Error) => end({ error }));
  };
  const stop = (): void => {
    current.current?.controller.abort();
    current.current = undefined;
    setRun((old) => (old?.state === 'running' ? { ...old, state: 'stopped' } : old));
  };
  return { run, start, stop };
}
