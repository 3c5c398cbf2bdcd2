import { useRef } from 'preact/hooks';
import { ApiError, call, randomId } from '../api/client';
import { FormDialog } from '../ui/dialog';
import { useDraft } from '../ui/draft';
import { money } from '../ui/format';
import { InputField } from '../ui/layout';
import { NumberField } from '../ui/number-field';
import { readAmount, type Reading } from '../ui/typed';
import { type ManagedAccount, routeOf } from './types';

const MOST_MICROS = 1e13;

function read(text: string): Reading<number> {
  const { value, error } = readAmount(text, true);
  if (value === 0) return { error: 'Type an amount other than 0.' };
  if (Math.abs(Number(value)) > MOST_MICROS) return { error: `One credit is at most ${money(MOST_MICROS)}.` };
  return { value: value === undefined ? value : Number(value), error };
}

export function Credit({ account, onDone, onClose }: {
  account: ManagedAccount; onDone: () => void; onClose: () => void;
}) {
  const fresh = useRef(randomId());
  // The idempotency key lasts as long as the draft, so that after a lost reply even a reload credits once.
  const [form, setForm, forget] =
    useDraft(`operator.credit.${account.name}`, { amount: '', note: '', once: fresh.current });
  const micros = read(form.amount).value;
  const finish = (): void => {
    forget();
    onDone();
  };
  const submit = async (): Promise<void> => {
    const body = { amount_micros: micros, note: form.note || null };
    await call('POST', `${routeOf(account.name)}/credit`, { body, headers: { 'Idempotency-Key': form.once } })
      .catch((error: unknown) => {
        if (!(error instanceof ApiError) || error.code !== 'idempotency_conflict') throw error;
        fresh.current = randomId();
        finish();
        throw new Error('An earlier attempt did reach the server, and was credited. This one was not.');
      });
    finish();
    onClose();
  };
  const after = micros && ` It would become ${money(account.balance_micros + micros)}.`;
  return (
    <FormDialog title={`Credit ${account.name}`} submit={submit} onClose={onClose} danger={!!micros && micros < 0}
      verb={micros ? `${micros < 0 ? 'Take away' : 'Add'} ${money(Math.abs(micros))}` : 'Add'}>
      <NumberField label="Amount" required read={read} value={form.amount}
        onText={(amount) => setForm({ ...form, amount })}
        hint={`The balance is ${money(account.balance_micros)}.${after || ' A negative amount takes away.'}`} />
      <InputField label="Note" hint="Optional. The account sees it on its statement." maxLength={1000}
        value={form.note} onText={(note) => setForm({ ...form, note })} />
    </FormDialog>
  );
}
