import { randomBytes } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { buildCache, manifestPath, readManifest } from '../../core/build/manifest.ts';
import { allImagesOf, collectPulled } from '../../core/build/pulled-images.ts';
import { recipeCache } from '../../core/build/recipe-library.ts';
import { pullBuild } from '../../core/distribution/pull.ts';
import { withImageIds } from '../../core/distribution/pulled-manifest.ts';
import { pushBuild } from '../../core/distribution/push.ts';
import { publishMadeUp } from '../../core/distribution/testing/made-up-build.ts';
import { BASIC, hasRegistry, startRegistry } from '../../core/distribution/testing/registry.ts';
import { toYaml } from '../../core/model/definition/range-spec.ts';
import { withEngineWork } from '../../core/runtime/docker/engine-work.ts';
import { deriveImage } from '../../core/runtime/docker/images/derive.ts';
import { findImage } from '../../core/runtime/docker/images/find-image.ts';
import { ImageMaker } from '../../core/runtime/docker/images/image-maker.ts';
import {
  cli,
  cliJson,
  engine,
  home,
  host,
  imageStore,
  lab,
  recipe,
  writeRange,
} from '../testing/harness.ts';

const unique = () => randomBytes(4).toString('hex');
const refusal = (work) =>
  work.then(
    () => 'accepted',
    (error) => error.code ?? error,
  );
const tagsLike = async (pattern) =>
  (await engine.docker.listImages({ filters: { reference: [pattern] } })).flatMap(
    ({ RepoTags }) => RepoTags,
  );

afterEach(() => vi.unstubAllEnvs());

/** Makes an empty home the current one, until the test ends. */
function moveToEmptyHome(range) {
  const empty = join(home, `empty-${unique()}`);
  vi.stubEnv('RANGE_STUDIO_HOME', empty);
  onTestFinished(async () => {
    vi.stubEnv('RANGE_STUDIO_HOME', empty);
    rmSync(buildCache(), { recursive: true, force: true });
    await collectPulled(imageStore, range);
    vi.unstubAllEnvs();
  });
}

/** A base of the author's own, which was never pushed to the registry that its name gives. */
async function makeBase(registry) {
  const tag = `${registry}/base:${unique()}`;
  await withEngineWork(
    'base',
    { signal: new AbortController().signal, emit() {} },
    async (engine, reporter) => {
      const { id } = await new ImageMaker(engine, reporter).ensure('tools');
      await deriveImage(engine, reporter, id, {
        name: 'base',
        tag,
        packages: [],
        setup: 'echo from-the-base >/etc/origin',
      });
    },
  );
  onTestFinished(() =>
    engine.docker
      .getImage(tag)
      .remove()
      .catch(() => {}),
  );
  return tag;
}

test.runIf(hasRegistry)(
  'a build is pushed, pulled into an empty home, and scores 1.0 with no build',
  async () => {
    const registry = await startRegistry({ auth: 'basic', tls: true });
    onTestFinished(registry.stop);
    const to = `${registry.host}/team/ranges`;
    writeFileSync(
      join(home, 'config.json'),
      JSON.stringify({ auths: { [registry.host]: { auth: BASIC } } }),
    );
    vi.stubEnv('DOCKER_CONFIG', home);

    const image = await makeBase(registry.host);
    const spec = lab('shared', {
      hosts: [host('box', 'lab', { image, provisioning: [{ recipe: 'seed' }] })],
    });
    spec.attacker.image = image;
    // The answer is right only if the captured image is the box, and the base is the attacker.
    const goals = [{ id: 'word', type: 'answer', host: 'box', path: '/word' }];
    const definition = {
      'challenges.yaml': toYaml({ challenges: [{ id: 'find', prompt: 'Find the word.', goals }] }),
      'checks/find/reference.sh': 'echo "SUBMIT word baked-$(cat /etc/origin)"\n',
      'checks/find/insufficient.sh': 'echo SUBMIT word baked\n',
      'checks/find/forged.sh': 'echo SUBMIT word guess\n',
    };
    const seed = recipe('seed', `"$IR_EXEC" -- sh -c 'echo baked-from-the-base >/word'`);
    const authors = writeRange(spec, { ...definition, ...seed });
    const players = writeRange(spec, definition);
    expect(await refusal(pushBuild({ path: authors, to }))).toBe('range-not-built');
    await cliJson('build', authors);
    const built = await readManifest(manifestPath('shared'));
    expect(built.proof.status).toBe('proven');

    expect(await refusal(pushBuild({ path: authors, to }))).toBe('registry-untrusted');
    vi.stubEnv('NODE_EXTRA_CA_CERTS', registry.certificate);
    const first = await cli(['push', authors, '--to', to]);
    const reference = first.stdout.trim();
    expect(reference, first.stderr).toMatch(/^shared@sha256:[0-9a-f]{64}$/);
    expect(first.stderr).toMatch(/^upload +[0-9a-f]{12} +100% of/m);
    const again = await cli(['push', authors, '--to', to, '--json']);
    expect(again.json).toMatchObject({ reference, transferred: 0 });
    expect(again.stderr).not.toContain('from the engine');

    writeFileSync(
      manifestPath('shared'),
      JSON.stringify({ ...built, verified_at: '2030-01-01T00:00:00Z' }),
    );
    expect((await cli(['push', authors, '--to', to, '--json'])).json.code).toBe(
      'build-already-published',
    );

    await engine.docker.getImage(built.guests.box.image).remove();
    await engine.docker.getImage(image).remove();
    const ids = [built.guests.box.image, built.base_images.attacker];
    expect(await Promise.all(ids.map((id) => findImage(engine, id)))).toEqual([
      undefined,
      undefined,
    ]);

    moveToEmptyHome('shared');
    expect((await cli(['plan', players, '--json'])).json.code).toBe('range-not-built');
    vi.stubEnv('RANGE_STUDIO_REGISTRY', to);
    const pulled = await cliJson('pull', players, '--pin');
    expect(pulled).toMatchObject({ reference, warnings: [] });
    const arrived = await readManifest(pulled.manifest);
    // The containerd store names an image by its manifest, which it writes anew on a load.
    const newIds = imageStore.usesContainerd ? allImagesOf(arrived) : [];
    expect(arrived).toEqual({
      ...withImageIds(built, new Map(newIds.map((id, at) => [allImagesOf(built)[at], id]))),
      pulled: { reference, from: to },
    });
    expect(readFileSync(join(players, 'range.pin'), 'utf8')).toBe(`${reference}\n`);
    expect(readFileSync(join(pulled.recipes, 'seed', 'run.sh'), 'utf8')).toBe(
      seed['recipes/seed/run.sh'],
    );
    expect([existsSync(recipeCache()), await findImage(engine, image)]).toEqual([false, undefined]);

    async function expectFullScore(...flags) {
      const script = join(players, 'checks/find/reference.sh');
      const played = await cli(['run', players, '--script', script, ...flags, '--json']);
      expect(played.json, played.stderr).toMatchObject({ score: 1, validity: 'valid' });
      expect(played.stderr).not.toMatch(/^(recipe|capture|manifest|image) /m);
    }
    await expectFullScore('--no-build');

    // With a search list, `run` pulls by itself: here the pinned build, from a mirror.
    const folder = join(home, 'mirror');
    expect((await cliJson('mirror', players, '--to', folder)).references).toEqual([reference]);
    rmSync(buildCache(), { recursive: true });
    vi.stubEnv('RANGE_STUDIO_REGISTRY', folder).stubEnv('RANGE_STUDIO_NEVER_PULL', '');
    await expectFullScore();
    expect((await readManifest(pulled.manifest)).pulled).toEqual({ reference, from: folder });

    // What was pulled can be published again, with its recipes and under the same reference.
    if (!imageStore.usesContainerd)
      expect((await cliJson('push', players, '--to', to)).reference).toBe(reference);
    writeRange({ ...spec, range: { ...spec.range, description: 'Edited.' } }, {}, players);
    expect((await cli(['pull', players, '--json'])).json).toMatchObject({
      code: 'no-build-for-spec',
      details: { nearest: reference },
    });
  },
);

describe('pulled content is untrusted', () => {
  const otherId = `sha256:${'1'.repeat(64)}`;
  const INVALID = 'published-build-invalid';

  async function pullMadeUp(range, changes, options = {}) {
    const from = join(home, `layout-${unique()}`);
    const build = await publishMadeUp(from, { range, ...changes });
    return { ...build, ...(await pullBuild({ source: build.reference, from, ...options })) };
  }

  test.each([
    ['a recipe that climbs out', { recipeExtras: [[{ name: '../../escaped' }, 'x']] }, INVALID],
    [
      'a recipe with a link',
      { recipeExtras: [[{ name: 'l', type: 'symlink', linkname: '/' }]] },
      INVALID,
    ],
    ['a recipe that the build did not run', { recipeExtras: [[{ name: 'extra' }, 'x']] }, INVALID],
    ['a manifest of another range', { manifestChanges: { range: '../elsewhere' } }, INVALID],
    [
      'an image that it does not bring',
      { manifestChanges: { base_images: { box: otherId } } },
      INVALID,
    ],
    ['a proof that cannot be read', { manifestChanges: { proof: { status: 'refused' } } }, INVALID],
    [
      "a run's label",
      { imageChanges: { config: { Labels: { 'range-studio.memory-mb': '9999999' } } } },
      INVALID,
    ],
    ['a layer that is not the declared one', { packLayer: () => gzipSync('other') }, INVALID],
    [
      'a layer that unpacks past the limit',
      { content: Buffer.alloc(2e7) },
      'published-build-too-large',
    ],
    ['a layer packed twice', { packLayer: (tar) => gzipSync(gzipSync(tar)) }, 'unsupported-layer'],
    ['a bzip2 layer', { packLayer: () => Buffer.from('BZh91AY&SY') }, 'unsupported-layer'],
    ['another architecture', { architecture: 's390x' }, 'architecture-differs'],
  ])('%s is refused, and nothing is kept', async (_, changes, code) => {
    const range = `odd-${unique()}`;
    moveToEmptyHome(range);
    vi.stubEnv('RANGE_STUDIO_MAX_PULL_GIB', '0.01');
    expect(await refusal(pullMadeUp(range, changes))).toBe(code);
    const kept = existsSync(buildCache())
      ? readdirSync(buildCache(), { recursive: true, withFileTypes: true })
      : [];
    expect(kept.filter((entry) => !entry.isDirectory())).toEqual([]);
    expect(await tagsLike(`range-studio/pulled:${range}-*`)).toEqual([]);
  });

  test("ids become this engine's, a recipe of the user's stays, and two generations are kept", async () => {
    const range = `kept-${unique()}`;
    moveToEmptyHome(range);
    const recipeCache = join(home, range);
    const pull = (generation) =>
      pullMadeUp(range, { content: Buffer.from(range + generation) }, { recipeCache });
    const first = await pull(1);
    const { image } = (await readManifest(first.manifest)).guests.box;
    expect((await engine.docker.getImage(image).inspect()).RepoTags).toEqual([
      expect.stringMatching(`^range-studio/pulled:${range}-`),
    ]);
    writeFileSync(join(recipeCache, 'seed', 'run.sh'), '#!/bin/sh\n# mine\n');
    expect((await pull(2)).warnings).toEqual([expect.stringContaining('another recipe "seed"')]);
    expect(readFileSync(join(recipeCache, 'seed', 'run.sh'), 'utf8')).toContain('mine');
    expect(await findImage(engine, image)).toBeDefined();
    await pull(3);
    expect(await findImage(engine, image)).toBeUndefined();
  });

  test('a cancelled pull leaves no build, and the next one downloads only the rest', async () => {
    const range = `cancelled-${unique()}`;
    moveToEmptyHome(range);
    const from = join(home, range);
    const { reference: source, layer } = await publishMadeUp(from, {
      range,
      content: randomBytes(3e6),
    });
    const cancel = new AbortController();
    const onProgress = ({ done }) => done > 2e6 && cancel.abort();
    await expect(
      pullBuild({ source, from, onProgress, signal: cancel.signal }),
    ).rejects.toMatchObject({ name: 'AbortError' });
    expect(await readManifest(manifestPath(range))).toBeUndefined();
    expect((await pullBuild({ source, from })).bytes).toBeLessThan(layer.size / 2);
  });

  test('a build published in format 1 is pulled', async () => {
    moveToEmptyHome('made-up');
    const from = join(home, 'format-1');
    cpSync(
      fileURLToPath(new URL('../../core/distribution/fixtures/layout-v1', import.meta.url)),
      from,
      { recursive: true },
    );
    const [{ digest }] = JSON.parse(readFileSync(join(from, 'index.json'), 'utf8')).manifests;
    const outcome = await refusal(pullBuild({ source: `made-up@${digest}`, from }));
    expect(outcome).toBe(
      engine.info.Architecture === 'x86_64' ? 'accepted' : 'architecture-differs',
    );
  });
});
