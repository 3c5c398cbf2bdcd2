// The form that builds an environment, for the first time or again.
import { useEffect, useRef } from 'preact/hooks';
import { call, get, nullIfMissing } from '../api/client';
import { useAction, useLoad } from '../api/hooks';
import { href, navigate } from '../shell/router';
import { useDraft, writeDraft } from '../ui/draft';
import { Editor } from '../ui/editor';
import { Loaded, Loading, Notice, Problem } from '../ui/feedback';
import { FileDrop, FileList } from '../ui/file-drop';
import { size } from '../ui/format';
import { Card, Field, InputField, NAME_RULE, onSubmit, Page } from '../ui/layout';
import { NumberField } from '../ui/number-field';
import { decimalText, readDecimal, readWhole } from '../ui/typed';
import { type Environment, environmentRoute, type Recipe, useBuild } from './api';

/** More than this would not fit in the tab's memory as JSON. The server's own limit is usually lower. */
const MOST_FILE_BYTES = 256 << 20;

const INSTALLERS = { python: 'Python, with pip', nodejs: 'JavaScript, with npm' };

/** `base64` is null for a file that the server has not kept. */
interface Attached {
  name: string;
  base64: string | null;
}

const listed = ({ name, base64 }: Attached) =>
  ({ name, bytes: base64 === null ? undefined : 0.75 * base64.length - (base64.slice(-2).split('=').length - 1) });

const attach = (file: File) => new Promise<Attached>((resolve, reject) => {
  if (file.size > MOST_FILE_BYTES) throw new Error(`${file.name} is larger than ${size(MOST_FILE_BYTES)}.`);
  const reader = new FileReader();
  reader.onload = () => resolve({ name: file.name, base64: (reader.result as string).replace(/^[^,]*,?/, '') });
  reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
  reader.readAsDataURL(file);
});

/** One to a line, so that a requirements.txt can be pasted with its comments. */
const packagesIn = (text: string): string[] =>
  text.split('\n').map((line) => line.replace(/(^|\s)#.*/, '').trim()).filter(Boolean);

const fieldsOf = (recipe?: Recipe) => ({
  name: '',
  language: recipe?.language ?? 'python',
  packages: recipe?.packages?.join('\n') ?? '',
  setup: recipe?.setup?.replaceAll('\r\n', '\n') ?? '',
  timeout: recipe?.timeout === undefined ? '' : decimalText(Number(recipe.timeout)),
  memory: Number(recipe?.memory_limit_MB) > 0 ? String(recipe?.memory_limit_MB) : '',
});

const filesOf = (recipe?: Recipe): Attached[] => [
  ...Object.entries(recipe?.files ?? {}).map(([name, base64]) => ({ name, base64 })),
  ...recipe?.omitted_files.map((name) => ({ name, base64: null })) ?? [],
];

function BuildForm({ fixedName, recipe }: { fixedName?: string; recipe?: Recipe }) {
  const [fields, setFields, forgetFields] = useDraft(`environment.${fixedName ?? ''}`, fieldsOf(recipe));
  // Apart, so that they are not stored again at each letter that is typed.
  const [files, setFiles, forgetFiles] = useDraft(`environment-files.${fixedName ?? ''}`, filesOf(recipe));
  const set = (changes: Partial<typeof fields>) => setFields({ ...fields, ...changes });
  const name = fixedName ?? fields.name.trim();
  const job = useBuild(name);
  const reading = useAction();
  const isOpen = useRef(true);
  useEffect(() => () => void (isOpen.current = false), []);
  useEffect(() => job.forget, [name]);

  const add = (chosen: File[]) => reading.run(async () => {
    const more = await Promise.all(chosen.map(attach));
    setFiles([...files.filter((file) => more.every((each) => each.name !== file.name)), ...more]);
  });
  const build = () => job.start(async (signal, report) => {
    const missing = files.find(({ base64 }) => base64 === null);
    if (missing) throw new Error(`Choose ${missing.name} again, or remove it.`);
    const route = environmentRoute(name);
    const namesake = fixedName === undefined && await get<Environment>(route, signal).catch(nullIfMissing);
    if (namesake) {
      throw new Error(`${namesake.shared ? 'The operator has' : 'You have'} an environment named \`${name}\` already.`);
    }
    const memory = readWhole(fields.memory).value;
    const body = {
      language: fields.language,
      packages: packagesIn(fields.packages),
      files: Object.fromEntries(files.map((file) => [file.name, file.base64])),
      setup: fields.setup,
      timeout: readDecimal(fields.timeout).value,
      memory_limit_MB: memory,
    };
    const built = await call<Environment>('PUT', route, { body, signal });
    report(built);
    if (isOpen.current) navigate(href('environments', name));
    forgetFields();
    // The server keeps only small files, and a failed build is about to be tried again.
    writeDraft(`environment-files.${name}`, built.status === 'failed' ? files : undefined);
    if (fixedName === undefined) forgetFiles();
  });
  if (job.running) {
    return (
      <Card title={`Building ${name}`} actions={<button type="button" onClick={job.cancel}>Cancel build</button>}>
        <Loading>The build goes on while this tab is open, and its log comes at the end.</Loading>
      </Card>
    );
  }
  return (
    <form class="card" onSubmit={onSubmit(build)}>
      <div class="card-body">
        {fixedName === undefined && (
          <InputField label="Name" hint="Letters, digits and _.-" {...NAME_RULE} maxLength={255} value={fields.name}
            onText={(text) => set({ name: text })} />
        )}
        <FileDrop label="Files" onFiles={add}>They are put in /work. Packages can be installed from them.</FileDrop>
        <Problem error={reading.error} />
        <FileList files={files.map(listed)}
          onRemove={(gone) => setFiles(files.filter((file) => file.name !== gone))} />
        <div class="halves">
          <Field label="Packages"
            hint="One to a line. There is no network: they come from the server's package store, or from the files.">
            {(tie) => (
              <textarea {...tie} rows={5} spellcheck={false} value={fields.packages}
                onInput={(event) => set({ packages: event.currentTarget.value })} />
            )}
          </Field>
          <div class="stack">
            <Field label="Language">
              {(tie) => (
                <select {...tie} value={fields.language}
                  onChange={(event) => set({ language: event.currentTarget.value })}>
                  {Object.entries({ [recipe?.language ?? 'python']: recipe?.language, ...INSTALLERS })
                    .map(([id, title]) => <option value={id}>{title}</option>)}
                </select>
              )}
            </Field>
            <div class="pair">
              <NumberField label="Time limit (s)" placeholder="the plan's ceiling" value={fields.timeout}
                read={readDecimal} onText={(timeout) => set({ timeout })} />
              <NumberField label="Memory limit (MiB)" placeholder="the default" value={fields.memory} read={readWhole}
                onText={(memory) => set({ memory })} />
            </div>
          </div>
        </div>
        <Field label="Setup script" hint="Bash runs it last, in /work. Its first failing command fails the build.">
          {() => (
            <div class="card code">
              <Editor label="Setup script" language="bash" value={fields.setup} onChange={(setup) => set({ setup })} />
            </div>
          )}
        </Field>
        <Problem error={job.error} />
        {job.cancelled && <Notice tone="plain">The build was cancelled.</Notice>}
      </div>
      <footer class="card-foot">
        <span class="hint">A build is charged as one execution, and its files count against the quota.</span>
        <button class="primary" disabled={reading.busy}>Build</button>
      </footer>
    </form>
  );
}

export function BuildPage({ name }: { name?: string }) {
  const load = useLoad('', async (signal) =>
    (name === undefined ? null : get<Environment>(environmentRoute(name), signal)));
  const draw = (old: Environment | null) => (old?.shared ? <Notice>It is the operator's, and read-only.</Notice> : (
    <>
      {old && !old.recipe && (
        <Notice>The recipe of the present version is not known. The new one has only what you give here.</Notice>
      )}
      <BuildForm fixedName={name} recipe={old?.recipe} />
    </>
  ));
  return name === undefined ? (
    <Page title="New environment" parent={{ href: href('environments'), title: 'Environments' }}>{draw(null)}</Page>
  ) : (
    <Page title={`Rebuild ${name}`} parent={{ href: href('environments', name), title: name }}
      lead="It starts from nothing. The present version serves until the new one is ready, and stays if that fails.">
      <Loaded load={load}>{draw}</Loaded>
    </Page>
  );
}
