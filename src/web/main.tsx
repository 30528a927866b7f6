import { render } from 'preact';
import { LocationProvider } from 'preact-iso';
import { App } from './app.tsx';
import { ROOT } from './data/paths.ts';

// The runtime's own port also serves the pages without the prefix of its public URL.
if (!`${location.pathname}/`.startsWith(ROOT))
  history.replaceState(null, '', ROOT + location.pathname.slice(1) + location.search + location.hash);

render(
  <LocationProvider scope={ROOT}>
    <App />
  </LocationProvider>,
  document.body,
);
