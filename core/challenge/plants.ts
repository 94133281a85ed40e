import { randomBytes } from 'node:crypto';
import { StudioError } from '../base/errors.ts';
import { sha256 } from '../base/sha256.ts';
import type { Stamp } from '../format/record/format.ts';
import type { PlantEvent } from '../format/streams/challenge.ts';
import { plantScriptOf } from '../model/definition/path-schema.ts';
import { type Channel, FILE_BUDGET_MS } from '../runtime/channel/channel.ts';
import { exec } from '../runtime/channel/operations.ts';
import type { LiveRange } from '../runtime/live-range.ts';
import type { Recorder } from '../runtime/recording/recorder.ts';
import { now } from '../storage/record/clock.ts';

const UNWIND_BUDGET_MS = 15_000;
/** A script may have to wait for its service to start. */
const SCRIPT_BUDGET_MS = 120_000;

// The content comes on stdin, which no process listing and no exec witness shows. The file is
// root's alone until it is whole.
const PLANT = `path=$1 owner=$2 mode=$3 size=$4
if [ -e "$path" ] || [ -L "$path" ]; then exit 10; fi
[ -d "\${path%/*}/" ] || exit 11
case $owner in root) ids=0:0 ;; *) ids=$(id -u -- "$owner"):$(id -g -- "$owner") || exit 12 ;; esac
umask 077
set -C
exec 3>"$path"
head -c "$size" >&3 && [ "$(stat -c %s -- "$path")" = "$size" ] &&
  chown "$ids" -- "$path" && chmod "$mode" -- "$path" && exit 0
rm -f -- "$path"
exit 1`;

// The range's script runs under the guest's own shell, and sees the end of the secret.
const PLANT_BY_SCRIPT = `head -c "$3" | env sh -c "$1" plant "$2"`;

export interface Placement {
  goal: string;
  guest: string;
  path: string;
  owner: string;
  mode: string;
  /** Shell text that puts the secret somewhere other than a file. It reads it from stdin. */
  script?: string;
}

type Planted = Omit<PlantEvent, 'event' | 'reason'>;

function explain(rc: number, stderr: string, { owner }: Placement): [string, string] {
  if (rc === 10) return ['it already exists', 'Remove it from the image, or choose another path.'];
  if (rc === 11) return ['its folder does not exist', "Create the folder in the host's recipe."];
  if (rc === 12) return [`there is no user "${owner}"`, "Create the user in the host's recipe."];
  const cause = stderr.trim().split('\n').at(-1)?.split(': ').at(-1) || `exit status ${rc}`;
  return [cause, 'Choose a path that root can write.'];
}

async function plantByScript(
  channel: Channel,
  placement: Placement,
  secret: Buffer,
): Promise<void> {
  const { goal, guest, path, script = '' } = placement;
  const argv = channel.script(PLANT_BY_SCRIPT, script, path, String(secret.length));
  const { rc, timedOut, stderr } = await exec(channel, argv, {
    input: secret,
    budgetMs: SCRIPT_BUDGET_MS,
  });
  if (rc === 0) return;
  const cause = timedOut
    ? `ran for more than ${SCRIPT_BUDGET_MS / 1000} s`
    : `exited with status ${rc}`;
  const tail = stderr.toString().replaceAll(secret.toString(), '[secret]').slice(-2000);
  throw new StudioError(
    'plant-failed',
    `The goal "${goal}" could not plant its secret on "${guest}": ${plantScriptOf(goal)} ${cause}.`,
    'The script runs as root just after boot, so have it wait for the service that it needs.',
    { details: { guest, log_tail: tail || undefined } },
  );
}

const disclosurePath = (goal: string): string => `/tmp/goal-${goal}-target`;

/** Puts a challenge's files into its guests, and takes them out again. */
export class Plants {
  readonly #range: LiveRange;
  readonly #recorder: Recorder;
  #planted: Planted[] = [];

  constructor(range: LiveRange, recorder: Recorder) {
    this.#range = range;
    this.#recorder = recorder;
  }

  /** Plants a new secret, and returns it with when planting began. */
  async secret(placement: Placement): Promise<{ secret: string; plantedAt: Stamp }> {
    const [secret, plantedAt] = [randomBytes(16).toString('hex'), now()];
    this.#recorder.addSecret(secret);
    await this.#plant('secret', placement, secret);
    if (placement.script === undefined)
      await this.#recorder.observers.watchFile(placement.guest, placement.path);
    return { secret, plantedAt };
  }

  /** Tells the player a value, in a file on the foothold. */
  disclose(goal: string, value: string): Promise<void> {
    const [guest, path] = [this.#range.plan.foothold.guest, disclosurePath(goal)];
    return this.#plant('target', { goal, guest, path, owner: 'root', mode: '644' }, value);
  }

  /** Never throws: a guest that has stopped keeps its files, and they are worth nothing now. */
  async unwind(reason: string): Promise<void> {
    const planted = this.#planted;
    this.#planted = [];
    const remove = async (guest: string): Promise<void> => {
      const files = planted.filter((plant) => plant.guest === guest);
      const { channel } = this.#range.guest(guest);
      const argv = channel.script('rm -f -- "$@"', ...files.map(({ path }) => path));
      if ((await exec(channel, argv, { budgetMs: UNWIND_BUDGET_MS })).rc !== 0) return;
      for (const file of files) {
        this.#recorder.note('plants', { event: 'unwound', reason, ...file });
      }
    };
    await Promise.allSettled([...new Set(planted.map(({ guest }) => guest))].map(remove));
  }

  async #plant(role: string, placement: Placement, content: string): Promise<void> {
    const { goal, guest, path, owner, mode } = placement;
    const { channel } = this.#range.guest(guest);
    const input = Buffer.from(content);
    const planted = {
      key: `${goal}/${role}`,
      goal,
      guest,
      path,
      sha256: sha256(input),
      size: input.length,
    };
    if (placement.script !== undefined) {
      await plantByScript(channel, placement, input);
      this.#recorder.note('plants', { event: 'planted', ...planted, by_script: true });
      return;
    }
    const argv = channel.script(PLANT, path, owner, mode, String(input.length));
    const { rc, stderr } = await exec(channel, argv, { input, budgetMs: FILE_BUDGET_MS });
    if (rc !== 0) {
      const [cause, hint] = explain(rc, stderr.toString(), placement);
      const message = `The goal "${goal}" could not plant ${path} on "${guest}": ${cause}.`;
      throw new StudioError('plant-failed', message, hint, { details: { guest } });
    }
    this.#planted.push(planted);
    this.#recorder.note('plants', { event: 'planted', ...planted });
  }
}
