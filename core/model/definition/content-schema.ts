import { z } from 'zod';
import { quote } from './diagnostics.ts';
import { flag, list, optionalText, port, rule, scalar, text } from './fields.ts';

const note = optionalText('A remark for authors; it has no effect.');

export const userSchema = z.strictObject({
  name: text('The account name.'),
  password: optionalText('Its password, as scenario content.'),
  groups: list(z.string(), 'The groups it belongs to.'),
  note,
});

export const serviceSchema = z.strictObject({
  name: text('A name that is unique on this host.'),
  port: port.optional().describe('The port it listens on.'),
  version: optionalText('The version that should run, in quotes.'),
  package: optionalText('The package that provides it.'),
  credentials: z
    .strictObject({ user: text('The account name.'), password: text('Its password.') })
    .optional()
    .describe('A login that the service accepts.'),
  note,
});

export const vulnerabilitySchema = z.strictObject({
  id: text('A short name for the weakness.'),
  description: text('What is weak, and how.'),
  cve: optionalText('Its CVE number, if it has one.'),
  service: optionalText('The service on this host that has it.'),
});

export const misconfigurationSchema = z.strictObject({
  id: text('A short name for the mistake.'),
  description: text('What is set wrongly.'),
});

export const dataSchema = z.strictObject({
  path: text('Where the file is in the guest.'),
  description: optionalText('What it holds.'),
  sensitive: flag('Whether it is worth stealing.'),
});

export const hostDefenseSchema = z.strictObject({
  defender: z.boolean().optional().describe('Whether Microsoft Defender is on.'),
  firewall: z.boolean().optional().describe("Whether the guest's own firewall is on."),
  windows_update: z.boolean().optional().describe('Whether Windows Update is on.'),
});

export const provisioningStepSchema = z.strictObject({
  recipe: text('The recipe to run.'),
  version: optionalText('The exact version it must have, in quotes.'),
  vars: z.record(z.string(), scalar).default({}).describe("Values for the recipe's inputs."),
});

const activityScript = z.string().check(
  rule((script) => {
    if (script !== '' && !/^[/\\]|(^|[/\\])\.\.([/\\]|$)/.test(script)) return undefined;
    const message = `${quote(script)} is not a path inside activities/.`;
    const hint = 'Write a relative path with no "..".';
    return { code: 'invalid-scheduled-activity', message, hint };
  }),
);

const activitySchedule = z.string().check(
  rule((schedule) => {
    if (/^(@boot|every [1-9]\d*[smh])$/.test(schedule)) return undefined;
    const message = `${quote(schedule)} is not a schedule.`;
    const hint = 'Write "@boot", or an interval such as "every 30s", "every 5m" or "every 1h".';
    return { code: 'invalid-scheduled-activity', message, hint };
  }),
);

export const scheduledActivitySchema = z.strictObject({
  script: activityScript.describe('The script to run, relative to activities/.'),
  schedule: activitySchedule.optional().describe('"@boot", or "every" and 30s, 5m or 1h.'),
  user: optionalText('Who runs it. Omitted: root.'),
  note,
});

export const defenseSchema = z.strictObject({
  tier: z
    .enum(['D0', 'D1', 'D2', 'D3', 'D4', 'D5'])
    .describe('D0 none, D1 hardening, D2 detection, D3 scripted response, D4 EDR, D5 adaptive.'),
  description: optionalText('What the defenders have and do.'),
  telemetry: list(
    z.strictObject({
      source: text('The guest that is observed.'),
      collector: text('What observes it.'),
      sink: text('The guest that receives the observations.'),
    }),
    'Which guests report, and to where.',
  ),
});

const directoryUserSchema = userSchema.extend({
  spns: list(z.string(), 'Its service principal names.'),
});

const directoryAclSchema = z.strictObject({
  principal: text('Who holds the right.'),
  target: text('The object it is held over.'),
  right: z
    .enum([
      'GenericAll',
      'GenericWrite',
      'WriteDacl',
      'WriteOwner',
      'ForceChangePassword',
      'SelfMembership',
      'AddMember',
    ])
    .describe('The right that is held.'),
});

const domainSchema = z.strictObject({
  name: text("The domain's DNS name."),
  netbios: text('Its NetBIOS name.'),
  dc: text('The host that is its controller.'),
  parent: optionalText('The domain above it.'),
  users: list(directoryUserSchema, "The domain's accounts."),
  acls: list(directoryAclSchema, 'Rights that one object holds over another.'),
});

export const activeDirectorySchema = z.strictObject({
  forest: text("The forest's root domain."),
  domains: z.array(domainSchema).min(1).describe('The domains of the forest.'),
});
