import { ApiError, send } from './client';
import type { ExecuteBody, ExecuteReply } from './types';

export type StreamName = 'stdout' | 'stderr';

/** The names and data of server-sent events. EventSource can send neither a body nor a key. */
async function* events(body: NonNullable<Response['body']>): AsyncGenerator<[string, unknown]> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let partial = '';
  let name = '';
  let data = '';
  for (;;) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (value === undefined) return;
    const lines = value.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? '';
    for (const line of lines) {
      if (line.startsWith('event:')) name = line.slice(6).trim();
      if (line.startsWith('data:')) data += line.slice(5);
      if (line.trim()) continue;
      if (data) yield [name, JSON.parse(data)];
      name = data = '';
    }
  }
}

/** Aborting hangs up, which stops the program. */
export async function executeLive(
  body: ExecuteBody, onOutput: (stream: StreamName, text: string) => void, signal: AbortSignal,
): Promise<ExecuteReply> {
  const response = await send('POST', 'execute/stream', { body, signal });
  for await (const [name, data] of response.body ? events(response.body) : []) {
    if (name === 'stdout' || name === 'stderr') onOutput(name, (data as { text: string }).text);
    if (name === 'result') return data as ExecuteReply;
  }
  throw new ApiError('The connection closed before the result arrived.', 0);
}
