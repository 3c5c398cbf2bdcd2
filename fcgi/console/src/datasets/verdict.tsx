import { Badge } from '../ui/badge';
import { Notice } from '../ui/feedback';
import { duration, literal, memory, percent, words } from '../ui/format';
import { Card } from '../ui/layout';
import { exitCode } from '../ui/signals';
import { type Column, Excerpt, Table } from '../ui/table';

interface Step {
  stdout: string | null;
  stderr: string | null;
  return_code: number | null;
  execution_time: number | null;
  memory_used_kb: number | null;
}

interface SubmittedTest {
  verdict: string;
  returned?: string;
  truncated?: boolean;
  test_info: Record<string, unknown> | null;
  exec_info: { compile_result: Step | null; run_result: Step | null };
}

/** An assertion as the reply has it, or one of its `tests`. Without a run of its own it has no measurements. */
interface Test {
  verdict: string;
  test?: string;
  info?: Record<string, unknown> | null;
  execution_time_ms?: number | null;
  memory_used_kb?: number | null;
  return_code?: number | null;
  stdout?: string | null;
  stderr?: string | null;
  returned?: string;
  truncated?: boolean;
}

export interface Submission {
  accepted: boolean;
  extracted_code: string;
  full_code: string | null;
  tests: SubmittedTest[];
  extra: { verdict: string; guard: string; message?: string; score?: number | null; assertions?: Test[] };
}

const SOURCE_CHARACTERS = 300;

const GUARDS: Record<string, string | undefined> = {
  isolated: 'Nothing that the tests expect entered the answer\'s sandbox.',
  completion: 'The answer and the tests ran as one program, which had to reach its end.',
};

function testOf({ exec_info, test_info, ...test }: SubmittedTest): Test {
  const step = exec_info.run_result ?? exec_info.compile_result;
  const seconds = step?.execution_time;
  return { ...step, ...test, info: test_info, execution_time_ms: typeof seconds === 'number' ? 1000 * seconds : null };
}

const NUMBER: Column<Test> = { title: 'Test', cell: (_, index) => index + 1 };
const SOURCE: Column<Test> = {
  title: 'Assertion', kind: 'text', cell: ({ test }) => <pre>{test?.slice(0, SOURCE_CHARACTERS)}</pre>,
};
const VERDICT: Column<Test> = { title: 'Verdict', cell: (test) => <Badge word={test.verdict} /> };
const COST: Column<Test>[] = [
  { title: 'Time', kind: 'number', cell: (test) => duration(test.execution_time_ms) },
  { title: 'Memory', kind: 'number', cell: (test) => memory(test.memory_used_kb) },
];

/** Sandbox Fusion has `{input: {stdin}, output: {stdout}}`. */
const unwrapped = (name: string, value: unknown): unknown =>
  (value as Record<string, unknown> | null)?.[{ input: 'stdin', output: 'stdout' }[name] ?? ''] ?? value;

function details({ test, info, returned, stdout, stderr, return_code, truncated }: Test) {
  return (
    <>
      <Excerpt label="Assertion" text={test && test.length > SOURCE_CHARACTERS ? test : ''} />
      {Object.entries(info ?? {}).map(([name, value]) => (
        <Excerpt label={name === 'output' ? 'Expected' : words(name)} text={literal(unwrapped(name, value))} />
      ))}
      <Excerpt label="Returned" text={returned} />
      <Excerpt label="Stdout" text={stdout} />
      <Excerpt label="Stderr" text={stderr} log />
      {!info && !stdout && !stderr && (
        <p class="hint">{test ? 'It has no output of its own.' : 'The test is hidden, or silent.'}</p>
      )}
      {!!return_code && <p class="hint">Exit code {exitCode(return_code)}</p>}
      {truncated && <p class="hint">Only the start of the output was kept.</p>}
    </>
  );
}

export function Verdict({ submission: { accepted, tests, extra, extracted_code, full_code } }: {
  submission: Submission;
}) {
  const { assertions, score } = extra;
  const rows = assertions ?? tests.map(testOf);
  const passed = rows.filter(({ verdict }) => verdict === 'accepted').length;
  const together = assertions && tests.map(testOf)[0];
  const failsOnlyTogether = !!together && !accepted && passed === rows.length;
  const measured = rows.some((test) => test.execution_time_ms !== undefined);
  return (
    <Card title="Result" flush actions={(
      <>
        <span class="hint">
          {passed} of {rows.length} passed{typeof score === 'number' && `, for a score of ${percent(score)}`}
        </span>
        <span role="status"><Badge word={extra.verdict} /></span>
      </>
    )}>
      <div class="card-body">
        {extra.message && extra.verdict !== 'no_code' && <Notice>{extra.message}</Notice>}
        {failsOnlyTogether && (
          <Notice>
            Each assertion passes by itself, but together they do not, and that decides. The answer may keep state
            between calls, or be too slow for all of them.
          </Notice>
        )}
        <Excerpt label="Extracted code" text={extracted_code} />
        {!extracted_code && <Notice>No code was found in the completion. Put it in a Markdown fence.</Notice>}
        {full_code && full_code !== extracted_code && (
          <details><summary>The program that ran</summary><Excerpt label="With its tests" text={full_code} /></details>
        )}
        {together && (together.stdout || together.stderr) && (
          <details open={failsOnlyTogether}>
            <summary>The output of all the assertions together</summary>
            {details(together)}
          </details>
        )}
      </div>
      <Table label="Tests" columns={[NUMBER, ...(assertions ? [SOURCE] : []), VERDICT, ...(measured ? COST : [])]}
        rows={rows} details={details} open={rows.findIndex(({ verdict }) => verdict !== 'accepted')} />
      <footer class="card-foot hint">{GUARDS[extra.guard]}</footer>
    </Card>
  );
}
