// The fields of a plan, for a new account or an existing one.
import { CEILINGS } from '../settings/ceilings';
import { useDraft } from '../ui/draft';
import { Field } from '../ui/layout';
import { NumberField } from '../ui/number-field';
import { amountText, readAmount, type Reading, readWhole } from '../ui/typed';
import type { ManagedAccount } from './types';

type Texts = Record<string, string>;

const CHOICES: [string, string, Texts][] = [
  ['prepaid', 'Billing', { false: 'Postpaid', true: 'Prepaid, from credit' }],
  ['isolation', 'Isolation', { namespaces: 'Namespaces', gvisor: 'gVisor' }],
];

const isMoney = (name: string): boolean => name.endsWith('_micros');

/** The API takes 0 for no ceiling, which is the opposite of what someone who types it may mean. */
function read(name: string, text: string): Reading<number | bigint> {
  const reading = (isMoney(name) ? readAmount : readWhole)(text);
  if (reading.value !== 0) return reading;
  return { error: 'Leave it empty for no ceiling. To allow nothing, disable the account.' };
}

function textsOf(account?: ManagedAccount): Texts {
  const ceilings = CEILINGS.map(({ name }): [string, string] => {
    const value = account?.[name];
    return [name, value ? (isMoney(name) ? amountText : String)(value) : ''];
  });
  return {
    ...Object.fromEntries(ceilings),
    prepaid: String(account?.prepaid ?? false),
    isolation: account?.isolation ?? 'namespaces',
  };
}

function valueOf(name: string, text: string): unknown {
  if (name === 'isolation') return text;
  return name === 'prepaid' ? text === 'true' : read(name, text).value ?? null;
}

export interface PlanForm {
  texts: Texts;
  set: (name: string, text: string) => void;
  /** Only what was edited, so that another admin's change to the rest holds. */
  changes: Record<string, unknown>;
  forget: () => void;
}

export function usePlanForm(draft: string, account?: ManagedAccount): PlanForm {
  const saved = textsOf(account);
  const [edits, setEdits, forget] = useDraft<Texts>(draft, {});
  const edited = Object.entries(edits).filter(([name, text]) => text !== saved[name]);
  return {
    texts: { ...saved, ...edits },
    set: (name, text) => setEdits({ ...Object.fromEntries(edited), [name]: text }),
    changes: Object.fromEntries(edited.map(([name, text]) => [name, valueOf(name, text)])),
    forget,
  };
}

export function PlanFields({ form: { texts, set } }: { form: PlanForm }) {
  return (
    <div class="form-grid">
      {CEILINGS.map(({ name, label, unit, inherits }) => (
        <NumberField key={name} label={unit ? `${label} (${unit})` : label} read={(text) => read(name, text)}
          placeholder={inherits ? 'Service default' : 'No ceiling'} value={texts[name] ?? ''}
          onText={(text) => set(name, text)} />
      ))}
      {CHOICES.map(([name, label, options]) => (
        <Field key={name} label={label}>
          {(tie) => (
            <select {...tie} value={texts[name]} onChange={(event) => set(name, event.currentTarget.value)}>
              {Object.entries(options).map(([value, title]) => <option value={value}>{title}</option>)}
            </select>
          )}
        </Field>
      ))}
    </div>
  );
}
