import type { Submission, SubmittedTest } from '../api/types';
import { Badge } from '../ui/badge';
import { Notice } from '../ui/feedback';
import { duration, literal, memory, words } from '../ui/format';
import { Card } from '../ui/layout';
import { type Column, Excerpt, Table } from '../ui/table';

const GUARDS: Record<string, string | undefined> = {
  isolated: 'Nothing that the tests expect entered the answer\'s sandbox.',
  completion: 'The answer and the tests ran as one program, which had to reach its end.',
};

const lastStep = ({ exec_info }: SubmittedTest) => exec_info.run_result ?? exec_info.compile_result;

function time(test: SubmittedTest): string {
  const seconds = lastStep(test)?.execution_time;
  return duration(typeof seconds === 'number' ? 1000 * seconds : null);
}

const COLUMNS: Column<SubmittedTest>[] = [
  { title: 'Test', cell: (_, index) => index + 1 },
  { title: 'Verdict', cell: (test) => <Badge word={test.verdict} /> },
  { title: 'Time', kind: 'number', cell: time },
  { title: 'Memory', kind: 'number', cell: (test) => memory(lastStep(test)?.memory_used_kb) },
];

function details(test: SubmittedTest) {
  const step = lastStep(test);
  return (
    <>
      {Object.entries(test.test_info ?? {})
        .map(([name, value]) => <Excerpt label={words(name)} text={literal(value)} />)}
      <Excerpt label="Returned" text={test.returned} />
      <Excerpt label="Stdout" text={step?.stdout} />
      <Excerpt label="Stderr" text={step?.stderr} />
      {!test.test_info && !step?.stdout && !step?.stderr && <p class="hint">The test is hidden, or silent.</p>}
      {test.truncated && <p class="hint">Only the start of the output was kept.</p>}
    </>
  );
}

export function Verdict({ submission }: { submission: Submission }) {
  const { tests, extra, extracted_code, full_code } = submission;
  return (
    <Card title="Result" flush actions={(
      <>
        <span class="hint">{tests.filter((test) => test.passed).length} of {tests.length} passed</span>
        <span role="status"><Badge word={extra.verdict} /></span>
      </>
    )}>
      <div class="card-body">
        {extra.message && <Notice>{extra.message}</Notice>}
        <Excerpt label="Extracted code" text={extracted_code} />
        {!extracted_code && <Notice>No code was found in the completion. Put it in a Markdown fence.</Notice>}
        {full_code && full_code !== extracted_code && (
          <details><summary>The program that ran</summary><Excerpt label="With its tests" text={full_code} /></details>
        )}
      </div>
      <Table label="Tests" columns={COLUMNS} rows={tests} details={details}
        open={tests.findIndex((test) => !test.passed)} />
      <footer class="card-foot hint">{GUARDS[extra.guard]}</footer>
    </Card>
  );
}
