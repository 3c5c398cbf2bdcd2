// The controls of a problem, a case or a solution.
import { useState } from 'preact/hooks';
import { useAction } from '../../api/hooks';
import { Editor } from '../../ui/editor';
import { download } from '../../ui/export';
import { Problem } from '../../ui/feedback';
import { size } from '../../ui/format';
import { Field, InputField } from '../../ui/layout';
import { NumberField } from '../../ui/number-field';
import { Excerpt } from '../../ui/table';
import { type Control, type Edits, FLAG, restText, type Subject, textOf } from './changes';

const MOST_EDITED_BYTES = 1 << 20;
const MOST_LINES = 14;

interface Props {
  control: Control;
  text: string;
  language: string;
  /** Without it, the control is read-only. */
  onText?: (text: string) => void;
}

/** A browser's fields turn every line ending into LF, so any other is put back, or else is edited as an escape. */
const ENDINGS = {
  lf: { note: '', show: (text: string) => text, take: (text: string) => text },
  crlf: {
    note: 'Its lines end in CRLF, and will stay so.',
    show: (text: string) => text.replaceAll('\r\n', '\n'),
    take: (text: string) => text.replaceAll('\n', '\r\n'),
  },
  mixed: {
    note: 'Its line endings differ, so each carriage return is shown as ←.',
    show: (text: string) => text.replaceAll('←', '←\u200b').replaceAll('\r', '←'),
    take: (text: string) => text.replace(/←(\u200b?)/g, (_, literal) => (literal ? '←' : '\r')),
  },
};

function endingsOf(text: string) {
  if (!text.includes('\r')) return ENDINGS.lf;
  return /[\r\n]/.test(text.replaceAll('\r\n', '')) ? ENDINGS.mixed : ENDINGS.crlf;
}

function LongText({ control: { label, hint, lines = 0, code }, text, language, onText }: Props) {
  const [endings] = useState(() => endingsOf(text));
  if (!onText) return text ? <Excerpt label={label} text={text} /> : <p class="hint">{label} is empty.</p>;
  const shown = endings.show(text);
  const rows = Math.max(lines, shown.split('\n', MOST_LINES).length, Math.min(MOST_LINES, shown.length / 100));
  return (
    <Field label={label} hint={[hint, endings.note].join(' ').trim()}>
      {(tie) => (code ? (
        <div class="card code">
          <Editor label={label} language={language} value={shown} onChange={(typed) => onText(endings.take(typed))} />
        </div>
      ) : (
        <textarea {...tie} rows={Math.ceil(rows)} spellcheck={false} value={shown}
          onInput={(event) => onText(endings.take(event.currentTarget.value))} />
      ))}
    </Field>
  );
}

function ShortText({ control: { label, hint, form, choices }, text, onText }: Props) {
  const common = { label, hint, value: text, disabled: !onText, onText: (typed: string) => onText?.(typed) };
  if (form === FLAG) {
    return (
      <label class="choice">
        <input type="checkbox" checked={!!text} disabled={!onText} onChange={() => onText?.(text ? '' : 'true')} />
        {label}
      </label>
    );
  }
  if (!choices) return form.read ? <NumberField {...common} read={form.read} /> : <InputField {...common} />;
  return (
    <Field label={label} hint={hint}>
      {(tie) => (
        <select {...tie} value={text} disabled={!onText} onChange={(event) => onText?.(event.currentTarget.value)}>
          {Object.entries({ [text]: text, ...choices }).sort(([one], [other]) => one.localeCompare(other))
            .map(([value, name]) => <option key={value} value={value}>{name}</option>)}
        </select>
      )}
    </Field>
  );
}

export interface StoredText {
  file: string;
  read: () => Promise<Blob>;
}

/** A text that came without the problem. It stays on the server unless it is asked for. */
function LeftOut({ label, bytes, stored, onText }: {
  label: string; bytes: number; stored?: StoredText; onText?: (text: string) => void;
}) {
  const action = useAction();
  const [shown, setShown] = useState<string>();
  const open = async ({ read }: StoredText): Promise<void> => {
    const data = await (await read()).arrayBuffer();
    try {
      (onText ?? setShown)(new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(data));
    } catch {
      throw new Error('This is binary data, and not UTF-8 text. It can be downloaded.');
    }
  };
  const button = (verb: string, work: () => Promise<unknown>) => (
    <button type="button" class="small" aria-label={`${verb} ${label}`} aria-disabled={action.busy}
      onClick={() => action.run(work)}>{verb}</button>
  );
  if (shown !== undefined) return <Excerpt label={label} text={shown} />;
  return (
    <div class="field">
      <strong>{label}</strong>
      <div class="row">
        <span class="hint">{size(bytes)}{onText && ', kept as it is'}</span>
        {stored && bytes <= MOST_EDITED_BYTES && button(onText ? 'Edit' : 'Show', () => open(stored))}
        {stored && button('Download', async () => download(stored.file, await stored.read()))}
        {onText && button('Replace', () => Promise.resolve(onText('')))}
      </div>
      <Problem error={action.error} />
    </div>
  );
}

const isLong = ({ lines, code }: Control): boolean => !!(lines ?? code);

export interface Editing<T extends Edits> {
  subject: Subject;
  edits: T;
  /** Without it, all is read-only. */
  onEdits?: (edits: T) => void;
}

export function Controls<T extends Edits>({ subject, edits, onEdits, language = 'python', storedText }: Editing<T> & {
  language?: string; storedText?: (name: string) => StoredText;
}) {
  const draw = (control: Control) => {
    const { name, label } = control;
    const text = textOf(subject, edits, control);
    const onText = onEdits && ((typed: string) => onEdits({ ...edits, fields: { ...edits.fields, [name]: typed } }));
    const Drawn = isLong(control) ? LongText : ShortText;
    const bytes = subject.omitted[name] ?? 0;
    return text === undefined
      ? <LeftOut key={name} label={label} bytes={bytes} stored={storedText?.(name)} onText={onText} />
      : <Drawn key={name} control={control} text={text} language={language} onText={onText} />;
  };
  const short = subject.controls.filter((control) => !isLong(control) && (onEdits ?? textOf(subject, edits, control)));
  return (
    <>
      <div class="texts">{subject.controls.filter(isLong).map(draw)}</div>
      {short.length > 0 && <div class="settings">{short.map(draw)}</div>}
    </>
  );
}

/** The members that have no control, as JSON. */
export function Rest<T extends Edits>({ subject, edits, onEdits, label }: Editing<T> & { label: string }) {
  const text = restText(subject, edits);
  const apart = Object.entries(subject.omitted)
    .filter(([name]) => subject.controls.every((each) => each.name !== name));
  return (
    <>
      {onEdits ? (
        <div class="card code">
          <Editor label={label} language="json" value={text} onChange={(rest) => onEdits({ ...edits, rest })} />
        </div>
      ) : <Excerpt label={label} text={text} />}
      {apart.map(([name, bytes]) => (
        <p class="hint"><code>{name}</code> has {size(bytes)}. It is not shown, and stays as it is.</p>
      ))}
    </>
  );
}
