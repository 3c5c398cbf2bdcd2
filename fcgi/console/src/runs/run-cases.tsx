import { useMemo } from 'preact/hooks';
import { openInPlayground } from '../playground/program';
import { Badge } from '../ui/badge';
import { count, duration, literal, memory, percent } from '../ui/format';
import { Card } from '../ui/layout';
import { exitCode } from '../ui/signals';
import { type Column, Table } from '../ui/table';
import { differenceMarks } from './run-marks';
import { KeptText } from './run-text';
import type { KeptCase, Run } from './run-types';

const INPUTS = { stdin: 'Input', function: 'Arguments', assertion: 'Test', named: 'Test' };
const TEXTS = ['input', 'actual', 'stdout', 'stderr', 'message'] as const;

const COLUMNS: Column<KeptCase>[] = [
  {
    title: 'Case',
    kind: 'text',
    cell: ({ index, id, hidden }) => (
      <>{index + 1}{id !== undefined && ` · ${literal(id)}`}{hidden && <span class="hint"> hidden</span>}</>
    ),
  },
  { title: 'Verdict', cell: (test) => <Badge word={test.verdict} /> },
  { title: 'Score', kind: 'number', cell: (test) => percent(test.score) },
  { title: 'Exit code', kind: 'number', cell: (test) => exitCode(test.exit_code) },
  { title: 'Time', kind: 'number', cell: (test) => duration(test.execution_time_ms) },
  { title: 'Memory', kind: 'number', cell: (test) => memory(test.memory_used_kb) },
];

/** The case that gave the run its verdict. */
export const decidingCase = ({ verdict, result }: Run): KeptCase | undefined =>
  result?.cases?.find((test) => test.verdict === verdict);

/** What makes a program of an answer and a case that is not on its standard input. Null where we cannot write that. */
function callOf({ language, result }: Run, { kind, input, cut }: KeptCase): string | null {
  const { code = '', function: name } = result ?? {};
  if (input === undefined || cut?.input) return null;
  if (kind !== 'function') return kind === 'assertion' ? input : '';
  if (!name || !language?.startsWith('py')) return null;
  const owner = /^class Solution\b/m.test(code) ? 'Solution().' : '';
  return `import json\nprint(${owner}${name}(*json.loads(${JSON.stringify(input)})))`;
}

/** Null where the playground could not run it. An input that was cut is left out, since it would mislead. */
export function playgroundOpener(run: Run, test = decidingCase(run)): (() => void) | null {
  const { language, result, request } = run;
  if (!language || language === 'jupyter' || !result?.code || result.cut?.code || test?.kind === 'named') return null;
  const input = test?.cut?.input ? undefined : test?.input;
  const call = test && callOf(run, test);
  // The judge has these names ready for a function, and annotations need them.
  const head = test?.kind === 'function' && call && !/\b(typing|__future__)\b/.test(result.code)
    ? 'from typing import *\n' : '';
  const code = call ? `${head}${result.code.trimEnd()}\n\n${call}\n` : result.code;
  const own = result.cut?.stdin ? request?.stdin : result.stdin;
  const stdin = test?.kind === 'stdin' ? input : own;
  const number = (value: unknown) => (typeof value === 'number' ? value : null);
  return () => openInPlayground({
    language,
    code,
    stdin: typeof stdin === 'string' ? stdin : null,
    timeout: number(request?.timeout ?? request?.run_timeout),
    memory_limit_MB: number(request?.memory_limit_MB),
  });
}

function Comparison({ test }: { test: KeptCase }) {
  const { expected = '', actual = '', difference, cut } = test;
  const [wanted, got] = useMemo(() => (difference ? [
    differenceMarks(expected, difference.expected_at, 'wanted'),
    differenceMarks(actual, difference.actual_at, 'differs'),
  ] : []), [test]);
  return (
    <>
      <div class="side-by-side">
        <KeptText label="Expected" text={expected} cut={cut?.expected} marks={wanted} empty="Nothing" />
        <KeptText label="Actual" text={actual} cut={cut?.actual} marks={got} empty="Nothing" />
      </div>
      {difference && test.kind === 'stdin' && (
        <p class="hint">The first difference is on line {count(difference.line)} of the output.</p>
      )}
    </>
  );
}

function Details({ run, test }: { run: Run; test: KeptCase }) {
  const open = callOf(run, test) !== null && playgroundOpener(run, test);
  if (!TEXTS.some((name) => test[name] !== undefined)) {
    const hasRun = test.execution_time_ms !== undefined;
    return <p class="hint">{hasRun ? 'Only the verdict of this case was kept.' : 'This case did not run.'}</p>;
  }
  return (
    <>
      <KeptText label="Message" text={test.message} cut={test.cut?.message} />
      <KeptText label={INPUTS[test.kind ?? 'stdin']} text={test.input} cut={test.cut?.input} empty="Nothing" />
      {test.actual !== undefined && <Comparison test={test} />}
      <KeptText label="Stdout" text={test.stdout} cut={test.cut?.stdout} />
      <KeptText label="Stderr" text={test.stderr} cut={test.cut?.stderr} log />
      {open && <div class="row"><button type="button" class="small" onClick={open}>Try this case</button></div>}
    </>
  );
}

export function Cases({ run, cases }: { run: Run; cases: KeptCase[] }) {
  const deciding = decidingCase(run);
  const total = run.total ?? cases.length;
  // The table shows its first rows only, and the case that matters may be the last.
  const rows = deciding ? [deciding, ...cases.filter((test) => test !== deciding)] : cases;
  return (
    <Card title="Cases" flush actions={total > cases.length && (
      <span class="hint">{count(cases.length)} of {count(total)} were kept, failures first.</span>
    )}>
      <Table label="Cases" columns={COLUMNS} rows={rows} details={(test) => <Details run={run} test={test} />}
        open={TEXTS.some((name) => rows[0]?.[name] !== undefined) ? 0 : undefined} />
    </Card>
  );
}
