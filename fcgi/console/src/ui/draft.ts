import { useMemo, useState } from 'preact/hooks';
import { withStorage } from '../api/key';

/** Text that survives a reload or a visit to another page, for as long as the tab is open. */
export function useDraft(name: string, initial: string): [string, (text: string) => void] {
  const item = `proctor.draft.${name}`;
  const draft = useMemo(() => ({ text: withStorage(() => sessionStorage.getItem(item)) ?? initial }), [item]);
  const [, redraw] = useState({});
  return [draft.text, (text) => {
    draft.text = text;
    withStorage(() => sessionStorage.setItem(item, text));
    redraw({});
  }];
}
