import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import {
  COMPOSE,
  hasCompose,
  projectFolder,
} from '../../core/model/definition/testing/compose-peer.ts';
import { catalogImage } from '../../core/runtime/images/catalog.ts';
import { boot, cli, cliJson, engine, leftovers, recipe, writeRange } from '../testing/harness.ts';

const { docker } = engine;
const BASE = (await catalogImage('tools')).tag;
const NAME = `shop${process.pid}`;
// Under Compose too they lead nowhere, and give this machine no address.
const CLOSED = '{internal: true, driver_opts: {com.docker.network.bridge.inhibit_ipv4: "true"}}';

afterAll(async () => {
  const reference = [`${NAME}*`, `range-studio/dockerfile:${NAME}-*`];
  for (const { RepoTags } of await docker.listImages({ filters: { reference } }))
    for (const tag of RepoTags)
      await docker
        .getImage(tag)
        .remove()
        .catch(() => {});
});

async function imported(files, startOn) {
  const folder = projectFolder({
    '.env': `BASE=${BASE}\nCOMPOSE_PROJECT_NAME=${NAME}\nWORD=swordfish`,
    ...files,
  });
  const range = join(folder, '..', 'range');
  await cliJson('import', join(folder, 'compose.yaml'), '-o', range, '--start-on', startOn);
  return { folder, range };
}

/** Starts the project under Compose until the test ends. Gives a way to run shell text in a service. */
async function underCompose(folder) {
  const { ApiVersion } = await docker.version();
  const env = {
    DOCKER_HOST: engine.address,
    DOCKER_API_VERSION: ApiVersion,
    DOCKER_BUILDKIT: '0',
    HOME: folder,
  };
  const compose = (...args) => promisify(execFile)(COMPOSE, args, { cwd: folder, env });
  // One at a time: under Compose's own `down`, Docker 20.10 can miscount a network's endpoints.
  onTestFinished(async () => {
    const filters = { label: [`com.docker.compose.project=${NAME}`] };
    for (const { Id } of await docker.listContainers({ all: true, filters }))
      await docker.getContainer(Id).remove({ force: true, v: true });
    for (const { Id } of await docker.listNetworks({ filters }))
      await docker.getNetwork(Id).remove();
    for (const { Name } of (await docker.listVolumes({ filters })).Volumes)
      await docker.getVolume(Name).remove();
  }, 120_000);
  await compose('up', '--detach', '--wait');
  return async (service, script) =>
    (await compose('exec', '-T', '-u', '0', service, 'sh', '-c', script)).stdout.trim();
}

const SHOP = {
  'compose.yaml': `services:
  db:
    image: $BASE
    hostname: db.shop.example
    command: sh -c 'cp /run/secrets/word /data/word; exec busybox httpd -f -p 5432 -h /data'
    volumes: [data:/data]
    secrets: [word]
    healthcheck: {test: busybox wget -qO- 127.0.0.1:5432/word, interval: 1s, retries: 120}
    networks: {back: {aliases: [store]}}
  api:
    build: {context: api, args: {BASE: $BASE, EDITION: second}}
    user: "1234:50"
    working_dir: /tmp
    init: true
    env_file: api.env
    environment: {discovery.type: single-node, QUOTED: "it's $$5"}
    volumes: [./site:/srv/site, ./api.conf:/etc/api.conf:ro, data:/data:ro]
    tmpfs: /scratch:size=8m
    sysctls: {net.core.somaxconn: 777}
    ulimits: {nofile: {soft: 1000, hard: 2000}}
    extra_hosts: [portal.corp:10.9.9.9]
    depends_on: {db: {condition: service_healthy}}
    healthcheck: {test: [CMD, busybox, wget, -qO-, "127.0.0.1:8000/index.html"], interval: 1s, retries: 120}
    networks: [front, back]
  web:
    image: $BASE
    entrypoint: [sleep]
    command: [infinity]
    volumes: [./site:/site, ./api.conf:/site/index.html:ro]
    configs: [{source: motd, target: /etc/motd, mode: 0440, uid: "7"}]
    links: [api:backend]
    networks: [front]
  sidecar: {image: $BASE, command: sleep infinity, network_mode: "service:api"}
networks: {front: ${CLOSED}, back: ${CLOSED}}
volumes: {data: }
secrets: {word: {environment: WORD}}
configs: {motd: {content: "Welcome, $WORD"}}
`,
  'api.env': 'GREETING="hello $WORD"',
  'api.conf': 'port=8000',
  'site/index.html': 'the shop',
  'api/.dockerignore': '*.log',
  'api/debug.log': '',
  'api/start.sh': `#!/bin/sh
{ id -u; id -G; pwd; echo "$0 $*"; ulimit -n; tr '\\0' '\\n' </proc/$$/environ | grep discovery; [ -t 1 ] && echo terminal; busybox wget -qO- db:5432/word; } >/scratch/start
exec busybox httpd -f -p 8000 -h /srv/site`,
  'api/Dockerfile': `ARG BASE
FROM $BASE
ARG EDITION=first
RUN echo $EDITION >/edition
COPY . /app
ENV FROM_IMAGE=1
ENTRYPOINT ["/app/start.sh"]
CMD ["--port", "8000"]`,
};

const fetched = (...hosts) =>
  `for host in ${hosts.join(' ')}; do timeout 30 busybox wget -qO- $host 2>/dev/null || printf none; echo; done`;

/** A service, what it is asked, and the answer. */
const QUESTIONS = [
  [
    'api',
    'cat /scratch/start',
    '1234\n50\n/tmp\n/app/start.sh --port 8000\n1000\ndiscovery.type=single-node\nswordfish',
  ],
  ['api', 'cat /edition; ls /app', 'second\nDockerfile\nstart.sh'],
  ['api', 'echo $GREETING $QUOTED $FROM_IMAGE', "hello swordfish it's $5 1"],
  [
    'api',
    'cat /data/word; for f in /etc/api.conf /data/x; do touch $f 2>&1 | grep -c Read-only; done',
    'swordfish1\n1',
  ],
  [
    'api',
    'cat /proc/sys/net/core/somaxconn; getent hosts portal.corp | cut -d" " -f1',
    '777\n10.9.9.9',
  ],
  [
    'api',
    'echo shared >/srv/site/new; ip link set lo down 2>&1',
    'RTNETLINK answers: Operation not permitted',
  ],
  [
    'api',
    fetched(
      'store:5432/word',
      'db.shop.example:5432/word',
      `${NAME}-db-1:5432/word`,
      `db.${NAME}_back:5432/word`,
    ),
    'swordfish\nswordfish\nswordfish\nswordfish',
  ],
  [
    'api',
    'for name in db. web.; do busybox nslookup -type=a $name 127.0.0.11 | grep -c ^Name; done',
    '1\n1',
  ],
  ['web', fetched('api:8000', 'backend:8000', 'db:5432/word'), 'the shop\nthe shop\nnone'],
  [
    'web',
    'cat /site/new /etc/motd; stat -c " %a %u" /etc/motd; tr "\\0" " " </proc/1/cmdline | sed s,.*/,,',
    'shared\nWelcome, swordfish 440 7\nsleep infinity',
  ],
  // The shop's own page, above, is as it was.
  ['web', 'cat /site/index.html; touch /site/index.html 2>&1 | grep -c Read-only', 'port=80001'],
  ['sidecar', fetched('127.0.0.1:8000', 'db:5432/word'), 'the shop\nswordfish'],
  ['db', 'hostname', 'db.shop.example'],
];

async function answers(ask) {
  const given = [];
  for (const [service, script] of QUESTIONS)
    given.push([service, script, await ask(service, `${script}; true`)]);
  return given;
}

test.skipIf(!hasCompose)(
  'a project gives the same answers under Compose and as a range',
  async () => {
    const { folder, range } = await imported(SHOP, 'web');
    const { sh, job } = await boot(range);
    expect(await answers(sh)).toEqual(QUESTIONS);
    await cliJson('restart', job.summary.project, 'api');
    expect(await sh('sidecar', fetched('db:5432/word'))).toBe('swordfish');
    await job.stop();
    expect(await leftovers()).toEqual([]);
    expect(() => readFileSync(join(range, 'project/site/new'))).toThrow('ENOENT');
    expect(await answers(await underCompose(folder))).toEqual(QUESTIONS);
  },
);

test('a build keeps what recipes put in volumes, and one-off and crashing services get their way', async () => {
  const { range } = await imported(
    {
      'compose.yaml': `services:
  db:
    build: {dockerfile_inline: "FROM $BASE\\nRUN mkdir /own && touch /own/kept /own/stale\\nRUN env >/built-with\\nVOLUME /own"}
    command: sleep infinity
    stop_grace_period: 0s
    volumes: [data:/data]
    configs: [{source: flag, target: /data/flag}]
    depends_on: {migrate: {condition: service_completed_successfully}}
  migrate: {image: $BASE, command: sh -c 'cat /data/flag >>/data/log; echo migrated >>/data/log', volumes: [data:/data]}
  flaky:
    image: $BASE
    command: sh -c 'echo >>/tries; [ $$(wc -l </tries) -ge 2 ] && exec sleep infinity'
    restart: on-failure
    healthcheck: {test: "[ $$(wc -l </tries) = 2 ]"}
volumes: {data: }
configs: {flag: {content: only-for-db}}`,
    },
    'db',
  );
  const definition = readFileSync(join(range, 'range.yaml'), 'utf8');
  const spec = parse(definition);
  spec.hosts[0].provisioning = [{ recipe: 'fill' }];
  writeRange(
    spec,
    recipe(
      'fill',
      '"$IR_EXEC" -- sh -c "rm /own/stale; echo row >/own/new; chown 70 /own/new; echo built >>/data/log"',
    ),
    range,
  );
  vi.stubEnv('no_proxy', 'of-this-machine.example');
  onTestFinished(() => void vi.unstubAllEnvs());
  await cliJson('build', range);
  const { images } = await cliJson('images', 'list');
  expect(images).toContainEqual(
    expect.objectContaining({ kind: 'dockerfile', reclaimable: false }),
  );
  const { sh, run } = await boot(range);
  expect(await sh('db', 'ls /own; stat -c %u /own/new; cat /data/log /data/flag')).toBe(
    'kept\nnew\n70\nmigrated\nbuilt\nmigrated\nonly-for-db',
  );
  expect(await sh('db', 'cat /built-with')).not.toContain('of-this-machine');
  expect(await sh('flaky', 'wc -l </tries')).toBe('2');
  expect(await cliJson('reach', '--live', run.project)).toMatchObject({
    ok: true,
    untested: expect.arrayContaining([{ to: 'migrate', service: 'icmp' }]),
  });
});

test.each([
  [
    'dockerfile-failed',
    {
      'compose.yaml': 'services: {app: {build: .}}',
      Dockerfile: `FROM ${BASE} AS one\nENV A=1\nRUN true\n\nRUN echo out of \\\n  $((6 * 7)) && false\nFROM one\nRUN true`,
    },
    ['project/Dockerfile', /^RUN echo/],
  ],
  [
    'guest-unhealthy',
    {
      'compose.yaml':
        'services: {app: {image: $BASE, command: sleep infinity, healthcheck: {test: "echo out of $$((6 * 7)); false", interval: 1ms, retries: 1}}, next: {image: $BASE, depends_on: {app: {condition: service_healthy}}}}',
    },
    ['range.studio.yaml', /healthcheck:/],
  ],
])(
  '%s gives the service, the line and the log, and leaves nothing',
  async (code, files, [file, atLine]) => {
    const { range } = await imported(files, 'app');
    const { status, json } = await cli(['build', range, '--json']);
    expect([status, json]).toMatchObject([
      1,
      {
        code,
        details: {
          guest: 'app',
          file: join(range, file),
          log_tail: expect.stringContaining('out of 42'),
        },
      },
    ]);
    expect(readFileSync(join(range, file), 'utf8').split('\n')[json.details.line - 1]).toMatch(
      atLine,
    );
    expect(await leftovers()).toEqual([]);
  },
);
