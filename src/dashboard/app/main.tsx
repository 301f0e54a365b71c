import { render } from 'preact';
import { followHistory } from './address/address';
import { recheckOnReturn } from './service/api';
import { App } from './shell/app';

followHistory();
recheckOnReturn();
render(<App />, document.body);
