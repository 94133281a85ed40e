/** `docker-compose config` and an import, each put in one form so that they can be compared. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { onTestFinished } from 'vitest';
import { testTool } from '../../../storage/record/testing/seaweed.ts';
import { readProject } from '../../../storage/workspace/import-project.ts';
import { parseStudioFile } from '../studio-file.ts';
import { validRange } from './samples.ts';

export const COMPOSE = testTool('docker-compose');
export const hasCompose = existsSync(COMPOSE);

/** Writes a folder named `shop` that lasts until the test ends. A file with `#!` is executable. */
export function projectFolder(files: Record<string, string | Buffer>): string {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), 'project-')));
  onTestFinished(() => rmSync(parent, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    const path = join(parent, 'shop', name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode: String(text).startsWith('#!') ? 0o755 : 0o644 });
  }
  return join(parent, 'shop');
}

export function asComposeReadsIt(file: string): object {
  const output = execFileSync(COMPOSE, ['config', '--format', 'json'], {
    cwd: dirname(file),
    env: {},
    stdio: 'pipe',
  });
  // It writes each `$` twice, so that its output can be read again.
  const { services, secrets, configs } = JSON.parse(output.toString().replaceAll('$$', () => '$'));
  const copied = (path) => join('project', relative(dirname(file), path));
  const read = (service) => ({
    image: service.image ?? null,
    build: service.build && [
      copied(service.build.context),
      service.build.target,
      service.build.args,
    ],
    command: service.command ?? undefined,
    entrypoint: service.entrypoint ?? undefined,
    environment: Object.fromEntries(
      Object.entries(service.environment ?? {}).filter(([, value]) => value !== null),
    ),
    user: service.user,
    working_dir: service.working_dir,
    test: service.healthcheck?.test?.slice(1),
    depends_on: Object.entries(service.depends_on ?? {})
      .map(([name, { condition }]) => `${name} ${condition.split('_')[1]}`)
      .sort(),
    mounts: Object.fromEntries([
      ...(service.volumes ?? []).map(({ type, source, target, read_only }) => [
        target.replace(/\/$/, ''),
        [type === 'bind' ? copied(source).replace(/\/$/, '') : source, read_only],
      ]),
      ...[
        [service.secrets, secrets],
        [service.configs, configs],
      ].flatMap(([used = [], declared]) =>
        used.map(({ source, target = `/${source}` }) => [
          target.replace(/^(?!\/)/, '/run/secrets/'),
          declared[source].file
            ? [copied(declared[source].file), true]
            : [declared[source].content, undefined],
        ]),
      ),
    ]),
    networks: Object.keys(service.networks ?? {}).sort(),
  });
  return Object.fromEntries(
    Object.entries(services).map(([name, service]) => [name, read(service)]),
  );
}

export async function asImportReadsIt(file: string): Promise<object> {
  const { name: project, yaml, studio_yaml, guests } = await readProject(file);
  const { hosts } = validRange(yaml);
  const { containers } = parseStudioFile(studio_yaml ?? '').studio;
  const services = Object.fromEntries(
    Object.entries(guests).map(([service, guest]) => [guest, service]),
  );
  const read = (guest) => {
    const { image, interfaces } = hosts.find(({ name }) => name === guest);
    const {
      build,
      command,
      entrypoint,
      environment = {},
      user,
      working_dir,
      ...more
    } = containers[guest];
    return {
      image: build && image.startsWith(`${project}-`) ? null : image,
      build: build && [build.context, build.target, build.args],
      command,
      entrypoint,
      environment,
      user,
      working_dir,
      test: more.healthcheck?.test?.slice(
        more.healthcheck.test.slice(0, 2).join(' ') === '/bin/sh -c' ? 2 : 0,
      ),
      depends_on: Object.entries(more.depends_on ?? {})
        .map(([name, progress]) => `${services[name]} ${progress}`)
        .sort(),
      mounts: Object.fromEntries(
        (more.mounts ?? []).map(({ target, source, volume, content, read_only }) => [
          target,
          [source ?? volume ?? content, read_only],
        ]),
      ),
      networks: interfaces.map(({ network }) => network).sort(),
    };
  };
  return Object.fromEntries(
    Object.entries(guests).map(([service, guest]) => [service, read(guest)]),
  );
}
