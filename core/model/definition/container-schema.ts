/** How a container guest starts, beyond what its image says: `containers` in range.studio.yaml. */
import { z } from 'zod';
import { quote } from './diagnostics.ts';
import { filledText, ip, optionalText, rule } from './fields.ts';

/** What a guest may be given. Any other would let it reach past its own namespaces. */
export const EXTRA_CAPABILITIES = ['IPC_LOCK', 'NET_BROADCAST'] as const;
export const GUEST_CAPABILITIES = [
  'AUDIT_WRITE',
  'CHOWN',
  'DAC_OVERRIDE',
  'FOWNER',
  'FSETID',
  'KILL',
  'NET_ADMIN',
  'NET_BIND_SERVICE',
  'NET_RAW',
  'SETFCAP',
  'SETGID',
  'SETPCAP',
  'SETUID',
  'SYS_CHROOT',
] as const;

/** The kernel settings that each guest has a copy of. */
export const OWN_SYSCTL = /^((net|fs\.mqueue)(\.[\w-]+)+|kernel\.(sem|(shm|msg)\w+))$/;
export const HOST_NAME = /^(?=.{1,253}$)[\w-]{1,63}(\.[\w-]{1,63})*\.?$/;
const INTERFACE_NAME = /^(?!lo$)[A-Za-z][\w-]{0,14}$/;
export const MAX_PROCESSES = 4096;

function matching(pattern: RegExp, what: string, hint: string): z.ZodString {
  return z.string().check(
    rule((value) => {
      if (pattern.test(value)) return undefined;
      return { code: 'invalid-value', message: `${quote(value)} is not ${what}.`, hint };
    }),
  );
}

/** A mapping whose keys are checked too, with the fault placed at the key. */
function keyedBy<Value extends z.ZodType>(
  key: z.ZodString,
  value: Value,
): z.ZodRecord<z.ZodString, Value> {
  return z.record(z.string(), value).check(
    rule((mapping) =>
      Object.keys(mapping).flatMap((name) => {
        const issue = key.safeParse(name).error?.issues[0];
        const problem = issue?.code === 'custom' ? issue.params : undefined;
        const { code, message, hint } = problem ?? {};
        return problem ? [{ code, message, hint, loc: [name], atKey: true }] : [];
      }),
    ),
  );
}

const plain = matching(/^[^\0]*$/, 'text that a program can be given', 'Remove its NUL character.');
const argv = z.array(plain);
const guestPath = matching(
  /^\/(?!\.range-studio(\/|$))(?!(.*\/)?\.\.(\/|$))[^\0]*[^\0/][^\0]*$/,
  'a full path below the root of the guest',
  'Start it with "/", and leave out "..".',
);
const rangePath = matching(
  /^(?![/\\]|[A-Za-z]:)(?!(.*[/\\])?\.\.([/\\]|$))[^\0]+$/,
  "a path inside the range's folder",
  'Copy it into that folder, and give its path from there.',
);
const hostName = matching(HOST_NAME, 'a host name', 'Use letters, digits, hyphens and dots.');
const variables = keyedBy(matching(/^[^=\0]+$/, "a variable's name", 'Leave out "=".'), plain);
const seconds = (description: string): z.ZodOptional<z.ZodNumber> =>
  z.number().min(0).max(86_400).optional().describe(description);
const switched = (description: string): z.ZodOptional<z.ZodBoolean> =>
  z.boolean().optional().describe(description);

const build = z.strictObject({
  context: rangePath.describe("The folder to build from, within the range's folder."),
  dockerfile: rangePath.optional().describe('The Dockerfile. Omitted, the one in the context.'),
  target: optionalText('The stage to build. Omitted, the last.'),
  args: variables.optional().describe('Values for its ARG lines.'),
});

const mount = z
  .strictObject({
    target: guestPath.describe('Where the guest finds it.'),
    source: rangePath.optional().describe("A file or folder in the range's folder, to copy in."),
    volume: matching(/^[\w.-]{1,200}$/, "a volume's name", 'Use letters, digits, ".", "_" and "-".')
      .optional()
      .describe('A volume, shared by the guests that name it. Each run starts with a new one.'),
    content: optionalText('The text of a file.'),
    read_only: switched('Whether the guest is kept from changing it.'),
    no_copy: switched('Whether a volume starts empty, rather than with what the image has there.'),
    mode: matching(/^[0-7]{3,4}$/, 'an octal mode', 'Write it in quotes, such as "0440".')
      .optional()
      .describe("A file's permissions, in octal."),
    uid: z.int().min(0).optional().describe("A file's owner."),
    gid: z.int().min(0).optional().describe("A file's group."),
  })
  .check(
    rule(({ source, volume, content }) => {
      if ([source, volume, content].filter((given) => given !== undefined).length < 2) return;
      const message = 'A mount has one of "source", "volume" and "content", and this has several.';
      return { code: 'mount-source-ambiguous', message, hint: 'Keep one of them.' };
    }),
  );

const healthcheck = z.strictObject({
  disable: switched("Whether to skip the check, the image's own included."),
  test: argv.optional().describe('A command that exits 0 once the guest is healthy.'),
  interval_s: seconds('The time allowed for each retry. Omitted, 30.'),
  timeout_s: seconds('How long one try may take. Omitted, 30.'),
  retries: z.int().min(1).optional().describe('How many tries may fail. Omitted, 3.'),
  start_period_s: seconds('How long failures do not count.'),
});

const afterStart = z.strictObject({
  command: argv.min(1).describe('The program and its arguments.'),
  user: optionalText("Omitted, the guest's own user."),
  working_dir: optionalText("Omitted, the guest's own working folder."),
  environment: variables.optional().describe('More variables.'),
});

const limit = z.strictObject({
  soft: z.int().min(-1).describe('The limit, or -1 for none.'),
  hard: z.int().min(-1).describe('How far a program may raise it.'),
});

export const containerSchema = z
  .strictObject({
    build: build.describe("A Dockerfile that makes the guest's image."),
    entrypoint: argv.describe("The program, in place of the image's."),
    command: argv.describe("The entrypoint's arguments, or else the program."),
    environment: variables.describe('Variables for every program in the guest.'),
    user: filledText('Who runs the program: a name or number, with ":group" if need be.'),
    group_add: z.array(z.string()).describe('More groups for that user.'),
    working_dir: matching(/^\//, 'a full path', 'Start it with "/".').describe('Where it starts.'),
    mounts: z.array(mount).describe('Files, folders and volumes.'),
    tmpfs: keyedBy(guestPath, z.string()).describe('Folders in memory, with their mount options.'),
    healthcheck: healthcheck.describe('How to tell that the guest is ready.'),
    depends_on: z
      .record(z.string(), z.enum(['started', 'healthy', 'completed']))
      .describe('The guests that go first, and how far each must get.'),
    restart: z.enum(['always', 'on-failure']).describe('When a program that ends starts again.'),
    max_restarts: z.int().min(1).describe('How often it does.'),
    after_start: z.array(afterStart).describe('Commands to run once the program has started.'),
    network_of: filledText('The guest whose interfaces and addresses this one shares.'),
    interface_names: z
      .record(z.string(), matching(INTERFACE_NAME, "an interface's name", 'Use one like eth1.'))
      .describe('The name of its interface on each network.'),
    hostname: hostName.describe('Its exact host name, dots and all.'),
    extra_hosts: keyedBy(hostName, z.union([ip, z.array(ip).min(1)])).describe(
      'Names for its /etc/hosts, each with an address or a list of them.',
    ),
    dns: z.array(ip).describe("Resolvers to ask after the range's own."),
    dns_search: z.array(hostName).describe('More domains to search.'),
    dns_options: z
      .array(matching(/^[\w:-]+$/, "a resolver's option", 'Write one like ndots:2.'))
      .describe('Options for its resolver.'),
    sysctls: keyedBy(
      matching(OWN_SYSCTL, "a setting of the guest's own", 'Use one that starts with "net.".'),
      matching(/^[\w ,.-]+$/, "a kernel setting's value", 'Use numbers or words.'),
    ).describe('Kernel settings of its own.'),
    ulimits: z.record(z.string(), limit).describe('Limits on its processes, such as nofile.'),
    max_processes: z.int().min(1).max(MAX_PROCESSES).describe('The most processes at once.'),
    shm_size_mb: z.int().min(1).describe('The size of /dev/shm.'),
    cap_add: z.array(z.enum(EXTRA_CAPABILITIES)).describe('More capabilities.'),
    cap_drop: z.array(z.enum(GUEST_CAPABILITIES)).describe('Capabilities to take away.'),
    no_new_privileges: z.boolean().describe('Whether setuid programs lose their effect.'),
    init: z.boolean().describe('Whether a small init runs the program, and reaps orphans.'),
    tty: z.boolean().describe('Whether the program has a terminal. Omitted, it has.'),
    stdin_open: z.boolean().describe('Whether its input stays open. Omitted, it does.'),
    stop_signal: filledText('The signal that asks it to stop.'),
    stop_grace_s: z.number().min(0).max(3600).describe('How long it may take to stop.'),
  })
  .partial();

export type ContainerSettings = z.output<typeof containerSchema>;
export type Mount = z.output<typeof mount>;
export type DockerfileBuild = z.output<typeof build>;
export type Healthcheck = z.output<typeof healthcheck>;
