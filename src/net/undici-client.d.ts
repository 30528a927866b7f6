// The package's index also loads fetch, caches and mocks, which are more than half of it.

declare module 'undici/lib/dispatcher/client.js' {
  import type { Client } from 'undici';

  /** The index adds the other methods. */
  const BareClient: new (origin: string, options: Client.Options) => Pick<Client, 'dispatch' | 'on' | 'stats'>;
  export default BareClient;
}

declare module 'undici/lib/api/api-connect.js' {
  import type { Client, Dispatcher } from 'undici';

  export default function connect(
    this: Pick<Client, 'dispatch'>,
    options: Omit<Dispatcher.ConnectOptions, 'origin'>,
  ): Promise<Dispatcher.ConnectData>;
}
