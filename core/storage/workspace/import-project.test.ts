import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { prepare } from '../../build/prepare.ts';
import {
  asComposeReadsIt,
  asImportReadsIt,
  hasCompose,
  projectFolder,
} from '../../model/definition/testing/compose-peer.ts';
import { CORPUS, hasCorpus } from '../../model/definition/testing/samples.ts';
import { reach } from '../../model/plan/reach.ts';
import { configureScript } from '../../runtime/guest-files.ts';
import { readProject, writeProject } from './import-project.ts';

async function importFrom(folder, options = {}, name = 'compose.yaml') {
  const imported = await readProject(join(folder, name), options);
  const output = join(projectFolder({ 'notes.txt': '' }), 'range');
  await writeProject(imported, output);
  const { plan, loaded } = await prepare({ path: output });
  const guest = (wanted) => plan.guests.find(({ name }) => name === wanted);
  return { ...imported, output, plan, guest, containers: loaded.studio.containers };
}

const TANGLED = {
  '.env': [
    'export TAG=1.27 # a comment',
    'EMPTY=',
    `LITERAL='$TAG stays'`,
    'QUOTED="two\\nlines of $TAG"',
    'HASH=a#b',
    'PASTED=\u00a0"\\a\\b\\f\\v\\0101\\d"',
    'COLON: yaml style',
    'LONG="one\ntwo"',
    'COMPOSE_PROFILES=on',
  ].join('\r\n'),
  'web.env': `FROM_FILE=\${TAG}-file\nOVERRIDDEN=file\nCHAINED=$FROM_FILE!\nTAG\n`,
  'compose.yaml': `include: [{path: part/compose.yaml}]
x-user: &user {user: "1000:50"}
services:
  web:
    <<: *user
    extends: {file: base/common.yaml, service: server}
    image: nginx:\${TAG:-latest}
    command: sh -c 'echo "$$HOME" and \\n' "a \\"b\\"" c\\ d "" e\u00a0f
    env_file: [web.env, {path: absent.env, required: false}]
    environment:
      OVERRIDDEN: here
      QUOTED:
      UNSET:
      NESTED: \${UNSET:-\${EMPTY:-\${EMPTY-not this}}x}\${TAG:+ and}\${UNSET+no}
      TEXTS: $LITERAL|$HASH|$COLON|$LONG|$PASTED|$ 5|$COMPOSE_PROJECT_NAME
      VERSION: 1.10
      OCTAL: 0755
      TRUTH: True
      PIN: 089
      MASK: 0o17
      THOUSAND: 1e3
      WORD: yes
      discovery.type: single-node
    volumes: [./site:/srv/:ro, data:/data, /scratch]
    secrets: [key, {source: key, target: other}]
    configs: [motd, {source: motd, target: /etc/motd}]
    depends_on: {db: {condition: service_healthy}, job: {condition: service_completed_successfully}}
    networks: [front, back]
  job:
    build: {context: site, target: last, args: [TAG, GIVEN=1]}
    entrypoint: []
    command: echo "a\\nb" \\d "x;y" $$(a b) 2>/dev/null && never
    environment: {WITHDRAWN: 1, KEPT: 1}
    links: [db:store]
    profiles: [on]
    networks: {back: }
  off: {image: x, profiles: [other]}
networks: {front: , back: }
volumes: {data: }
secrets: {key: {file: ./site/key.txt}}
configs: {motd: {content: "hello $TAG"}}
`,
  'compose.override.yaml': `services:
  web:
    environment: {ADDED: later, KEPT: null}
    user: null
    depends_on: [db]
    volumes: [data:/scratch]
    networks: !override [back]
    healthcheck: {test: [CMD, "true"]}
  job: {environment: {WITHDRAWN: !reset null}}
`,
  'base/common.yaml': `services:
  root: {image: x, working_dir: /srv, environment: [INHERITED=1, KEPT=a=b], healthcheck: {test: exit 1}}
  server: {extends: root, command: [never], volumes: [./conf:/etc/conf, ./conf:/data]}
`,
  'base/conf/a.conf': '',
  'part/.env': 'DB=postgres\nTAG=ignored',
  'part/compose.yaml':
    'services: {db: {image: "$DB:$TAG", volumes: [./init.sql:/init.sql], networks: [back], healthcheck: {test: pg_isready -q}}}\nnetworks: {back: }',
  'part/init.sql': '',
  'site/Dockerfile': 'FROM scratch AS last',
  'site/key.txt': 'k',
};

test.skipIf(!hasCompose)('a project reads as `docker-compose config` reads it', async () => {
  const file = join(projectFolder(TANGLED), 'compose.yaml');
  const expected = asComposeReadsIt(file);
  expect(Object.keys(expected)).toEqual(['db', 'job', 'web']);
  expect(await asImportReadsIt(file)).toEqual(expected);
});

test("durations, hosts, modes and borrowed volumes take each of Compose's forms", async () => {
  const lenders = Array.from(
    { length: 12 },
    (_, at) =>
      `  s${at}: {image: x, volumes: [/v${at}], volumes_from: [${at ? `"s${at - 1}:ro"` : ''}]}`,
  );
  const { containers } = await importFrom(
    projectFolder({
      'compose.yaml': `configs: {k: {content: x}}
services:
  a:
    image: x
    healthcheck: {test: x, interval: 0.5d, timeout: .5s, start_period: 500µs}
    extra_hosts: ["six=[::2]", "two=10.0.0.3,10.0.0.4"]
    configs: [{source: k, target: /quoted, mode: "440"}, {source: k, target: /bare, mode: 288}]
    post_start: [{command: x, environment: [A=1, UNSET]}]
${lenders.join('\n')}`,
    }),
  );
  const { healthcheck, extra_hosts, mounts, after_start } = containers.a;
  expect(healthcheck).toMatchObject({ interval_s: 43_200, timeout_s: 0.5, start_period_s: 0.0005 });
  expect(extra_hosts).toEqual({ six: '::2', two: ['10.0.0.3', '10.0.0.4'] });
  expect(mounts.map(({ mode }) => mode)).toEqual(['0440', '0440']);
  expect(after_start[0].environment).toEqual({ A: '1' });
  expect(containers.s11.mounts[0]).toEqual({ target: '/v0', volume: 's0.1', read_only: true });
});

const listOf = (count, item) => Array.from({ length: count }, (_, at) => item.replace('#', at));
const LONG = `A=${'a'.repeat(1e6)}\n`;

test.each([
  ['env-file-invalid', {}, listOf(10_001, 'V#=1').join('\n')],
  ['import-too-large', {}, LONG + listOf(600, 'V#=$A').join('\n')],
  [
    'import-too-large',
    { secrets: listOf(600, 't#').map((target) => ({ source: 's', target })) },
    LONG,
  ],
  ['import-too-large', { scale: 2000, networks: listOf(5000, 'n#') }, ''],
  ['import-too-large', { scale: 2000, links: listOf(5000, 'a:l#') }, ''],
  ['import-too-large', { scale: 2000, depends_on: ['a'] }, ''],
  ['import-cycle', { volumes_from: ['a'] }, ''],
])('a small project that would come to too much is refused: %s %#', async (code, a, variables) => {
  const project = { services: { a }, secrets: { s: { environment: 'A' } } };
  const folder = projectFolder({ '.env': variables, 'compose.yaml': JSON.stringify(project) });
  await expect(readProject(join(folder, 'compose.yaml'))).rejects.toMatchObject({ code });
});

test("this machine's environment is not read, and --env outranks .env", async () => {
  const folder = projectFolder({
    '.env': 'A=file',
    'compose.yaml': 'services: {a: {image: x, environment: [PATH, B=$A$HOME]}}',
  });
  const { containers, warnings } = await importFrom(folder, { env: { A: 'given' } });
  expect(containers.a.environment).toEqual({ B: 'given' });
  expect(warnings.filter(({ message }) => message.includes('not read'))).toHaveLength(2);
});

test("a containerlab topology's variables take their defaults, or what --env gives", async () => {
  const folder = projectFolder({
    'lab.clab.yml': `topology:
  nodes:
    a:
      image: nginx:\${TAG:=1.27}
      env: {PORT: "\${PORT:-80}", PRICE: $$5, OWN: $HOME}`,
  });
  const { yaml, containers } = await importFrom(folder, { env: { PORT: '81' } }, 'lab.clab.yml');
  expect(yaml).toContain('nginx:1.27');
  expect(containers.a.environment).toEqual({ PORT: '81', PRICE: '$5', OWN: '$HOME' });
});

test('COMPOSE_FILE lists the files of a project, in place of the override', async () => {
  const folder = projectFolder({
    '.env': 'COMPOSE_FILE=compose.yaml:more/lab.yaml',
    'compose.yaml': 'services: {a: {image: x}}',
    'compose.override.yaml': 'services: {unused: {image: x}}',
    'more/lab.yaml': 'services: {a: {user: lab}, b: {image: x}}',
  });
  const { guests, containers } = await importFrom(folder);
  expect([Object.keys(guests), containers.a.user]).toEqual([['a', 'b'], 'lab']);
});

test('services that pass files through what becomes two copies are told', async () => {
  const folder = projectFolder({
    'data/in/job': '',
    'app.log': '',
    'app.conf': '',
    'compose.yaml': `services:
  a: {image: x, volumes: [./data:/data, ./app.log:/log, ./app.conf:/conf:ro]}
  b: {image: x, volumes: [./data/in:/in, ./app.log:/log:ro, ./app.conf:/conf:ro]}`,
  });
  const { warnings } = await importFrom(folder);
  const told = warnings.flatMap(({ message }) => /^.* separate copies of ".*"/.exec(message) ?? []);
  expect(told.sort()).toEqual([
    '"a" and "b" have separate copies of "app.log"',
    '"b" and "a" have separate copies of "app.log"',
    '"b" and "a" have separate copies of "data/in"',
  ]);
});

test.each([
  ['UTF-8 with a mark', (text) => `\ufeff${text}`],
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['Windows-1252', (text) => Buffer.from(text, 'latin1')],
])('an env file saved as %s reads like a clean one', async (_, save) => {
  const folder = projectFolder({
    '.env': save('CITY=Zürich\r\n'),
    'compose.yaml': 'services: {a: {image: x, env_file: .env}}',
  });
  expect((await importFrom(folder)).containers.a.environment).toEqual({ CITY: 'Zürich' });
});

test("files are copied only from inside the project's folder", async () => {
  const folder = projectFolder({
    '../private/secret.txt': 'host only',
    'site/run.sh': '#!/bin/sh',
    'app/Dockerfile': 'FROM scratch',
    'app/.dockerignore': 'cache\nDockerfile',
    'app/cache/big': '',
    'compose.yaml': `services:
  a:
    build: app
    env_file: ../private/secret.txt
    volumes: [./site:/site, ../private:/one, ./door:/two, /etc/passwd:/three, ./new:/four]
  b: {image: x, build: ../private, volumes: [../private/:/one]}`,
  });
  symlinkSync('../private', join(folder, 'door'));
  symlinkSync(join(folder, '../private/secret.txt'), join(folder, 'site/link'));
  const { output, containers, warnings } = await importFrom(folder);
  expect(readdirSync(join(output, 'project'), { recursive: true }).sort()).toEqual([
    'app',
    'app/.dockerignore',
    'app/Dockerfile',
    'site',
    'site/link',
    'site/run.sh',
  ]);
  expect(lstatSync(join(output, 'project/site/link')).isSymbolicLink()).toBe(true);
  expect(statSync(join(output, 'project/site/run.sh')).mode & 0o100).toBe(0o100);
  expect(containers.a.mounts.map(({ target, source }) => [target, source])).toEqual([
    ['/site', 'project/site'],
    ['/one', undefined],
    ['/two', undefined],
    ['/four', undefined],
  ]);
  expect(containers.b.mounts[0].volume).toBe(containers.a.mounts[1].volume);
  const outside = warnings.filter(({ message }) =>
    message.includes("outside the project's folder"),
  );
  expect(outside.map(({ path }) => path).sort()).toEqual([
    'services.a.env_file[0]',
    'services.a.volumes[1]',
    'services.a.volumes[2]',
    'services.a.volumes[3]',
    'services.b.build',
    'services.b.volumes[0]',
  ]);
  expect(readFileSync(join(output, 'range.studio.yaml'), 'utf8')).not.toContain('host only');
});

test("a Dockerfile that starts from another service's image is named", async () => {
  const folder = projectFolder({
    'base/Dockerfile': 'FROM scratch',
    'app/Dockerfile': 'FROM shop-base:latest',
    'compose.yaml': 'services: {base: {build: base}, app: {build: app}}',
  });
  const { warnings } = await readProject(join(folder, 'compose.yaml'));
  expect(warnings.filter(({ kind }) => kind === 'dropped')).toMatchObject([
    { path: 'services.app.build' },
  ]);
});

test('a range may be written inside the project that it copies, and over nothing', async () => {
  const folder = projectFolder({ 'compose.yaml': 'services: {a: {image: x, volumes: [.:/app]}}' });
  const imported = await readProject(join(folder, 'compose.yaml'));
  await writeProject(imported, join(folder, 'range'));
  expect(readdirSync(join(folder, 'range/project'))).toEqual(['compose.yaml']);
  mkdirSync(join(folder, 'other/project'), { recursive: true });
  await expect(writeProject(imported, join(folder, 'other'))).rejects.toMatchObject({
    code: 'output-exists',
  });
  expect(existsSync(join(folder, 'other/range.yaml'))).toBe(false);
});

test("a mounted file, a setting and a Dockerfile's context are each part of a guest's identity", async () => {
  const folder = projectFolder({
    'a.conf': '1',
    'app/Dockerfile': 'FROM scratch',
    'app/.dockerignore': '*.log',
    'compose.yaml': 'services: {a: {build: app, user: x, volumes: [./a.conf:/a.conf]}}',
  });
  const { output } = await importFrom(folder);
  const identityAfter = async (name, text) => {
    writeFileSync(join(output, name), text);
    const [{ image, container_digest }] = (await prepare({ path: output })).plan.guests;
    return `${image.name} ${container_digest}`;
  };
  const settings = readFileSync(join(output, 'range.studio.yaml'), 'utf8');
  const first = await identityAfter('project/a.conf', '1');
  expect(await identityAfter('project/app/build.log', 'ignored')).toBe(first);
  const changed = [
    await identityAfter('project/a.conf', '2'),
    await identityAfter('project/app/new', ''),
    await identityAfter('range.studio.yaml', settings.replace('user: x', 'user: z')),
  ];
  expect(new Set([first, ...changed]).size).toBe(4);
});

test.each([
  ['import-variable', 2, { 'compose.yaml': `services:\n  a: {image: "\${TAG:?choose one}"}` }],
  ['import-variable', 2, { 'compose.yaml': `services:\n  a: {image: "\${TAG"}` }],
  ['env-file-invalid', 2, { 'compose.yaml': 'services: {a: }', '.env': 'A=1\nB="open' }],
  [
    'import-file-missing',
    2,
    { 'compose.yaml': 'include:\n  - ../outside.yaml', '../outside.yaml': '' },
  ],
  ['import-cycle', 1, { 'compose.yaml': 'include: [compose.yaml]' }],
  ['import-cycle', 2, { 'compose.yaml': 'services:\n  a: {extends: a}' }],
  ['import-service-unknown', 2, { 'compose.yaml': 'services:\n  a: {extends: b}' }],
])('%s gives the line: %#', async (code, line, files) => {
  await expect(importFrom(projectFolder(files))).rejects.toMatchObject({ code, details: { line } });
});

test('every address that extra_hosts gives a name reaches /etc/hosts', async () => {
  const service = (hosts) => `services: {app: {image: nginx, extra_hosts: ${hosts}}}`;
  const { guest, containers } = await importFrom(
    projectFolder({
      'compose.yaml': service('["db:10.9.9.1", "db=10.9.9.2", "one:10.9.9.3"]'),
      'compose.override.yaml': service('{db: [10.9.9.4]}'),
    }),
  );
  expect(configureScript(guest('app'), containers.app)).toContain(
    '10.9.9.1 db\n10.9.9.2 db\n10.9.9.4 db\n10.9.9.3 one\n',
  );
});

describe.skipIf(!hasCorpus)('reported cases', () => {
  const reported = (name) => importFrom(join(CORPUS, 'reported', name));

  test('.env and nested defaults choose the images', async () => {
    const { guest } = await reported('dotenv-tag');
    expect([guest('web').image.name, guest('db').image.name]).toEqual(['nginx:1.13.2', 'redis:6']);
  });

  test("a link's alias resolves", async () => {
    const { plan, guest, containers } = await reported('link-alias');
    expect(plan.networks[0].dns.records).toContainEqual({
      name: 'cache',
      ip: guest('store').interfaces[0].ip,
    });
    expect(containers.app.extra_hosts).toEqual({ 'portal.corp': '10.9.9.9' });
  });

  test('NET_ADMIN makes no router', async () => {
    const { plan, containers } = await reported('netadmin-router');
    expect(reach(plan, 'attacker', 'db', 'tcp/6379').allowed).toBe(false);
    expect(containers.ids.sysctls).toBeUndefined();
  });

  test("a service shares another's address, and one with no network reaches nothing", async () => {
    const { plan, guest } = await reported('network-mode-service');
    expect(guest('app').interfaces).toEqual(guest('vpn').interfaces);
    expect(['app', 'lone'].map((to) => reach(plan, 'peer', to, 'tcp/6379').allowed)).toEqual([
      true,
      false,
    ]);
  });

  test('profiles and replicas decide which guests there are', async () => {
    const { plan } = await reported('profiles-replicas');
    expect(plan.guests.map(({ name }) => name)).toEqual([
      'web',
      'worker-1',
      'worker-2',
      'worker-3',
      'attacker',
    ]);
    expect(plan.networks[0].dns.records.filter(({ name }) => name === 'worker')).toHaveLength(3);
  });
});
