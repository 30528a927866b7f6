/** The package's index also loads fetch, caches and mocks, which are four fifths of it. */
declare module 'undici/lib/dispatcher/client.js' {
  export { Client as default } from 'undici';
}
