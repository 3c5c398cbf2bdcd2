import { useLayoutEffect, useRef } from 'preact/hooks';
import type { ExecuteReply } from '../api/types';
import { Badge } from '../ui/badge';
import { download } from '../ui/export';
import { Notice, Problem } from '../ui/feedback';
import { duration, memory } from '../ui/format';
import { Card, Empty, Fact } from '../ui/layout';
import type { Run } from './run';

const REASONS: Record<string, ((result: ExecuteReply) => string) | undefined> = {
  exit_code: ({ exit_code }) => `The program exited with code ${exit_code}.`,
  signal: ({ exit_code }) => `The program was killed by ${exit_code ? `signal ${-exit_code}` : 'a signal'}.`,
  compile_error: () => 'The program did not compile.',
  time_limit: ({ timeout }) => `The program was stopped at its time limit of ${timeout} s.`,
  memory_limit: () => 'The program was stopped at its memory limit.',
  output_limit: () => 'The program was stopped for writing too much output.',
  cancelled: () => 'The run was cancelled.',
};

function Explanation({ result }: { result: ExecuteReply }) {
  if (result.status === 'sandbox_error') {
    return <Notice tone="ours">The sandbox failed, not your program, and nothing is charged. {result.message}</Notice>;
  }
  return result.reason ? <Notice>{REASONS[result.reason]?.(result) ?? result.reason}</Notice> : null;
}

function Overflow({ result }: { result?: ExecuteReply }) {
  return (
    <div class="notice plain">
      <p>Only the start of the output is shown.</p>
      {(['stdout', 'stderr'] as const).map((name) => result?.[name] && (
        <button type="button" class="small" onClick={() => download(`${name}.txt`, new Blob([result[name]]))}>
          Download {name}
        </button>
      ))}
    </div>
  );
}

/** Follows new output, unless the reader has scrolled back. */
function Terminal({ run }: { run: Run }) {
  const element = useRef<HTMLPreElement>(null);
  const box = element.current;
  const atEnd = !box || box.scrollHeight - box.scrollTop - box.clientHeight < 8;
  useLayoutEffect(() => {
    if (atEnd) element.current?.scrollTo(0, element.current.scrollHeight);
  }, [run]);
  return (
    <pre ref={element} class="terminal" tabIndex={0} role="log" aria-label="The program's output">
      {run.pieces.map(({ stream, text }) => <span class={stream}>{text}</span>)}
      {run.result && !run.pieces.length && <span class="unavailable">No output</span>}
    </pre>
  );
}

export function Output({ run }: { run?: Run }) {
  const result = run?.result;
  const word = result?.status ?? (run?.state === 'ended' ? undefined : run?.state);
  return (
    <Card title="Output" class="output" flush actions={<span role="status">{word && <Badge word={word} />}</span>}>
      {!run && <Empty icon="playground" title="Nothing has run yet">Output appears here as it is written.</Empty>}
      <Problem error={run?.error} />
      {run && <Terminal run={run} />}
      {run?.cut && <Overflow result={result} />}
      {result && <Explanation result={result} />}
      {result && (
        <dl class="facts card-foot">
          <Fact label="Time">{duration(result.execution_time_ms)}</Fact>
          <Fact label="CPU">{duration(result.cpu_time_ms)}</Fact>
          <Fact label="Memory">{memory(result.memory_used_kb)}</Fact>
          <Fact label="Exit code">{result.exit_code ?? 'none'}</Fact>
        </dl>
      )}
    </Card>
  );
}
