import { allows, type Role } from '../access/roles.ts';
import { withoutContents } from '../config/scripts.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import { withoutPingUrls } from '../engine/heartbeats/keys.ts';
import { credentialRedactor, credentialsOfTask } from '../lint/credentials.ts';
import { mapStrings } from '../schema/data.ts';

/** A task as it is resolved. Only an admin sees the credentials that were committed in it. */
export function definitionFor(spec: TaskSpec, role: Role = 'viewer'): ReturnType<typeof withoutContents> {
  if (allows(role, 'admin')) return withoutContents(spec);
  const redact = credentialRedactor(credentialsOfTask(spec));
  return mapStrings(withoutContents(spec), (text) => withoutPingUrls(redact(text)));
}
