import { useState } from 'preact/hooks';
import { useJob } from '../api/job';
import { Badge } from '../ui/badge';
import { useDraft } from '../ui/draft';
import { Notice, Problem } from '../ui/feedback';
import { count, duration, moment, plural, words } from '../ui/format';
import { Card, Empty, Fact, Field, onSubmit, Page } from '../ui/layout';
import { type Column, Table } from '../ui/table';
import { type Dataset, inPageTerms, pageOf } from './api';
import { type Audit, auditing, auditName, newAudit, type Solution } from './auditing';

/** What each kind of fault means, and what to do about it. */
const FAULTS: Record<string, [string, string] | undefined> = {
  wrong_verdict: ['A solution does not get the verdict that it should', 'Correct the solution, or the tests.'],
  weak_tests: ['The tests pass an answer that solves nothing', 'Add cases that have other results.'],
  conflicting_cases: ['Two cases contradict each other', 'Remove one of the two, or add a checker.'],
  checker_accepts_garbage: ['The checker gives points for nonsense', 'Check that the checker has the right kind.'],
  checker_rejects_expected: ['The checker rejects the expected output', 'Correct the checker, or that output.'],
  checker_error: ['The checker or the tests fail to run', 'Mend them: some answers would get no score.'],
  unstable: ['A solution\'s verdict changes between runs', 'Look for chance or timing in the tests and the solution.'],
  near_limit: ['The time limit is close to what a solution needs', 'Change the limit, so that load cannot decide.'],
  invalid_problem: ['The problem cannot be judged as it is stored', 'Correct the field that the finding names.'],
  unjudged: ['Its solutions or its checker could not be run', 'Provide what is missing, and audit it again.'],
};

const RUNS = [1, 2, 3, 5, 10, 20];

const SOLUTIONS: Column<Solution>[] = [
  { title: 'Solution', kind: 'text', cell: ({ name }) => name },
  { title: 'Language', cell: ({ language }) => language },
  { title: 'Should be', cell: ({ expect }) => words(expect) },
  { title: 'Verdict', cell: ({ verdict }) => (verdict ? <Badge word={verdict} /> : 'not run') },
  { title: 'Slowest case', kind: 'number', cell: (solution) => duration(solution.execution_time_ms) },
  { title: 'Note', kind: 'text', cell: ({ message }) => message && <pre>{message}</pre> },
];

function Findings({ dataset, findings, full }: { dataset: Dataset; findings: Audit['findings']; full: boolean }) {
  const columns: Column<Audit['findings'][0]>[] = [{
    title: 'Problem',
    kind: 'text',
    cell: ({ id }) => <a href={pageOf(dataset.name, full ? 'problem' : undefined, id)}><bdi>{id}</bdi></a>,
  }, { title: 'Finding', kind: 'text', cell: ({ message }) => <p class="finding">{inPageTerms(message)}</p> }];
  return (
    <>
      {[...new Set(findings.map(({ kind }) => kind))].map((kind) => {
        const [title, advice] = FAULTS[kind] ?? [words(kind), ''];
        const rows = findings.filter((finding) => finding.kind === kind);
        return (
          <Card key={kind} title={`${title} (${count(rows.length)})`} flush class="findings"
            actions={<span class="hint">{advice}</span>}>
            <Table label={title} columns={columns} rows={rows} />
          </Card>
        );
      })}
    </>
  );
}

function Start({ total, full, again, onStart }: {
  total: number; full: boolean; again: boolean; onStart: (options: Audit['options']) => void;
}) {
  const [runs, setRuns] = useState(2);
  const [solutionsOnly, setSolutionsOnly] = useState(!full);
  const start = () => onStart({ solutions_only: solutionsOnly, runs: solutionsOnly ? undefined : runs });
  return (
    <form class="card" onSubmit={onSubmit(start)}>
      <div class="card-body">
        {full ? (
          <div class="halves">
            <Field label="Look for">
              {(tie) => (
                <select {...tie} value={solutionsOnly ? 'solutions' : 'all'}
                  onChange={(event) => setSolutionsOnly(event.currentTarget.value === 'solutions')}>
                  <option value="all">Every kind of fault</option>
                  <option value="solutions">Only solutions that get the wrong verdict</option>
                </select>
              )}
            </Field>
            {!solutionsOnly && (
              <Field label="Runs of each solution" hint="More runs catch a verdict that changes rarely.">
                {(tie) => (
                  <select {...tie} value={runs} onChange={(event) => setRuns(Number(event.currentTarget.value))}>
                    {RUNS.map((each) => <option value={each}>{each}</option>)}
                  </select>
                )}
              </Field>
            )}
          </div>
        ) : <p>Your key can have each stored solution judged. A full key can also look for faults in the tests.</p>}
      </div>
      <footer class="card-foot">
        <span class="hint">
          This is charged: {plural(total, 'execution')}, {total > 1 && 'one for each problem, '}for the time that the
          sandboxes take.
        </span>
        <button class={again ? '' : 'primary'}>{again ? 'Audit afresh' : 'Start audit'}</button>
      </footer>
    </form>
  );
}

export function AuditPage({ dataset, id, full }: { dataset: Dataset; id?: string; full: boolean }) {
  const { name } = dataset;
  const job = useJob<null>(auditName(name, id));
  const [kept, save] = useDraft<Audit | null>(auditName(name, id), null);
  // What a full key found tells of hidden cases.
  const audit = full || kept?.options.solutions_only ? kept : null;
  const total = id === undefined ? dataset.rows : 1;
  const run = (from: Audit) => job.start(auditing(name, id, from, save));
  const ended = audit?.cursor === null;
  return (
    <Page title={id === undefined ? `Audit of ${name}` : `Audit of problem ${id}`}
      parent={{ href: pageOf(name, undefined, id), title: name }}
      lead="Finds what would reward a wrong answer or punish a right one. It changes nothing.">
      {!job.running && <Start total={total} full={full} again={!!audit} onStart={(asked) => run(newAudit(asked))} />}
      {audit && (
        <Card title={job.running ? 'Auditing' : ended ? 'Finished' : 'Stopped'} class="audit" actions={job.running
          ? <button type="button" onClick={job.cancel}>Stop</button>
          : !ended && <button type="button" class="primary" onClick={() => run(audit)}>Go on</button>}>
          <Problem error={job.error} />
          {!ended && <progress class="whole" aria-label="Audited" max={total} value={audit.audited} />}
          <dl class="facts">
            <Fact label="Audited">{count(audit.audited)}{!ended && ` of ${count(total)}`}</Fact>
            <Fact label="With faults">{count(audit.faulty)}</Fact>
            <Fact label="Started">{moment(audit.startedAt)}</Fact>
          </dl>
          {audit.unsolved > 0 && (
            <Notice tone="plain">
              {plural(audit.unsolved, 'problem')} had no solution to run, so nothing shows that a right answer passes.
            </Notice>
          )}
          {ended && !audit.faulty && <Empty icon="check" title="No fault was found" />}
          <p class="hint">{job.running ? 'It goes on' : 'The findings are kept'} for as long as this tab is open.</p>
        </Card>
      )}
      {audit && <Findings dataset={dataset} findings={audit.findings} full={full} />}
      {!!audit?.solutions?.length && (
        <Card title="Solutions" flush><Table label="Solutions" columns={SOLUTIONS} rows={audit.solutions} /></Card>
      )}
    </Page>
  );
}
