/** A run's owner as a container of the engine that it drives, reached by an exec into it. */
import { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type Docker from 'dockerode';
import { messageOf, StudioError } from '../../base/errors.ts';
import { withLock } from '../../base/lock.ts';
import { lockPath } from '../../base/state-paths.ts';
import { closed } from '../channel/frames.ts';
import {
  OWNER_IMAGE,
  OWNER_PROGRAM,
  ownerProgramTag,
  packOwnerProgram,
} from '../images/owner-program.ts';
import type { RunContext } from '../run-context.ts';
import { type Engine, statusOf, unlessNotFound } from './engine/connect.ts';
import { LABEL, type RunEngine } from './engine/labels.ts';
import { demultiplexer, execIn } from './engine/streams.ts';
import { createHelper } from './helpers/helper-container.ts';
import { commit } from './images/commit.ts';
import { findImage } from './images/find-image.ts';
import { ImageMaker } from './images/image-maker.ts';

const ENGINE_SOCKET = '/var/run/docker.sock';
/** After a crash the owner is started again, to seal its record. One that cannot start is given up. */
const MAX_RESTARTS = 5;

const nameOf = (id: string): string => `${id}-owner`;

/** Our own program on Debian's Node. Its tag is its content, so no other version can stand in for it. */
async function ensureProgramImage(engine: RunEngine, run: RunContext): Promise<string> {
  const base = await new ImageMaker(engine, run).ensure(OWNER_IMAGE);
  const tag = await ownerProgramTag();
  const make = async (): Promise<void> => {
    if (await findImage(engine, tag)) return;
    const spec = { role: 'image-build', image: base.id, argv: ['/bin/true'] };
    const container = await createHelper(engine, spec);
    try {
      const zipped = createGzip();
      await Promise.all([
        pipeline(packOwnerProgram(), zipped),
        container.putArchive(zipped, { path: '/' }),
      ]);
      await commit(container, tag, { ...base.config, Cmd: OWNER_PROGRAM.argv });
    } finally {
      await container.remove({ force: true, v: true });
    }
  };
  if (!(await findImage(engine, tag))) {
    await run.stage('image', { image: 'owner-program' }, () =>
      withLock(lockPath('image-owner-program'), make, run.signal),
    );
  }
  return tag;
}

/** False when the engine has no `socket` of its own by that name, as when sshd is in a container. */
export async function startOwner(
  engine: RunEngine,
  run: RunContext,
  socket: string,
): Promise<boolean> {
  const image = await ensureProgramImage(engine, run);
  // Without the run's own label, or it would remove itself with its range.
  const { [LABEL.run]: _, ...labels } = engine.labels;
  const creation = engine.docker.createContainer({
    name: nameOf(run.runId),
    Image: image,
    Cmd: [...OWNER_PROGRAM.argv, run.runId],
    Env: [`DOCKER_HOST=unix://${ENGINE_SOCKET}`, 'RANGE_STUDIO_HOME=/var/lib/range-studio'],
    Labels: { ...labels, [LABEL.ownerOf]: run.runId, [LABEL.role]: 'owner' },
    NetworkDisabled: true,
    HostConfig: {
      NetworkMode: 'none',
      Mounts: [{ Type: 'bind', Source: socket, Target: ENGINE_SOCKET }],
      RestartPolicy: { Name: 'unless-stopped' },
      SecurityOpt: ['label=disable', 'no-new-privileges'],
      LogConfig: { Type: 'json-file', Config: { 'max-size': '1m' } },
    },
  });
  const container = await creation.catch((error: unknown) => {
    if (!/bind source path does not exist/.test(messageOf(error))) throw error;
  });
  await container?.start();
  return container !== undefined;
}

async function lastWords(container: Docker.Container): Promise<string> {
  let text = '';
  demultiplexer((_, bytes) => {
    text += bytes;
  })(Buffer.from(await container.logs({ stderr: true, tail: 20 })));
  return text.slice(-2000);
}

export async function connectToOwner({ docker, address }: Engine, id: string): Promise<Duplex> {
  const container = docker.getContainer(nameOf(id));
  const found = await unlessNotFound(container.inspect());
  if (!found || found.State.Dead || (found.State.Restarting && found.RestartCount > MAX_RESTARTS)) {
    throw new StudioError(
      'owner-died',
      `The run's owner on ${address} ${found ? 'cannot start' : 'is gone'}.`,
      'Its record was sealed with what had been fetched. Start the range again.',
      found && { details: { log_tail: await lastWords(container) } },
    );
  }
  if (!found.State.Running) {
    await container.start().catch((error: unknown) => {
      if (statusOf(error) !== 304) throw error;
    });
  }
  const connection: Duplex = new Duplex({
    read() {},
    write: (bytes, _, done) => void exec.write(bytes, () => done()),
    destroy(error, done) {
      exec.destroy();
      done(error);
    },
  });
  const options = { Cmd: OWNER_PROGRAM.connectArgv, AttachStdin: true };
  const exec = await execIn(container, options, (_, bytes) => connection.push(bytes));
  void closed(exec).then(() => connection.push(null));
  return connection;
}
