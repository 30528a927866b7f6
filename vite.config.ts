import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { defineConfig, type EnvironmentOptions } from 'vite';
import manifest from './package.json' with { type: 'json' };
import { leanUndici } from './tools/lean-undici.ts';

/** A module that imports `serveParent` starts a thread, and keeps its path in dist/. */
const threads = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.ts') && /^import \{[^}]*\bserveParent\b/m.test(readFileSync(`src/${path}`, 'utf8')))
  .map((path) => path.replaceAll('\\', '/').replace(/\.ts$/, ''));

/** Tests load these with Node alone. */
const LOADED_BY_TESTS = ['runtime/runtime', 'runtime/log', 'threads/meter'];

/** The licences of what is bundled ship beside it. */
const license = { fileName: 'LICENSES.md' };

const dashboard: EnvironmentOptions = {
  build: { outDir: '../../dist/web', emptyOutDir: true, assetsInlineLimit: 0, modulePreload: false, license },
};

/** Node takes longer to find and link many small modules than to run them, and does so again in each thread. */
const program: EnvironmentOptions = {
  consumer: 'server',
  // What npm installs with the package is left out, and all else is bundled.
  resolve: { noExternal: true, external: Object.keys(manifest.dependencies) },
  keepProcessEnv: true,
  build: {
    outDir: '../../dist',
    emptyOutDir: true,
    target: 'node20.19',
    // Stack traces and profiles keep their names.
    minify: false,
    license,
    rolldownOptions: {
      input: Object.fromEntries(['cli/main', ...threads, ...LOADED_BY_TESTS].map((name) => [name, `src/${name}.ts`])),
      output: {
        entryFileNames: '[name].js',
        chunkFileNames: 'chunks/[name]-[hash].js',
        comments: false,
        minifyInternalExports: false,
        // V8 keeps the source, at two bytes a character if any of it is not Latin-1.
        charset: 'ascii',
        // Nearly every command uses these, and each would be a chunk of its own.
        codeSplitting: { groups: [{ name: 'common', test: /src[\\/](text|schema)[\\/]|time[\\/](clock|duration)/ }] },
      },
    },
  },
};

export default defineConfig({
  root: 'src/web',
  base: './',
  logLevel: 'warn',
  plugins: [leanUndici],
  environments: { program, client: dashboard },
  builder: {
    async buildApp(builder) {
      // The program is first, since it empties all of dist/.
      for (const name of ['program', 'client']) await builder.build(builder.environments[name]);
      chmodSync(manifest.bin.watchbill, 0o755);
    },
  },
});
