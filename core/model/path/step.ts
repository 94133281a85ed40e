/**
 * An attack path is a list of steps, each a weakness that leads to the next. A step of the library
 * (this file) says what it needs and gives. `footing` decides where it fits, `draw-step` writes it
 * into a range's ordinary files, `check-path` finds what later edits broke, and `generate` composes
 * whole ranges by drawing steps.
 */

import { z } from 'zod';
import {
  activeDirectorySchema,
  dataSchema,
  provisioningStepSchema,
  serviceSchema,
  userSchema,
} from '../definition/content-schema.ts';
import { port, rule, scalar } from '../definition/fields.ts';

/** What an attacker can come to hold, as a message names it. */
export const HOLDINGS = {
  account: 'a shell',
  root: 'a root shell',
  password: 'a password',
  key: 'an SSH key',
  'domain-login': 'a domain login',
} as const;

export type Holding = keyof typeof HOLDINGS;

export const isShell = (holding: Holding | undefined): boolean =>
  holding === 'account' || holding === 'root';

const holding = z.enum(Object.keys(HOLDINGS) as [Holding]);
const domain = activeDirectorySchema.shape.domains.element.shape;

export const stepSchema = z.strictObject({
  description: z.string(),
  needs: z
    .strictObject({
      ports: z.array(port).default([]),
      holds: holding.optional(),
      /** Whether any such holding would do, and not only the one that it is set up for. */
      any: z.boolean().default(false),
      host: z.enum(['controller', 'member']).optional(),
    })
    .check(
      rule(({ ports, holds }) => {
        if (ports.length > 0 !== isShell(holds)) return undefined;
        const message = 'A step needs either "ports", or to hold "account" or "root" on its host.';
        return { code: 'step-invalid', message, hint: 'Give it one of the two.' };
      }),
    ),
  gives: holding,
  login: z.enum(['new', 'weak', 'name', 'held']).default('new'),
  image: z.enum(['debian', 'debian-server', 'debian-samba']).default('debian-server'),
  task: z.string(),
  goal: z.record(z.string(), scalar),
  host: z
    .strictObject({
      users: z.array(userSchema).optional(),
      services: z.array(serviceSchema).optional(),
      data: z.array(dataSchema).optional(),
      provisioning: z.array(provisioningStepSchema).optional(),
    })
    .default({}),
  domain: z.strictObject({ users: domain.users, acls: domain.acls }).optional(),
});

type Written = z.input<typeof stepSchema>;

/** `host` and `domain` are as written, so that the range gets no spelt-out defaults. */
export interface Step extends Omit<z.output<typeof stepSchema>, 'host' | 'domain'> {
  name: string;
  host: NonNullable<Written['host']>;
  domain: NonNullable<Written['domain']>;
  /** Its part of the reference chain. */
  solve: string;
  /** Plants its goal's secret, where that is not a file. */
  plant?: string;
}

export const isLocal = ({ needs }: Step): boolean => needs.ports.length === 0;
