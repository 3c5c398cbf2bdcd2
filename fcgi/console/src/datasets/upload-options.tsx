import { useLoad } from '../api/hooks';
import { Icon } from '../ui/icon';
import { Field, InputField } from '../ui/layout';
import { layoutOf, NATIVE } from './api';
import { columnsOf, type ImportOptions } from './importing';

export const NO_OPTIONS: ImportOptions = {
  skip_bad: false, type: '', ignore_columns: '', environment: '', command: '', renames: [],
};

const CLASSES = [NATIVE, ...`AiderBenchmark AutoEval CommonOJ CruxEval EvoEval HumanEval LiveCodeBench MBPP MBXP MHPP
  MiniF2FLean4 MultiPLE NaturalCodeBench PalMath RepobenchC RepobenchP Verilog`.split(/\s+/)
  .map((name) => `${name}Dataset`)];

const TARGETS = ['id', 'prompt', 'cases', 'solution', 'solutions', 'function', 'language', 'timeout', 'labels'];

function Renames({ file, renames, onChange }: {
  file?: File; renames: [string, string][]; onChange: (renames: [string, string][]) => void;
}) {
  const columns = useLoad(`${file?.name} ${file?.lastModified}`, async () => file && columnsOf(file)).data ?? [];
  const set = (index: number, pair: [string, string]) =>
    onChange(renames.map((old, at) => (at === index ? pair : old)));
  return (
    <div class="field" role="group" aria-label="Columns under other names">
      <strong>Columns under other names</strong>
      <p class="hint">
        Problems of your own need <code>id</code>, <code>prompt</code> and <code>cases</code>. Read{' '}
        <code>#</code> as <code>id</code> to number the rows.
        {columns.length > 0 && ` The first row has: ${columns.join(', ')}.`}
      </p>
      {renames.map(([from, to], index) => (
        <div class="row">
          Read
          <input aria-label={`Column ${index + 1}`} list="columns" value={from}
            onInput={(event) => set(index, [event.currentTarget.value, to])} />
          as
          <input aria-label={`New name ${index + 1}`} list="targets" value={to}
            onInput={(event) => set(index, [from, event.currentTarget.value])} />
          <button type="button" class="quiet" aria-label={`Remove renaming ${index + 1}`}
            onClick={() => onChange(renames.filter((_, at) => at !== index))}><Icon name="remove" /></button>
        </div>
      ))}
      <div class="row">
        <button type="button" class="small" onClick={() => onChange([...renames, ['', '']])}>Rename a column</button>
      </div>
      <datalist id="columns">{['#', ...columns].map((name) => <option value={name} />)}</datalist>
      <datalist id="targets">{TARGETS.map((name) => <option value={name} />)}</datalist>
    </div>
  );
}

/** The server's messages name these by the command's flags, so the hints do too. */
export function UploadOptions({ file, options, onChange }: {
  file?: File; options: ImportOptions; onChange: (options: ImportOptions) => void;
}) {
  const set = (changes: Partial<ImportOptions>) => onChange({ ...options, ...changes });
  return (
    <>
      <label class="choice">
        <input type="checkbox" checked={options.skip_bad} onChange={() => set({ skip_bad: !options.skip_bad })} />
        Leave out bad rows, and list them
      </label>
      <div class="halves">
        <Field label="Layout" hint={<>Needed only if the columns do not tell (<code>--type</code>).</>}>
          {(tie) => (
            <select {...tie} value={options.type} onChange={(event) => set({ type: event.currentTarget.value })}>
              <option value="">Tell by the columns</option>
              {CLASSES.map((type) => <option value={type}>{layoutOf(type)}</option>)}
            </select>
          )}
        </Field>
        <InputField label="Columns of tests to do without" value={options.ignore_columns}
          hint={<>Separated by commas (<code>--ignore-columns</code>).</>}
          onText={(text) => set({ ignore_columns: text })} />
        <InputField label="Environment, for SWE-bench" placeholder="{instance_id}" value={options.environment}
          hint={<>With columns in braces (<code>--environment</code>).</>}
          onText={(environment) => set({ environment })} />
        <InputField label="Test command, for SWE-bench" placeholder="pytest {test_files}" value={options.command}
          hint={<>What runs the tests (<code>--command</code>).</>} onText={(command) => set({ command })} />
      </div>
      <Renames file={file} renames={options.renames} onChange={(renames) => set({ renames })} />
    </>
  );
}
