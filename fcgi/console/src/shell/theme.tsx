import { useState } from 'preact/hooks';
import { withStorage } from '../api/key';
import { Icon } from '../ui/icon';

const ITEM = 'proctor.theme';
const THEMES = ['system', 'light', 'dark'] as const;
type Theme = typeof THEMES[number];

/** Sent on `window`, for what is drawn on a canvas. */
export const THEME_CHANGED = 'proctor-theme-changed';

const savedTheme = (): Theme =>
  THEMES.find((theme) => theme === withStorage(() => localStorage.getItem(ITEM))) ?? 'system';

function applyTheme(theme: Theme): void {
  document.documentElement.dataset.theme = theme;
  dispatchEvent(new Event(THEME_CHANGED));
}

export function startTheme(): void {
  applyTheme(savedTheme());
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => dispatchEvent(new Event(THEME_CHANGED)));
}

export function ThemePicker() {
  const [current, setCurrent] = useState(savedTheme);
  const choose = (theme: Theme): void => {
    withStorage(() => localStorage.setItem(ITEM, theme));
    applyTheme(theme);
    setCurrent(theme);
  };
  return (
    <div class="segments" role="group" aria-label="Theme">
      {THEMES.map((theme) => (
        <button type="button" aria-pressed={theme === current} aria-label={`Use the ${theme} theme`}
          title={`Use the ${theme} theme`} onClick={() => choose(theme)}><Icon name={theme} /></button>
      ))}
    </div>
  );
}
