import { z } from 'zod';
import {
  activeDirectorySchema,
  dataSchema,
  defenseSchema,
  hostDefenseSchema,
  misconfigurationSchema,
  provisioningStepSchema,
  scheduledActivitySchema,
  serviceSchema,
  userSchema,
  vulnerabilitySchema,
} from './content-schema.ts';
import {
  aclService,
  cidr,
  egressEntry,
  flag,
  ip,
  list,
  optionalText,
  port,
  rule,
  text,
} from './fields.ts';
import { variableSchema } from './variables.ts';

const NAME_RULE = 'Lowercase letters, digits, ".", "_" and "-"; unique among networks and guests.';

const egressPolicySchema = z.strictObject({
  allow: z
    .array(egressEntry)
    .describe('Outside destinations: a subnet or address, optionally followed by :tcp/443.'),
});

const dnsSchema = z.strictObject({
  records: z
    .array(
      z.strictObject({
        name: text('The name to answer. One without dots also answers under <network>.internal.'),
        ip: ip.optional().describe('The answer. Omitted: the address of the guest of that name.'),
      }),
    )
    .optional()
    .describe("Names that the range's own DNS server answers."),
  nameservers: z.array(ip).optional().describe('Further resolvers, asked last.'),
  authoritative: z.array(z.string()).optional().describe('Guests that serve DNS, asked first.'),
  forwarder: ip.optional().describe('An upstream resolver, for recipes to configure.'),
});

const networkSchema = z
  .strictObject({
    name: text(NAME_RULE),
    cidr: cidr.describe('The subnet, such as 10.0.0.0/24.'),
    mode: z
      .enum(['isolated', 'nat', 'routed'])
      .describe('The way out: none, translated to what egress allows, or open and untranslated.'),
    dhcp: flag("Whether guests get their planned addresses from the range's DHCP server."),
    dns: dnsSchema.optional().describe('Names and resolvers on this network.'),
    gateway: optionalText('The router that is the default gateway; needed when there are several.'),
    egress: egressPolicySchema.optional().describe('What a nat network may reach outside.'),
    pcap: z.strictObject({}).optional().describe('Has no effect: every network is captured.'),
  })
  .check(
    rule(({ egress, mode }) => {
      if (!egress || mode === 'nat') return undefined;
      const message = `Only a nat network can have "egress", and this one is ${mode}.`;
      return {
        code: 'egress-requires-nat',
        loc: ['egress'],
        message,
        hint: 'Set "mode: nat", or remove "egress".',
      };
    }),
  );

const interfaceSchema = z.strictObject({
  network: text('The network it is attached to.'),
  ip: ip.optional().describe('A fixed address. Omitted: the next free one.'),
  mac: optionalText('A fixed MAC address. Omitted: derived from the names.'),
});

const osSchema = z.strictObject({
  type: z.enum(['linux', 'windows']).describe('The family of operating system.'),
  distro: optionalText('The distribution or edition.'),
  version: optionalText('Its version, in quotes.'),
});

const resources = z
  .strictObject({
    cpus: z.int().min(1).describe('Processors.'),
    memory_mb: z.int().min(64).describe('Memory in MiB.'),
    disk_gb: z.int().min(1).optional().describe('Disk in GiB. Omitted: 10.'),
  })
  .optional()
  .describe('What the guest may use. Omitted: 1 CPU, 1024 MiB and 10 GiB.');

const diskSchema = z
  .strictObject({
    size_gb: z.int().min(1).optional().describe('The size in GiB of a blank disk.'),
    source: optionalText('The image that fills the disk.'),
    bus: z.enum(['virtio', 'ide']).default('virtio').describe('How it is attached.'),
  })
  .check(
    rule(({ size_gb, source }) => {
      if ((size_gb === undefined) !== (source === undefined)) return undefined;
      const message = 'A disk needs exactly one of "size_gb" and "source".';
      return { code: 'invalid-type', message, hint: 'Give a size for a blank disk, or an image.' };
    }),
  );

const hardwareSchema = z.strictObject({
  firmware: z.enum(['bios', 'uefi', 'uefi-secure']).default('bios').describe('What boots it.'),
  machine: z.enum(['q35', 'pc']).default('q35').describe('The chipset.'),
  nic_model: z.enum(['virtio', 'e1000']).default('virtio').describe('The network card.'),
  video: z.enum(['vga']).optional().describe('A display adapter.'),
  tpm: flag('Whether it has a TPM.'),
  disks: list(diskSchema, 'Further disks: at most 14 on virtio and 4 on ide.'),
});

const readiness = z
  .union([
    z.enum(['process']),
    z.strictObject({
      tcp: port.describe('The port that opens once the guest is ready.'),
      timeout: z.int().min(30).max(7200).optional().describe('Seconds to wait for it.'),
    }),
  ])
  .default('process')
  .describe('When an opaque guest counts as ready: once it runs, or once a port opens.');

const vmm = z.enum(['qemu', 'cloud-hypervisor']);
const guestVmm = vmm.default('qemu').describe('The hypervisor asked for when it runs as a VM.');
const opaque = flag('A sealed appliance: nothing is configured, planted or run in it.');
const users = list(userSchema, 'Accounts that its recipes create.');
const provisioning = list(provisioningStepSchema, 'The recipes that build it, in order.');

export const hostSchema = z.strictObject({
  name: text(NAME_RULE),
  os: osSchema.describe('The operating system.'),
  image: text('The image it starts from: a catalog name, a local image or an OCI reference.'),
  interfaces: z.array(interfaceSchema).min(1).describe('Its networks, as eth0, eth1 and so on.'),
  hostname: optionalText('The name inside the guest. Omitted: its name.'),
  fqdn: optionalText('Its fully qualified domain name.'),
  resources,
  vmm: guestVmm,
  roles: list(z.string(), 'Labels that tell its recipes what it is for.'),
  users,
  services: list(serviceSchema, 'What listens on it once built.'),
  vulnerabilities: list(vulnerabilitySchema, 'Weaknesses that it is meant to have.'),
  misconfigurations: list(misconfigurationSchema, 'Mistakes that it is meant to have.'),
  data: list(dataSchema, 'Files that it is meant to hold.'),
  defense: hostDefenseSchema.optional().describe('Its own protections.'),
  provisioning,
  scheduled_activity: list(scheduledActivitySchema, 'Scripts that imitate ordinary use.'),
  hardware: hardwareSchema.optional().describe('The virtual hardware of a VM.'),
  opaque,
  readiness,
  nested_virtualization: flag('Whether it may run VMs of its own.'),
});

const aclRuleSchema = z
  .strictObject({
    from: text('The source: a network, a guest, a subnet or an address.'),
    to: text('The destination: a network, a guest, a subnet or an address.'),
    allow: z.array(aclService).optional().describe('Services to pass: icmp, tcp/22, udp/1-1024.'),
    deny: z.array(aclService).optional().describe('Services to drop, ahead of later rules.'),
  })
  .check(
    rule(({ allow, deny }) => {
      if ((allow === undefined) !== (deny === undefined)) return undefined;
      const message = 'A rule needs exactly one of "allow" and "deny".';
      const hint = allow ? 'Split it into two rules.' : 'Add one, such as "allow: [tcp/22]".';
      return { code: 'invalid-deny-rule', message, hint };
    }),
  );

const routeSchema = z.strictObject({
  to: cidr.describe('The destination subnet.'),
  via: ip.describe("The next hop, on one of the router's networks."),
});

const routerSchema = z.strictObject({
  name: text(NAME_RULE),
  interfaces: z.array(interfaceSchema).min(2).describe('The networks it joins.'),
  os: osSchema.optional().describe('The operating system. Omitted: Linux.'),
  image: optionalText('The image it starts from. Omitted: debian.'),
  resources,
  vmm: guestVmm,
  routes: list(routeSchema, 'How it reaches other networks. Routes are never inferred.'),
  acl: list(aclRuleSchema, 'The first match decides. With any rule, the default is to drop.'),
  users,
  provisioning,
  opaque,
  readiness,
});

const ATTACK_BOX_KEYS = ['image', 'resources', 'interfaces', 'vmm', 'provisioning'] as const;

const attackerSchema = z
  .strictObject({
    entry: z
      .enum(['external', 'assumed-breach', 'operator'])
      .describe('A label for how the attacker got in.'),
    egress: z
      .union([z.enum(['none', 'open']), egressPolicySchema])
      .default('none')
      .describe('What the foothold may reach outside, whatever its networks allow.'),
    host: optionalText('A host to start on, instead of an attack box.'),
    interfaces: z.array(interfaceSchema).optional().describe("The attack box's networks."),
    name: z.string().default('attacker').describe("The attack box's name."),
    image: optionalText("The attack box's image. Omitted: attack."),
    resources,
    vmm: vmm.optional().describe('The hypervisor asked for when it runs as a VM.'),
    provisioning,
  })
  .check(
    rule((attacker) => {
      if (attacker.host === undefined) {
        if (attacker.interfaces?.length) return undefined;
        const message = 'The attacker has nowhere to start.';
        const hint = 'Give it "interfaces" for an attack box, or "host" to start on a host.';
        return { code: 'attacker-no-foothold', message, hint };
      }
      const extra = ATTACK_BOX_KEYS.filter((key) =>
        key === 'provisioning' ? attacker[key].length > 0 : attacker[key] !== undefined,
      );
      if (extra.length === 0) return undefined;
      const message = `An attacker that starts on a host has no ${extra.join(' or ')} of its own.`;
      const hint = `Remove either "host" or ${extra.join(' and ')}.`;
      return { code: 'attacker-foothold-conflict', message, hint };
    }),
  );

/** range.yaml. The validator, the JSON Schema and the editor's forms all come from this. */
export const rangeSchema = z.strictObject({
  range: z
    .strictObject({
      name: text('Lowercase letters, digits, "_" and "-"; at most 47 characters.'),
      description: text('What the range is for.'),
      schema_version: z
        .enum(['0.1', '0.2', '0.3'])
        .default('0.1')
        .describe('The version of the language, in quotes. Every key works in each.'),
    })
    .describe('What the range is called.'),
  networks: z.array(networkSchema).min(1).describe('The network segments.'),
  routers: list(routerSchema, 'Guests that forward between networks.'),
  hosts: z.array(hostSchema).min(1).describe('The machines in the scenario.'),
  attacker: attackerSchema.describe('Where the player starts.'),
  defense: defenseSchema.optional().describe('How the range is defended.'),
  active_directory: activeDirectorySchema.optional().describe('The Active Directory forest.'),
  variables: z
    .record(z.string(), variableSchema)
    .default({})
    .describe('Values that the rest of the file refers to as {{name}}.'),
});

/** A definition as it is written, with defaults optional. */
export type RangeSpec = z.input<typeof rangeSchema>;
/** A definition that is validated, with variables substituted and defaults filled in. */
export type Range = z.output<typeof rangeSchema>;
export type Network = z.output<typeof networkSchema>;
export type Host = z.output<typeof hostSchema>;
export type Router = z.output<typeof routerSchema>;
export type Attacker = z.output<typeof attackerSchema>;
export type Interface = z.output<typeof interfaceSchema>;
export type ProvisioningStep = z.output<typeof provisioningStepSchema>;
