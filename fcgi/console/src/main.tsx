import { render } from 'preact';
import { App } from './shell/app';
import { startTheme } from './shell/theme';

startTheme();
render(<App />, document.getElementById('app') ?? document.body);
