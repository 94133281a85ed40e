import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';
import { toYaml } from '../range-spec.ts';
import { validateRange } from '../validate.ts';

export const CORPUS = fileURLToPath(new URL('../../../../../shared/corpus', import.meta.url));
export const hasCorpus = existsSync(CORPUS);
export const corpusText = (path) => readFileSync(`${CORPUS}/${path}`, 'utf8');

export const SAMPLE = `range:
  name: sample
  description: Two networks and a café.
networks:
  - { name: dmz, cidr: 10.0.1.0/24, mode: isolated }
  - { name: lan, cidr: 10.0.2.0/24, mode: isolated }
  - { name: far, cidr: 10.0.3.0/24, mode: nat }
routers:
  - name: gate
    interfaces: [{ network: dmz }, { network: lan }]
    acl:
      - { from: dmz, to: lan, allow: [tcp/22] }
hosts:
  - name: web
    os: { type: linux }
    image: debian
    interfaces: [{ network: dmz }]
  - name: db
    os: { type: linux }
    image: debian
    interfaces: [{ network: lan, ip: 10.0.2.5 }]
attacker:
  entry: external
  interfaces: [{ network: dmz }]
`;

/** SAMPLE with values set at dotted paths, such as `hosts.0.image`. Undefined removes a key. */
export function sampleWith(changes) {
  const spec = parse(SAMPLE);
  for (const [path, value] of Object.entries(changes)) {
    const steps = path.split('.');
    const last = steps.pop();
    steps.reduce((parent, step) => (parent[step] ??= {}), spec)[last] = structuredClone(value);
  }
  return toYaml(spec);
}

export function validRange(text) {
  const { range, issues } = validateRange(text);
  if (!range) throw new Error(JSON.stringify(issues));
  return range;
}

export const codesAndPaths = (issues) => issues.map(({ code, path }) => `${code} ${path}`);
