import { pathText } from '../../schema/problem.ts';
import { credentialsOfSettings, credentialsOfTask, type Credential } from '../credentials.ts';
import type { Objection, Rule } from '../rule.ts';

function objections(credentials: Credential[]): Objection[] {
  const help = 'use ${{ secrets.NAME }}, and replace the credential if it has been pushed';
  const paths = new Map(credentials.map(({ path }) => [pathText(path), path]));
  return [...paths].map(([name, path]) => ({ path, message: `${name} holds what looks like a credential`, help }));
}

export default {
  id: 'security/plaintext-secret',
  severity: 'error',
  description:
    'No probe, channel or sink has a credential written out. It goes by names (password, token, API key, Authorization, Cookie and the ' +
    'like, also in a URL or a body) and by the shapes of well-known tokens, so it cannot catch every one.',
  task: ({ spec }) => objections(credentialsOfTask(spec)),
  config: ({ settings }) => objections(credentialsOfSettings(settings.settings)),
} satisfies Rule;
