// A period's totals and charts.
import type { ComponentChildren } from 'preact';
import type { Report, Totals } from '../api/types';
import { BarChart } from '../ui/chart';
import { count, duration, money, percent, plural, words } from '../ui/format';
import { Card, Empty, Fact } from '../ui/layout';
import { CHARGE, type Column, Table } from '../ui/table';
import { CANCELLED, type Outcome, OUTCOMES, PROGRAM_OUTCOMES, SANDBOX_ERRORS } from './outcomes';
import { daysOf } from './period';

const shortDay = (day: string): string =>
  new Date(day).toLocaleDateString('en-US', { month: 'short', day: 'numeric', timeZone: 'UTC' });

export function ReportTable<Group extends string>({ group, report, named }: {
  group: Group; report: Report<Group>; named?: (name: string) => ComponentChildren;
}) {
  type Row = Totals & Partial<Record<Group, string>>;
  const figure = (title: string, cell: (row: Totals) => string): Column<Row> => ({ title, kind: 'number', cell });
  const columns: Column<Row>[] = [
    {
      title: group === 'day' ? 'Day (UTC)' : words(group),
      kind: named && 'text',
      cell: (row) => (row === report.totals ? 'Total' : (named ?? String)(row[group] || 'none')),
    },
    figure('Executions', (row) => count(row.executions)),
    ...OUTCOMES.map(({ label, of }) => figure(label, (row) => count(of(row)))),
    figure('CPU', (row) => duration(row.cpu_time_ms)),
    CHARGE,
  ];
  return <Table<Row> label={`Usage by ${group}`} columns={columns} rows={report.rows} total={report.totals as Row} />;
}

/** A bar without totals is a gap. */
function OutcomeChart({ bars, ...chart }: {
  label: string; bars: { name: string; totals?: Totals }[]; horizontal?: boolean;
}) {
  const stacks = OUTCOMES.map(({ label, colour, of }) =>
    ({ label, colour, values: bars.map(({ totals }) => (totals ? of(totals) : 0)) }));
  return <BarChart {...chart} names={bars.map((bar) => bar.name)} stacks={stacks} />;
}

function Tiles({ totals }: { totals: Totals }) {
  const without = (missing: number, sum: number | null, what: string) =>
    missing > 0 && sum !== null && `Without ${plural(missing, `${what} execution`)}`;
  return (
    <dl class="tiles">
      <Fact label="Executions">{count(totals.executions)}</Fact>
      <Fact label="CPU time" note={without(totals.unmeasured, totals.cpu_time_ms, 'unmeasured')}>
        {duration(totals.cpu_time_ms)}
      </Fact>
      <Fact label="Charges" note={without(totals.unpriced, totals.charge_micros, 'unpriced')}>
        {money(totals.charge_micros)}
      </Fact>
      <Fact label="Sandbox errors" note="The service's fault; not charged">{count(totals.sandbox_errors)}</Fact>
    </dl>
  );
}

function Shares({ title, outcomes, totals }: { title: string; outcomes: Outcome[]; totals: Totals }) {
  return (
    <div class="shares" role="group" aria-label={title}>
      <h3>{title}</h3>
      {outcomes.map(({ label, colour, of }) => (
        <div>
          <span>{label}</span>
          <progress aria-hidden="true" max={totals.executions} value={of(totals)}
            style={{ color: `var(--${colour})` }} />
          <strong>{count(of(totals))}</strong>
          <span class="hint">{percent(of(totals) / totals.executions)}</span>
        </div>
      ))}
    </div>
  );
}

export function Reports({ byDay, byLanguage }: { byDay: Report<'day'>; byLanguage: Report<'language'> }) {
  const { totals, rows } = byDay;
  const days = (daysOf(byDay) ?? rows.map((row) => row.day))
    .map((day) => ({ name: shortDay(day), totals: rows.find((row) => row.day === day) }));
  const languages = [...byLanguage.rows].sort((a, b) => b.executions - a.executions)
    .map((row) => ({ name: row.language || 'none', totals: row }));
  if (!totals.executions) {
    return (
      <div class="card">
        <Empty icon="usage" title="Nothing ran in this period">Choose another period, or try the playground.</Empty>
      </div>
    );
  }
  return (
    <>
      <Tiles totals={totals} />
      <Card title="By day" flush actions={<span class="hint">Days are UTC</span>}>
        <div class="card-body"><OutcomeChart label="Executions by day and outcome" bars={days} /></div>
        <details class="figures"><summary>Show the figures</summary><ReportTable group="day" report={byDay} /></details>
      </Card>
      <div class="halves">
        <Card title="By language" flush>
          <div class="card-body"><OutcomeChart label="Executions by language" bars={languages} horizontal /></div>
          <details class="figures">
            <summary>Show the figures</summary>
            <ReportTable group="language" report={byLanguage} />
          </details>
        </Card>
        <Card title="By outcome">
          <Shares title="What programs did" outcomes={PROGRAM_OUTCOMES} totals={totals} />
          <Shares title="What the caller stopped" outcomes={[CANCELLED]} totals={totals} />
          <Shares title="Where the service failed" outcomes={[SANDBOX_ERRORS]} totals={totals} />
        </Card>
      </div>
    </>
  );
}
