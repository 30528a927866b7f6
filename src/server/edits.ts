import type { FastifyInstance } from 'fastify';
import type { Edit, EditRequest, SubmitRequest, TemplateList } from '../edit/api.ts';
import { actionSchema, actorOf, type ActionBody } from './actor.ts';
import { HttpError, stored, type Parts } from './parts.ts';
import type { ById } from './tasks.ts';

export type {
  Edit,
  EditFinding,
  EditPlan,
  EditRequest,
  EditResult,
  Starter,
  SubmitRequest,
  TaskSource,
  TemplateList,
} from '../edit/api.ts';

const ID = { type: 'string', minLength: 1, maxLength: 200 };
const FIELDS = {
  id: ID,
  ids: { type: 'array', items: ID, minItems: 1 },
  file: { type: 'string', maxLength: 1000 },
  text: { type: 'string' },
  path: { type: 'string', maxLength: 200 },
  value: { type: ['string', 'null'] },
  to: ID,
};
type Field = keyof typeof FIELDS;

/** The fields that each operation needs, and those that it may have. */
const OPERATIONS: Record<Edit['op'], [required: Field[], optional?: Field[]]> = {
  create: [['text'], ['file']],
  edit: [['id', 'text']],
  disable: [['ids']],
  enable: [['ids']],
  delete: [['ids']],
  set: [['ids', 'path', 'value']],
  rollback: [[], ['to', 'id']],
};

const EDIT = {
  type: 'object',
  required: ['op'],
  properties: { op: { enum: Object.keys(OPERATIONS) }, ...FIELDS },
  additionalProperties: false,
};
const REQUEST = {
  base: { type: ['string', 'null'], pattern: '^([0-9a-f]{7,64}|text-[0-9a-f]+)$' },
  edits: { type: 'array', items: EDIT, minItems: 1, maxItems: 100 },
  message: { type: 'string', maxLength: 10_000 },
};

const SCHEMAS = {
  templates: { summary: 'List the texts that a new task can start from', querystring: { type: 'object' } },
  source: { summary: "Give a task's own YAML", params: { type: 'object', properties: { id: ID } } },
  plan: { summary: 'Validate edits and show what they would do', ...actionSchema(REQUEST, ['edits']) },
  submit: { summary: 'Turn edits into a commit on a new branch, or a patch', ...actionSchema(REQUEST, ['edits']) },
};

export function editRoutes(api: FastifyInstance, { editing, journal }: Parts): void {
  api.get('/v1/templates', { schema: SCHEMAS.templates }, async (): Promise<TemplateList> => ({
    items: await editing.starters(),
    next: null,
  }));
  // The text holds whatever literals the file does, so a viewer may not read it.
  api.get<ById>('/v1/tasks/:id/source', { schema: SCHEMAS.source, config: { role: 'operator' } }, ({ params }) =>
    editing.source(params.id),
  );
  api.post<{ Body: EditRequest }>('/v1/edits/plan', { schema: SCHEMAS.plan }, ({ body, socket }) =>
    editing.plan(checked(body), () => socket.destroyed),
  );
  api.post<{ Body: ActionBody & SubmitRequest }>('/v1/edits', { schema: SCHEMAS.submit }, async (request) => {
    const result = await editing.submit(checked(request.body), actorOf(request));
    await stored(journal);
    return result;
  });
}

/** A schema with a branch for each operation would report the faults of the wrong branch. */
function checked<Request extends EditRequest>(request: Request): Request {
  for (const [i, edit] of request.edits.entries()) {
    const [required, optional = []] = OPERATIONS[edit.op];
    const missing = required.find((field) => !(field in edit));
    if (missing) throw new HttpError(400, `body/edits/${i} must have ${missing}`);
    const stray = Object.keys(edit).find((key) => !['op', ...required, ...optional].includes(key));
    if (stray) throw new HttpError(400, `body/edits/${i} has the key ${stray}, which ${edit.op} does not take`);
  }
  return request;
}
