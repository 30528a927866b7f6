import { isMap } from '../../schema/data.ts';
import { Field } from '../input/field.ts';

/** What a database and a backup both hold. Lists of ids are by the id of a monitor. */
export interface Installation {
  monitors: Row[];
  notifications: Row[];
  proxies: Row[];
  maintenance: Row[];
  notificationsOf: Map<string, string[]>;
  maintenanceOf: Map<string, string[]>;
  tagsOf: Map<string, [name: string, value: string][]>;
  timezone?: string | undefined;
  /** How many days before a certificate expires Kuma first warns. */
  certificateDays?: number | undefined;
}

const folded = (name: string): string => name.replaceAll('_', '').toLowerCase();

/** A database spells a column `ignore_tls`, and a backup `ignoreTls`. */
export class Row {
  readonly field: Field;
  readonly #spellings: Map<string, string>;

  constructor(field: Field) {
    this.field = field;
    this.#spellings = new Map(Object.keys(isMap(field.value) ? field.value : {}).map((key) => [folded(key), key]));
  }

  get id(): string {
    return this.get('id').text() ?? '';
  }

  get(column: string): Field {
    return this.field.get(this.#spellings.get(folded(column)) ?? column);
  }

  /** A column that holds JSON as text, or in a backup perhaps as data. */
  json(column: string): Field {
    const field = this.get(column);
    if (typeof field.value !== 'string') return field;
    try {
      return new Field(JSON.parse(field.value.trim() || 'null'), () => field.place, undefined, field.name);
    } catch {
      throw field.fault('is not valid JSON');
    }
  }
}
