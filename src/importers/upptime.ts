import { authorityIn } from '../net/hosts.ts';
import { UsageError } from '../text/errors.ts';
import { SECOND } from '../time/duration.ts';
import { codesFrom, quoted, statusIn } from './cel.ts';
import type { Draft } from './draft.ts';
import { Unsupported, type Importer, type Task } from './importer.ts';
import { hostAndPort, withScheme } from './input/address.ts';
import { exactDuration } from './input/duration.ts';
import type { Field } from './input/field.ts';
import { readDocuments } from './input/files.ts';
import { hasMark, needsValue } from './marks.ts';

const USUAL_CODES = [...codesFrom(200, 208), 226, ...codesFrom(300, 308)];
const USUAL_SCHEDULE = '*/5 * * * *';
/** GitHub's secrets are in upper case, so `$filter` in a query is text. */
const VARIABLE = /\$([A-Z_][A-Z\d_]*)(?![a-z])/g;
const FIXED_TEXTS: Record<string, string> = { DYNAMIC_RANDOM_NUMBER: '1', DYNAMIC_ALPHANUMERIC_STRING: 'watchbill0' };

const LEFT_OUT: Record<string, string> = {
  assignees: 'pass --owner, or set owner on the tasks',
  notifications: 'add channels to watchbill.yaml',
  'status-website': 'statusPage makes a public page',
};

export default {
  title: 'Upptime',
  read(paths, draft) {
    for (const path of paths) {
      const documents = readDocuments(path).filter((each) => each.isMap && each.get('sites').items().length > 0);
      if (documents.length === 0) throw new UsageError(`no Upptime sites are in ${path}`);
      for (const document of documents) {
        const cron = document.get('workflowSchedule').get('uptime').text() ?? USUAL_SCHEDULE;
        for (const site of document.get('sites').items()) addSite(site, cron, draft);
        adviseOn(document, draft);
        draft.note(
          { file: path },
          'Upptime retries any failure twice, and a task retries a wrong answer at most once; raise alert.after if that is noisy',
        );
      }
    }
  },
} satisfies Importer;

function adviseOn(holder: Field, draft: Draft): void {
  for (const [key, advice] of Object.entries(LEFT_OUT))
    if (holder.get(key).isSet) draft.note(holder.get(key).place, `${key} is left out: ${advice}`);
}

function addSite(site: Field, cron: string, draft: Draft): void {
  const name =
    site.isMap && draft.attempt(site.place, 'the name is left out', () => site.either('name', 'slug').text());
  draft.check(name || 'site', site.place, () => {
    // A step that divides the hour is an interval, which spreads the checks out.
    const minutes = Number(/^\*\/(\d+) \* \* \* \*$/.exec(cron.trim())?.[1]);
    const { timeout, ...probe } = new Site(site, draft).probe();
    const task: Task = {
      description: site.get('description').text(),
      ...(60 % minutes === 0 ? { every: `${minutes}m` } : { cron }),
      timeout,
      retry: { times: 2 },
      concurrency: 'skip',
      ...probe,
      alert: { after: 1, remind: 'off' },
    };
    const key = site.get('slug').text();
    site.ignore('icon', 'verbose');
    adviseOn(site, draft);
    draft.loseUnread(site);
    return { task, key, group: 'sites' };
  });
}

class Site {
  readonly #site: Field;
  readonly #draft: Draft;

  constructor(site: Field, draft: Draft) {
    [this.#site, this.#draft] = [site, draft];
  }

  probe(): Task {
    const site = this.#site;
    const url = this.#filled(site.get('url'))?.trim();
    if (url === undefined) throw site.get('url').fault('is missing');
    const isRemote = site.get('type').oneOf(['local', 'globalping']) === 'globalping';
    if (isRemote) this.#draft.lose(site.get('type').place, 'it is now checked from the runtime, not from Globalping');
    site.ignore('location');
    const slowest = this.#draft.attempt(site.place, 'it is never degraded', () => site.get('maxResponseTime').number());
    const warnIf = slowest ? [`ms > ${slowest}`] : [];
    const ipFamily = site.get('ipv6').flag() ? 6 : undefined;
    const [check, host] = [site.get('check').text(), authorityIn(url)];
    if (check === 'tcp-ping' && isRemote)
      return {
        timeout: '10s',
        ping: { host, ipFamily: ipFamily ?? 4 },
        warnIf: slowest ? [`rtt.avg > ${slowest}`] : [],
      };
    if (check === 'tcp-ping')
      return { timeout: '5s', tcp: { ...this.#address(host, 80), ipFamily: ipFamily ?? 4 }, warnIf };
    if (check === 'ssl') return { timeout: '30s', tls: this.#address(host, 443), expect: ['cert.daysLeft >= 7'] };
    if (check === 'ws') {
      if (site.get('body').isSet)
        this.#draft.note(site.get('body').place, 'the body is not sent: Upptime waits for no reply, and a task would');
      return { timeout: '30s', websocket: { url } };
    }
    if (check !== undefined && check !== 'http')
      this.#draft.note(
        site.get('check').place,
        'Upptime has no such check and makes an HTTP request, and so does the task',
      );
    if (url.startsWith('\uFDD0') && !url.includes('://'))
      this.#draft.note(site.get('url').place, 'the secret that begins the URL must begin with http:// or https://');
    return this.#request(isRemote && !url.includes('://') ? `https://${url}` : withScheme(url), ipFamily, warnIf);
  }

  #request(url: string, ipFamily: 6 | undefined, warnIf: string[]): Task {
    const site = this.#site;
    const body = this.#filled(site.get('body'));
    const method = site.get('method').text()?.toUpperCase() ?? 'GET';
    const headers = this.#headers();
    if (body !== undefined && !Object.keys(headers).some((name) => name.toLowerCase() === 'content-type'))
      headers['Content-Type'] = 'application/x-www-form-urlencoded';

    return {
      timeout: exactDuration((site.get('requestTimeout').number() || 30) * SECOND),
      http: {
        url,
        method: method === 'GET' && body === undefined ? undefined : method,
        headers,
        body,
        maxRedirects: site.get('maxRedirects').number() ?? 3,
        ipFamily,
        tls: this.#isInsecure() ? { insecure: true } : undefined,
      },
      expect: [
        this.#statusTest(),
        ...this.#textTest('__dangerous__body_down', false),
        ...this.#textTest('__dangerous__body_down_if_text_missing', true),
      ],
      warnIf: [
        ...warnIf,
        ...this.#textTest('__dangerous__body_degraded', true),
        ...this.#textTest('__dangerous__body_degraded_if_text_missing', false),
      ],
    };
  }

  #statusTest(): string {
    const field = this.#site.get('expectedStatusCodes');
    const codes = field.isSet ? field.items().flatMap((code) => code.number() ?? []) : USUAL_CODES;
    // To Upptime, a request that fails has the status 0.
    if (codes.includes(0)) {
      if (codes.length === 1) throw field.fault('expects the request to fail, and a task cannot');
      this.#draft.lose(field.place, 'the status 0 is left out: a request that fails now fails the task');
    }
    return statusIn(codes.filter((code) => code !== 0));
  }

  #headers(): Record<string, string> {
    const read = (line: Field): [string, string][] => {
      // Without quotes, YAML reads "Name: value" as a map.
      if (line.isMap) return line.entries().map(([name, value]) => [name, this.#filled(value) ?? '']);
      const [, name, value = ''] = /^([^:\uFDD0]+):(.*)$/s.exec(this.#filled(line) ?? '') ?? [];
      if (name === undefined) throw new Unsupported('it must read "Name: value", with the name written out');
      return [[name.trim(), value.trim()]];
    };
    const field = this.#site.get('headers');
    const lines = field.isMap ? [field] : field.items();
    const headers = lines.flatMap(
      (line) => this.#draft.attempt(line.place, 'a header is left out', () => read(line)) ?? [],
    );
    return Object.fromEntries(headers.filter(([, value]) => value !== ''));
  }

  #isInsecure(): boolean {
    const [all, peer, host] = ['insecure', 'disable_verify_peer', 'disable_verify_host'].map((key) =>
      this.#site.get(`__dangerous__${key}`).flag(),
    );
    if (!all && Boolean(peer) !== Boolean(host))
      this.#draft.lose(
        this.#site.place,
        "it now accepts any certificate: the issuer's and the name's checks cannot be turned off singly",
      );
    return Boolean(all || peer || host);
  }

  #textTest(key: string, isPresent: boolean): string[] {
    const field = this.#site.get(key);
    const text = this.#filled(field);
    if (text === undefined) return [];
    const convert = (): string[] => {
      const test = `body.contains(${quoted(text)})`;
      this.#draft.note(field.place, 'the text is looked for in the body; Upptime looked in the headers too');
      const status = /^(?:HTTP\/[\d.]+ )?([1-5]\d\d) [A-Z][A-Za-z ]+$/.exec(text)?.[1];
      if (status) return [isPresent ? `status == ${status} || ${test}` : `status != ${status} && !${test}`];
      return [isPresent ? test : `!${test}`];
    };
    return this.#draft.attempt(field.place, `${key} is left out`, convert) ?? [];
  }

  #address(host: string, usualPort: number): { host: string; port: number } {
    const port = this.#filled(this.#site.get('port'));
    if (port !== undefined && hasMark(port))
      throw new Unsupported(needsValue('port', port), this.#site.get('port').place);
    if (port !== undefined && !/^\d+$/.test(port)) throw this.#site.get('port').fault('must be a number');
    return hostAndPort(host, Number(port ?? usualPort));
  }

  #filled(field: Field): string | undefined {
    return field.text()?.replace(VARIABLE, (_, name: string) => {
      const fixed = FIXED_TEXTS[name];
      if (fixed !== undefined) this.#draft.lose(field.place, `$${name} is now the same text in every run`);
      return fixed ?? this.#draft.secrets.variable(name);
    });
  }
}
