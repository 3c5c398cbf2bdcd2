import { render } from 'preact';
import { App } from './shell/app';
import { ignoreRepeats } from './shell/repeats';
import { startTheme } from './shell/theme';

startTheme();
ignoreRepeats();
render(<App />, document.getElementById('app') ?? document.body);
