import { words } from './format';

// A failure of the service has a tone of its own, so that it is never taken for the program's.
const TONES = {
  good: ['completed', 'accepted', 'passed', 'active', 'available', 'ready', 'working'],
  bad: ['error', 'wrong_answer', 'runtime_error', 'compile_error', 'no_code', 'patch_error', 'not_passed',
    'build_failed'],
  warn: ['timeout', 'memory_limit', 'output_limit', 'checker_error', 'unavailable', 'draining', 'refused'],
  ours: ['sandbox_error', 'failed'],
  busy: ['queued', 'running', 'cancelling', 'pending', 'building'],
};

/** One of the API's status words. */
export function Badge({ word }: { word: string }) {
  const tone = Object.entries(TONES).find(([, members]) => members.includes(word))?.[0] ?? '';
  return <span class={`badge ${tone}`}>{words(word)}</span>;
}
