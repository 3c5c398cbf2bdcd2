import { ApiError, send } from './client';
import type { ExecuteBody, ExecuteReply } from './types';

export type StreamName = 'stdout' | 'stderr';

/** Reading a backlog never waits, so without a pause after this long no click would be heard. */
const LONGEST_TURN_MS = 15;

/** Calls `onEvent` for each server-sent event. EventSource can send neither a body nor a key. */
async function readEvents(
  body: NonNullable<Response['body']>, onEvent: (name: string, data: unknown) => void, signal: AbortSignal,
): Promise<void> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let partial = '';
  let name = '';
  let data = '';
  for (let paused = performance.now(); ;) {
    if (performance.now() - paused > LONGEST_TURN_MS && !document.hidden) {
      await new Promise((resolve) => setTimeout(resolve));
      paused = performance.now();
    }
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (value === undefined || signal.aborted) return;
    const lines = value.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? '';
    for (const line of lines) {
      if (line.startsWith('event:')) name = line.slice(6).trim();
      if (line.startsWith('data:')) data += line.slice(5);
      if (line.trim()) continue;
      if (data) onEvent(name, JSON.parse(data));
      name = data = '';
    }
  }
}

/** Aborting hangs up, which stops the program. */
export async function executeLive(
  body: ExecuteBody, onOutput: (stream: StreamName, text: string) => void, signal: AbortSignal,
): Promise<ExecuteReply> {
  const response = await send('POST', 'execute/stream', { body, signal });
  let result: ExecuteReply | undefined;
  const onEvent = (name: string, data: unknown): void => {
    if (name === 'stdout' || name === 'stderr') onOutput(name, (data as { text: string }).text);
    if (name === 'result') result = data as ExecuteReply;
  };
  if (response.body) await readEvents(response.body, onEvent, signal);
  if (!result) throw new ApiError('The connection closed before the result arrived.', 0);
  return result;
}
