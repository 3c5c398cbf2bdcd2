// One run of a program, as it unfolds.
import { useEffect, useRef, useState } from 'preact/hooks';
import { executeLive, type StreamName } from '../api/stream';
import type { ExecuteBody, ExecuteReply } from '../api/types';

/** Laying out much more would freeze the tab. */
const SHOWN_CHARACTERS = 100_000;
const SHOWN_PIECES = 2000;

export interface Run {
  state: 'running' | 'stopped' | 'ended';
  /** Both streams, in the order of their arrival. */
  pieces: { stream: StreamName; text: string }[];
  /** Whether there was more than `pieces` holds. */
  cut?: boolean;
  result?: ExecuteReply;
  error?: Error;
}

function withOutput(run: Run, stream: StreamName, text: string): Run {
  if (run.cut || !text) return run;
  const room = run.pieces.length < SHOWN_PIECES
    ? SHOWN_CHARACTERS - run.pieces.reduce((sum, piece) => sum + piece.text.length, 0) : 0;
  const last = run.pieces.at(-1);
  const continues = last?.stream === stream;
  const piece = { stream, text: (continues ? last.text : '') + text.slice(0, room) };
  return { ...run, pieces: [...(continues ? run.pieces.slice(0, -1) : run.pieces), piece], cut: text.length > room };
}

export function useRun(): { run?: Run; start: (body: ExecuteBody) => void; stop: () => void } {
  const [run, setRun] = useState<Run>();
  const current = useRef<AbortController>();
  useEffect(() => () => current.current?.abort(), []);

  const start = (body: ExecuteBody): void => {
    current.current?.abort();
    const { signal } = current.current = new AbortController();
    const update = (change: (old: Run) => Run): void => {
      if (!signal.aborted) setRun((old) => old && change(old));
    };
    setRun({ state: 'running', pieces: [] });
    executeLive(body, (stream, text) => update((old) => withOutput(old, stream, text)), signal).then(
      (result) => update((old) => ({ ...old, state: 'ended', result })),
      (error: Error) => update((old) => ({ ...old, state: 'ended', error })));
  };
  const stop = (): void => {
    current.current?.abort();
    setRun((old) => old && { ...old, state: 'stopped' });
  };
  return { run, start, stop };
}
