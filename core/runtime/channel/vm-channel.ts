import { messageOf, type StudioError } from '../../base/errors.ts';
import type { AgentSession } from './agent-session.ts';
import { SERVICE_USER } from './channel.ts';
import type { GuestProcess } from './guest-process.ts';
import { ProcessChannel, type ProcessRequest } from './process-channel.ts';

const DEFAULT_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
/** The agent drops a connection whose command is longer. */
const MAX_COMMAND_BYTES = 9000;

export interface VmAccess {
  /** The agent's session. It throws, saying why, when there is none to be had. */
  session(): Promise<AgentSession>;
  consoleTail(): string;
  /** What the image gives every program, as `NAME=VALUE`. */
  environment: string[];
  folder: string;
  /** Who the image's own program runs as. */
  user: string;
}

/** A request as enter.pl reads it. */
export function enterRequest(
  { argv, user, env }: Pick<ProcessRequest, 'argv' | 'user' | 'env'>,
  { environment, folder }: Pick<VmAccess, 'environment' | 'folder'>,
): Buffer {
  const own = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const variables = [`PATH=${DEFAULT_PATH}`, ...environment, ...own];
  const fields = [user, folder, String(variables.length), ...variables, ...argv];
  return Buffer.concat(
    fields.flatMap((field) => {
      const length = Buffer.alloc(4);
      length.writeUInt32BE(Buffer.byteLength(field));
      return [length, Buffer.from(field)];
    }),
  );
}

/** Programs are started by the VM's agent, over virtio-serial. */
export class VmChannel extends ProcessChannel {
  protected readonly backstopMs = 20_000;
  protected readonly detachMs = 500;
  protected readonly canEndInput = true;
  readonly #vm: VmAccess;

  constructor(guest: string, vm: VmAccess) {
    super(guest);
    this.#vm = vm;
  }

  protected async start(given: ProcessRequest): Promise<GuestProcess> {
    const request = given.user === SERVICE_USER ? { ...given, user: this.#vm.user } : given;
    const session = await this.#vm.session();
    const { terminal, hasInput } = request;
    // A terminal would echo and edit what is written to it, so its request goes in the command.
    const bytes = enterRequest(request, terminal ? this.#briefly() : this.#vm);
    const command = terminal ? `hex ${bytes.toString('hex')}` : `stdin ${bytes.length}`;
    if (command.length > MAX_COMMAND_BYTES) throw this.failure('unable to find user', request.user);
    const child = await session.start(command, terminal).catch((error: unknown) => {
      throw this.failure(messageOf(error));
    });
    if (!terminal) child.stdin.write(bytes);
    if (!hasInput) child.stdin.end();
    return child;
  }

  protected override failure(cause: string, user?: string): StudioError {
    return super.failure(cause, user, { log_tail: this.#vm.consoleTail() });
  }

  /** Leaves room in the command for any user's name. */
  #briefly(): Pick<VmAccess, 'environment' | 'folder'> {
    let room = 3000;
    const fits = (variable: string): boolean => {
      room -= Buffer.byteLength(variable) + 4;
      return room >= 0;
    };
    const folder = fits(this.#vm.folder) ? this.#vm.folder : '/';
    return { folder, environment: this.#vm.environment.filter(fits) };
  }
}
