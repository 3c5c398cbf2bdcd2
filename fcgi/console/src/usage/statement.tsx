import { useGet } from '../api/hooks';
import type { Billing, Credit } from '../api/types';
import { Loaded } from '../ui/feedback';
import { date, money } from '../ui/format';
import { Card, Fact } from '../ui/layout';
import { type Column, Table } from '../ui/table';
import { type Period, periodText, queryOf } from './period';
import { ReportTable } from './report';

const CREDITS: Column<Credit>[] = [
  { title: 'Credited', cell: (credit) => date(credit.created_at) },
  { title: 'Note', kind: 'text', cell: (credit) => credit.note },
  { title: 'Amount', kind: 'number', cell: (credit) => money(credit.amount_micros) },
];

function prices(billing: Billing): string {
  const { execution_micros, cpu_second_micros, gib_second_micros, idle_gib_second_micros } = billing.prices;
  const idle = idle_gib_second_micros ? ` Idle sessions cost ${money(idle_gib_second_micros)} a GiB-second.` : '';
  if (execution_micros === null) {
    return idle ? `Executions have no price.${idle}` : 'The operator has set no prices, so charges are unavailable.';
  }
  return `Amounts are in the operator's currency. Prices: ${money(execution_micros)} an execution,
    ${money(cpu_second_micros)} a CPU second and ${money(gib_second_micros)} a GiB-second.${idle}`;
}

/** A report cannot tell whether running nothing was free or unpriced, but the prices can. */
const charged = ({ prices: { execution_micros }, statement: { totals } }: Billing): number | null =>
  totals.charge_micros ?? (totals.executions === 0 && execution_micros !== null ? 0 : null);

export function Statement({ base, period }: { base: string; period: Period }) {
  const draw = (billing: Billing) => (
    <>
      <dl class="facts card-body">
        <Fact label="Charged in this period">{money(charged(billing))}</Fact>
        <Fact label="Balance now">{money(billing.balance_micros)}</Fact>
        <Fact label="Reserved by unfinished work">{money(billing.reserved_micros)}</Fact>
        <Fact label="Monthly spending limit">
          {billing.monthly_spend_limit_micros === null ? 'No limit' : money(billing.monthly_spend_limit_micros)}
        </Fact>
      </dl>
      {billing.statement.rows.length > 0 && <ReportTable group="language" report={billing.statement} />}
      {billing.statement.credits.length > 0 && (
        <Table label="Credits" columns={CREDITS} rows={billing.statement.credits} />
      )}
      <footer class="card-foot hint">{prices(billing)}</footer>
    </>
  );
  return (
    <Card title="Statement" flush actions={<span class="hint">{periodText(period)}</span>}>
      <Loaded load={useGet<Billing>(`${base}billing?${queryOf(period)}`)}>{draw}</Loaded>
    </Card>
  );
}
