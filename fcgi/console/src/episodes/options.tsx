// How a dataset's completions are judged: the fields, and the request that they make.
import { LanguageSelect } from '../datasets/language';
import { Field } from '../ui/layout';
import { NumberField } from '../ui/number-field';
import { readDecimal } from '../ui/typed';
import type { Completions } from './completions';

export interface Options {
  language?: string;
  mode?: string;
  seconds?: string;
}

const NEEDS_LANGUAGE = 'CommonOJDataset';

const languageOf = (type: string | undefined, options: Options) =>
  options.language || (type === NEEDS_LANGUAGE ? 'python' : undefined);

export function OptionFields({ type, options, onChange }: {
  type?: string; options: Options; onChange: (options: Options) => void;
}) {
  return (
    <>
      {type === 'CruxEvalDataset' && (
        <Field label="Mode">
          {(tie) => (
            <select {...tie} value={options.mode ?? 'output'}
              onChange={(event) => onChange({ ...options, mode: event.currentTarget.value })}>
              <option value="output">Predict the output</option>
              <option value="input">Predict the input</option>
            </select>
          )}
        </Field>
      )}
      <Field label="Language">
        {(tie) => (
          <LanguageSelect {...tie} value={languageOf(type, options) ?? ''}
            none={type === NEEDS_LANGUAGE ? undefined : 'The dataset\'s own'}
            onText={(language) => onChange({ ...options, language })} />
        )}
      </Field>
      <NumberField label="Time limit (s)" placeholder="The dataset's own" read={readDecimal}
        value={options.seconds ?? ''} onText={(seconds) => onChange({ ...options, seconds })} />
    </>
  );
}

/** As `proctor eval` sends them. */
export function bodyOf(dataset: string, type: string | undefined, options: Options, { items, whole }: Completions) {
  const mode = type === 'CruxEvalDataset' ? options.mode || 'output' : undefined;
  const config = {
    language: languageOf(type, options),
    run_timeout: readDecimal(options.seconds ?? '').value,
    extra: { as_written: true, is_freeform: whole, mode },
  };
  return { dataset, config, completions: items };
}
