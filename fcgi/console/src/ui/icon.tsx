const PATHS = {
  playground: 'M4 5h16v14H4zM8 10l2.5 2L8 14M13 15h3',
  datasets: 'M5 6c0-3.3 14-3.3 14 0s-14 3.3-14 0v12c0 3.3 14 3.3 14 0V6M5 12c0 3.3 14 3.3 14 0',
  environments: 'M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5l8-4.5M12 12v9',
  episodes: 'M4 6l1.5 1.5L8 5M4 12l1.5 1.5L8 11M5 18h2M12 6h8M12 12h8M12 18h8',
  runs: 'M3 13h4l3-8l4 14l3-6h4',
  usage: 'M4 4v16h16M9 16v-4M13.5 16V7M18 16v-6',
  settings: 'M4 7h9M17 7h3M4 17h3M11 17h9M13 7a2 2 0 1 0 4 0a2 2 0 1 0-4 0M7 17a2 2 0 1 0 4 0a2 2 0 1 0-4 0',
  operator: 'M12 3l7 3v5.5c0 4.5-3 7.5-7 9.5c-4-2-7-5-7-9.5V6zM9 12l2 2l4-4',
  reference: 'M12 6c-2-1.5-5-1.5-8-1v13c3-.5 6-.5 8 1c2-1.5 5-1.5 8-1V5c-3-.5-6-.5-8 1v13',
  run: 'M8 5v14l11-7z',
  stop: 'M7 7h10v10H7z',
  copy: 'M9 9h11v11H9zM5 15H4V4h11v1',
  check: 'M5 12.5l4.5 4.5L19 7',
  download: 'M12 4v11M7.5 11l4.5 4.5l4.5-4.5M5 20h14',
  upload: 'M12 15V4M7.5 8.5L12 4l4.5 4.5M5 20h14',
  remove: 'M7 7l10 10M17 7L7 17',
  add: 'M12 5v14M5 12h14',
  chevron: 'M9 6l6 6l-6 6',
  system: 'M4 5h16v11H4zM9 20h6M12 16v4',
  light: 'M8 12a4 4 0 1 0 8 0a4 4 0 1 0-8 0M12 3v1M12 20v1M3 12h1M20 12h1M5.6 5.6l.7.7M17.7 17.7l.7.7'
    + 'M5.6 18.4l.7-.7M17.7 6.3l.7-.7',
  dark: 'M20 14.5A8 8 0 1 1 9.5 4A7 7 0 0 0 20 14.5z',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d={PATHS[name]} /></svg>;
}
