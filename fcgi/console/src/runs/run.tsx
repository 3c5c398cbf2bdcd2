// One run: what its record says, and what was kept of it.
import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { call } from '../api/client';
import { useAction, useGet } from '../api/hooks';
import { pageOf } from '../datasets/api';
import { href, navigate } from '../shell/router';
import { FormDialog } from '../ui/dialog';
import { Loaded, Notice, Problem } from '../ui/feedback';
import { count, duration, memory, moment, money, percent, words } from '../ui/format';
import { Icon } from '../ui/icon';
import { Card, Empty, Fact, Page, Prose } from '../ui/layout';
import { exitCode } from '../ui/signals';
import { outcomeOf } from './records';
import { Cases, playgroundOpener } from './run-cases';
import { codeMarks } from './run-marks';
import { KeptText } from './run-text';
import type { KeptResult, Run } from './run-types';

const WHY_NOT_KEPT: Record<string, string | undefined> = {
  not_asked: 'Nothing is kept unless you ask. Send `keep` as `failures` or `all`, or choose it for the account.',
  passed: 'Only failures were to be kept, and this run did not fail.',
  evicted: 'They made room for newer runs when the account\'s quota was full.',
  expired: 'They were older than this server keeps them.',
  deleted: 'They were deleted.',
  disabled: 'This server\'s operator has switched keeping off.',
  unsupported: 'This was not the run of one program, but an audit, an import, a build or the opening of a session.',
  lost: 'The service stopped, or its disk was full, before they could be kept.',
};

const isUnfinished = ({ status }: Run): boolean => ['queued', 'running', 'cancelling'].includes(status);

function Filtered({ by, children }: { by: Record<string, string | null>; children: ComponentChildren }) {
  const filters = Object.entries(by).flatMap(([name, value]) => (value === null ? [] : [[name, value]]));
  return <a href={`${href('runs')}?${new URLSearchParams(filters).toString()}`}>{children}</a>;
}

const RunLink = ({ id }: { id: string }) => <a class="id" href={href('runs', id)}>{id}</a>;

function Facts({ run }: { run: Run }) {
  const { verdict, dataset, problem, labels, episode } = run;
  return (
    <Card title="Record" class="run-facts" actions={dataset !== null && problem !== null && (
      <a class="button small" href={pageOf(dataset, 'problem', problem)}>Open the problem</a>
    )}>
      <dl class="facts">
        <Fact label={verdict ? 'Verdict' : 'Status'}>
          <Filtered by={verdict ? { verdict } : { status: run.status }}>{outcomeOf(run, verdict)}</Filtered>
        </Fact>
        {verdict && <Fact label="Score">{percent(run.score)}</Fact>}
        {run.total !== null && <Fact label="Cases passed">{count(run.passed)} of {count(run.total)}</Fact>}
        {run.reason && <Fact label="Reason">{words(run.reason)}</Fact>}
        {dataset !== null && <Fact label="Dataset"><Filtered by={{ dataset }}><bdi>{dataset}</bdi></Filtered></Fact>}
        {problem !== null && (
          <Fact label="Problem"><Filtered by={{ dataset, problem }}><bdi>{problem}</bdi></Filtered></Fact>
        )}
        {run.language && <Fact label="Language">{run.language}</Fact>}
        <Fact label="Route">{run.route}</Fact>
        {episode && <Fact label="Episode"><a class="id" href={href('episodes', episode)}>{episode}</a></Fact>}
        {run.replay_of && <Fact label="Replay of"><RunLink id={run.replay_of} /></Fact>}
      </dl>
      <dl class="facts">
        <Fact label="Started">{moment(run.created_at)}</Fact>
        {!run.same_as && (
          <>
            <Fact label="Time">{duration(run.execution_time_ms)}</Fact>
            <Fact label="CPU">{duration(run.cpu_time_ms)}</Fact>
            <Fact label="Memory">{memory(run.memory_used_kb)}</Fact>
          </>
        )}
        {run.charge_micros !== null && <Fact label="Charge">{money(run.charge_micros)}</Fact>}
      </dl>
      {Object.keys(labels).length > 0 && (
        <ul class="row run-labels" aria-label="Labels">
          {Object.entries(labels).map(([key, value]) => (
            <li><Filtered by={{ [`label.${key}`]: value }}><bdi>{key}</bdi> = <bdi>{value}</bdi></Filtered></li>
          ))}
        </ul>
      )}
      {run.same_as && (
        <Notice tone="plain">
          {verdict === 'no_code' ? 'This rollout has no code, like ' : 'This rollout has the same code as '}
          <RunLink id={run.same_as} />, so it got that verdict without running.
        </Notice>
      )}
    </Card>
  );
}

function Program({ result, verdict }: { result: KeptResult; verdict: string | null }) {
  const { completion, extracted_code: extracted = '', code, cut } = result;
  const marks = useMemo(() => codeMarks(completion ?? '', extracted), [completion, extracted]);
  const program = <KeptText label="Code" text={code} cut={cut?.code} empty="Empty" />;
  if (completion === undefined) return code === undefined ? null : <Card title="Program">{program}</Card>;
  return (
    <Card title="The model's reply"
      actions={marks.length > 0 && <span class="hint">The extracted code is marked.</span>}>
      {verdict === 'no_code' && (
        <Notice>
          No code was found in this reply. Code belongs in a Markdown fence, and a draft in the thinking does not count,
          so a reply that was cut off before its thinking ended has none.
        </Notice>
      )}
      <KeptText label="Reply" text={completion} cut={cut?.completion} marks={marks} empty="Empty" />
      {code && <details open={!marks.length}><summary>The program that ran</summary>{program}</details>}
    </Card>
  );
}

function Output({ result }: { result: KeptResult }) {
  const { stdin, stdout, stderr, cut, exit_code } = result;
  return (
    <Card title="Output" actions={exit_code !== undefined && <span class="hint">Exit code {exitCode(exit_code)}</span>}>
      <KeptText label="Stdin" text={stdin} cut={cut?.stdin} />
      <KeptText label="Stdout" text={stdout} cut={cut?.stdout} empty="Nothing" />
      <KeptText label="Stderr" text={stderr} cut={cut?.stderr} log />
    </Card>
  );
}

function Request({ run: { request, operation, omitted } }: { run: Run }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="card card-body" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>The request</summary>
      {isOpen && (
        <KeptText label={operation ? `As the body of ${operation}` : 'Body'} text={JSON.stringify(request, null, 2)} />
      )}
      {!!omitted?.length && <p class="hint">Too large to keep: {omitted.join(', ')}</p>}
    </details>
  );
}

function Kept({ run, result }: { run: Run; result: KeptResult }) {
  return (
    <>
      {result.message && <Notice tone={run.status === 'sandbox_error' ? 'ours' : 'warn'}>{result.message}</Notice>}
      <Program result={result} verdict={run.verdict} />
      {result.compile_output && (
        <Card title="Compiler">
          <KeptText label="Compile output" text={result.compile_output} cut={result.cut?.compile_output} />
        </Card>
      )}
      {result.stdout !== undefined && <Output result={result} />}
      {result.cases && run.verdict !== 'no_code' && <Cases run={run} cases={result.cases} />}
      <Request run={run} />
    </>
  );
}

function NotKept({ run }: { run: Run }) {
  if (isUnfinished(run)) return <div class="card"><Empty title="This run has not ended yet" /></div>;
  return (
    <div class="card">
      <Empty icon="runs" title="The code and output are not kept">
        <Prose text={WHY_NOT_KEPT[run.not_kept ?? ''] ?? ''} />
        {['not_asked', 'passed'].includes(run.not_kept ?? '') && <> <a href={href('settings')}>Open Settings</a></>}
      </Empty>
    </div>
  );
}

export function RunPage({ id }: { id: string }) {
  const route = `executions/${encodeURIComponent(id)}`;
  const load = useGet<Run>(`${route}?output=true`, isUnfinished);
  const [isDeleting, setDeleting] = useState(false);
  const replaying = useAction();
  const run = load.data;
  const open = run && playgroundOpener(run);

  const replay = () => replaying.run(async () => {
    const from = location.href;
    const made = await call<Run>('POST', `${route}/replay`);
    if (location.href === from) navigate(href('runs', made.id));
  });
  const remove = async (): Promise<void> => {
    await call('DELETE', `${route}/output`);
    setDeleting(false);
    load.reload();
  };
  const lead = (
    <>
      <span class="id">{id}</span>
      {run?.result && !run.operation && ` cannot be replayed: ${run.omitted?.length
        ? 'a part of its request was too large to keep.'
        : run.episode ? 'nothing ran for it.' : 'it depended on a session\'s state.'}`}
    </>
  );
  return (
    <Page title="Run" lead={lead} parent={{ href: href('runs'), title: 'Runs' }} actions={run?.result && (
      <>
        <button type="button" onClick={() => setDeleting(true)}>Delete output</button>
        {open && <button type="button" onClick={open}>Open in the playground</button>}
        {run.operation && (
          <button type="button" class="primary" title="Runs it again as a new record, which is charged"
            aria-disabled={replaying.busy} onClick={replay}>
            <Icon name="run" />{replaying.busy ? 'Replaying…' : 'Replay'}
          </button>
        )}
      </>
    )}>
      <Problem error={replaying.error} />
      <Loaded load={load}>
        {(found) => (
          <>
            <Facts run={found} />
            {found.result ? <Kept run={found} result={found.result} /> : <NotKept run={found} />}
          </>
        )}
      </Loaded>
      {isDeleting && (
        <FormDialog title="Delete this run's code and output?" verb="Delete" danger submit={remove}
          onClose={() => setDeleting(false)}>
          <p>Its record, with the verdict and the charge, stays. It can no longer be replayed.</p>
        </FormDialog>
      )}
    </Page>
  );
}
