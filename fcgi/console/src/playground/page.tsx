import { useRef } from 'preact/hooks';
import { curl } from '../api/curl';
import { useGet } from '../api/hooks';
import { currentKey } from '../api/key';
import type { ExecuteBody, Language } from '../api/types';
import { useDraft } from '../ui/draft';
import { Editor, EditorKeys } from '../ui/editor';
import { CopyButton } from '../ui/export';
import { Notice, Problem } from '../ui/feedback';
import { Icon } from '../ui/icon';
import { Card, Field, onSubmit, Page, Prose } from '../ui/layout';
import { NumberField } from '../ui/number-field';
import { readDecimal, readWhole } from '../ui/typed';
import { example, EXAMPLE_STDIN, NOT_FOR_THE_PLAYGROUND } from './examples';
import { Output } from './output';
import { bringBack, DISPLACED, type Displaced } from './program';
import { useRun } from './run';

function LanguagePicker({ languages, value, onChange }: {
  languages?: Language[]; value: string; onChange: (id: string) => void;
}) {
  const group = (label: string, available: boolean) => (
    <optgroup label={label}>
      {languages?.filter((each) => each.available === available && !NOT_FOR_THE_PLAYGROUND.includes(each.id))
        .map(({ id }) => <option key={id} value={id}>{id}</option>)}
    </optgroup>
  );
  return (
    <select aria-label="Language" value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {languages ? [group('Available', true), group('Not available', false)] : <option value={value}>{value}</option>}
    </select>
  );
}

export function PlaygroundPage() {
  const languages = useGet<{ languages: Language[] }>('languages');
  const [language, setLanguage] = useDraft('language', 'python');
  const [code, setCode] = useDraft(`code.${language}`, example(language));
  const [stdin, setStdin] = useDraft('stdin', EXAMPLE_STDIN);
  const [seconds, setSeconds] = useDraft('seconds', '');
  const [megabytes, setMegabytes] = useDraft('megabytes', '');
  const [displaced, , dropDisplaced] = useDraft<Displaced | null>(DISPLACED, null);
  const { run, start, stop } = useRun();
  const form = useRef<HTMLFormElement>(null);

  const chosen = languages.data?.languages.find(({ id }) => id === language);
  const body: ExecuteBody = {
    language,
    code,
    stdin: stdin || undefined,
    timeout: readDecimal(seconds).value,
    memory_limit_MB: readWhole(megabytes).value,
    ordered: true,
  };
  const submit = () => form.current?.requestSubmit();
  const begin = (): void => {
    start(body);
    // On a narrow screen it is below the editor.
    form.current?.querySelector('.output')?.scrollIntoView({ block: 'nearest' });
  };
  // The very same request: through `execute` the program would buffer its output, and a crash would lose that.
  const command = () => curl('POST', 'execute/stream', { withKey: !!currentKey(), body, live: true });

  return (
    <Page title="Playground" lead="Run a program in a fresh sandbox." actions={(
      <>
        <CopyButton label="Copy as curl" text={command} />
        <button type="button" class="run primary" onClick={submit}><Icon name="run" />Run</button>
      </>
    )}>
      <Problem error={languages.error} retry={languages.reload} />
      {displaced && (
        <div class="notice plain">
          <p>The program that you opened took the place of your draft.</p>
          <button type="button" class="small" onClick={() => bringBack(displaced)}>Bring the draft back</button>
          <button type="button" class="small" onClick={dropDisplaced}>Discard it</button>
        </div>
      )}
      <form ref={form} class="playground" onSubmit={onSubmit(begin)}>
        <section class="card source" aria-label="Program">
          <header class="card-head">
            <div class="row">
              <LanguagePicker languages={languages.data?.languages} value={language} onChange={setLanguage} />
              <span class="hint">{chosen?.version}</span>
            </div>
            <button type="button" class="small" disabled={code === example(language)}
              onClick={() => setCode(example(language))} title="Go back to the example">Reset</button>
          </header>
          {chosen?.message && <Notice><Prose text={chosen.message} /></Notice>}
          <Editor label="Code" language={language} value={code} onChange={setCode} onRun={submit} />
          <footer class="card-foot keys"><EditorKeys verb="runs" /></footer>
        </section>
        <Output run={run} onStop={stop} />
        <Card title="Input and limits">
          <Field label="Standard input">
            {(tie) => (
              <textarea {...tie} rows={2} spellcheck={false} value={stdin}
                onInput={(event) => setStdin(event.currentTarget.value)} />
            )}
          </Field>
          <div class="pair">
            <NumberField label="Time limit (s)" read={readDecimal} placeholder="Default"
              value={seconds} onText={setSeconds} />
            <NumberField label="Memory limit (MiB)" read={readWhole} placeholder="Default"
              value={megabytes} onText={setMegabytes} />
          </div>
          {/* Without a submit button, Enter in a field would do nothing. */}
          <button hidden />
        </Card>
      </form>
    </Page>
  );
}
