import type { ComponentProps } from 'preact';
import { useGet } from '../api/hooks';
import type { Language } from '../api/types';

/** Those that are installed, and the one that is chosen. `none` names the choice of no language. */
export function LanguageSelect({ value, none, onText, ...select }: ComponentProps<'select'> & {
  value: string; none?: string; onText: (id: string) => void;
}) {
  const languages = useGet<{ languages: Language[] }>('languages').data?.languages ?? [];
  const ids = new Set([...languages.filter(({ available }) => available).map(({ id }) => id), value]);
  return (
    <select {...select} value={value} onChange={(event) => onText(event.currentTarget.value)}>
      {none && <option value="">{none}</option>}
      {[...ids].filter(Boolean).map((id) => <option key={id} value={id}>{id}</option>)}
    </select>
  );
}
