import type { ExecuteReply } from '../api/types';
import { Badge } from '../ui/badge';
import { download } from '../ui/export';
import { Notice, Problem } from '../ui/feedback';
import { duration, memory } from '../ui/format';
import { Icon } from '../ui/icon';
import { Card, Empty, Fact } from '../ui/layout';
import { signalName } from '../ui/signals';
import { Viewer } from '../ui/viewer';
import type { Run } from './run';

const REASONS: Record<string, ((result: ExecuteReply) => string) | undefined> = {
  exit_code: ({ exit_code }) => `The program exited with code ${exit_code}.`,
  signal: ({ exit_code }) => `The program was ended by a signal${exit_code ? `: ${signalName(-exit_code)}` : ''}.`,
  compile_error: () => 'The program did not compile.',
  time_limit: ({ timeout }) => `The program was stopped at its time limit of ${timeout} s.`,
  memory_limit: () => 'The program was stopped at its memory limit.',
  output_limit: () => 'The program was stopped for writing too much output.',
};

function Explanation({ result }: { result: ExecuteReply }) {
  if (result.status === 'sandbox_error') {
    return <Notice tone="ours">The sandbox failed, not your program, and nothing is charged. {result.message}</Notice>;
  }
  return result.reason ? <Notice>{REASONS[result.reason]?.(result) ?? result.reason}</Notice> : null;
}

/** The viewer's own download has both streams together. */
function Downloads({ result }: { result?: ExecuteReply }) {
  return result?.stdout && result.stderr ? (
    <>
      {(['stdout', 'stderr'] as const).map((name) => (
        <button type="button" class="small" aria-label={`Download ${name}`}
          onClick={() => download(`${name}.txt`, new Blob([result[name]]))}><Icon name="download" />{name}</button>
      ))}
    </>
  ) : null;
}

export function Output({ run, onStop }: { run?: Run; onStop: () => void }) {
  const result = run?.result;
  const word = run?.state === 'ended' ? result?.status : run?.state;
  return (
    <Card title="Output" class="output" flush actions={(
      <>
        <span role="status">{word && <Badge word={word} />}</span>
        {word === 'running' && <button type="button" class="small" onClick={onStop}><Icon name="stop" />Stop</button>}
      </>
    )}>
      {!run && <Empty icon="playground" title="Nothing has run yet">Output appears here as it is written.</Empty>}
      <Problem error={run?.error} />
      {run && (
        <Viewer key={run.number} label="Output" class="terminal" log text={run.output}
          empty={result && <span class="unavailable">No output</span>} tools={<Downloads result={result} />} />
      )}
      {result && run.state === 'ended' && <Explanation result={result} />}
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
