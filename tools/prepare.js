/** Builds the package when npm installs a checkout or a git URL. It is JavaScript, since no compiler may be there. */
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// `npm pack` prints the tarball's name, and nothing else may get into that output.
const options = { stdio: ['ignore', process.stderr, process.stderr] };

// For `npm install --global` from git, npm hands the flag on to its own install of the build tools, which then gets none.
if (!existsSync('node_modules/vite'))
  execSync('npm ci --global=false --location=project --include=dev --ignore-scripts --no-audit --no-fund', options);
execSync('npm run build', options);
