import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { StudioError } from '../../../core/base/errors.ts';
import { formatCount } from '../../../core/base/quantities.ts';
import { setting } from '../../../core/base/settings.ts';
import { vaultsFolder } from '../../../core/base/state-paths.ts';
import type { Encrypt } from '../../../core/storage/archive/age.ts';
import { locateRecord } from '../../../core/storage/folder/locate.ts';
import type { SealedVault, SealOptions } from '../../../core/storage/vault/seal.ts';
import { print, printJson, progress } from '../../output/print.ts';
import { requireOutside } from '../output-guard.ts';
import { collect, expectedSeals } from '../record-inputs.ts';
import { sealingFrom, showWithholding, withSealOptions } from '../seal-options.ts';
import { addVerify } from '../verify-command.ts';

interface RecordFlags {
  label?: string;
  operator?: string;
  authorization?: string;
  binding?: string;
}

async function encryption(
  recipients: string[] | undefined,
  withPassphrase: boolean | undefined,
): Promise<Encrypt | undefined> {
  if (!recipients && !withPassphrase) return undefined;
  const { encrypter } = await import('../../../core/storage/archive/age.ts');
  if (recipients && !withPassphrase) return encrypter({ recipients });
  const passphrase = setting('PASSPHRASE');
  if (passphrase && !recipients) return encrypter({ passphrase });
  const hint = 'Give --encrypt-to, or --passphrase with RANGE_STUDIO_PASSPHRASE set.';
  throw new StudioError(
    'invalid-input',
    'An archive is encrypted to recipients or with a passphrase.',
    hint,
  );
}

/** Finds the subject now, so that a wrong name fails before a password is asked for. */
async function sealerOf(
  subject: string,
  flags: RecordFlags,
): Promise<(options: SealOptions) => Promise<SealedVault>> {
  const { findEngagement, requireEngagement } = await import('../../../core/engagement/store.ts');
  const canBePath = /[\\/:]/.test(subject) || existsSync(subject);
  const engagement = await (canBePath ? findEngagement : requireEngagement)(subject);
  if (engagement) {
    const { sealEngagement } = await import('../../../core/engagement/seal.ts');
    return (options) => sealEngagement(engagement, options);
  }
  const record = await locateRecord(subject);
  const { sealRecord } = await import('../../../core/storage/vault/seal-record.ts');
  const { accountName } = await import('../../../core/engagement/approvals.ts');
  const {
    label = basename(record),
    operator = accountName(),
    authorization = 'not stated',
    binding,
  } = flags;
  const expectSeals = binding === undefined ? undefined : await expectedSeals([], binding, record);
  return (options) =>
    sealRecord(record, { label, operator, authorization }, { ...options, expectSeals });
}

export function register(program: Command): void {
  const vault = program
    .command('vault')
    .description('make a signed vault of evidence, and verify one');
  const command = vault
    .command('seal')
    .description("make a signed, read-only vault of an engagement or of a range's record")
    .argument('<subject>', "an engagement's id, or a record's folder")
    .option('-o, --out <folder>', 'where to make it (default: vaults in the state folder)')
    .option('--archive', 'make one tar.gz')
    .option('--encrypt-to <recipient>', 'encrypt that archive to an age key; repeatable', collect)
    .option('--passphrase', 'encrypt that archive with RANGE_STUDIO_PASSPHRASE')
    .option('--label <text>', 'for a record: what it is')
    .option('--operator <name>', 'for a record: who ran it (default: your account)')
    .option('--authorization <text>', 'for a record: who allowed it')
    .option('--binding <file>', 'for a record: the binding that it must match');
  withSealOptions(command).action(
    async (subject, { out, archive, encryptTo, passphrase, json, ...flags }) => {
      if (out !== undefined && existsSync(subject)) requireOutside(out, subject);
      const seal = await sealerOf(subject, flags);
      const encrypt = await encryption(encryptTo, passphrase);
      const sealed = await seal({
        into: out ?? vaultsFolder(),
        archive,
        encrypt,
        ...(await sealingFrom(flags)),
      });
      if (json) return printJson(sealed);
      showWithholding(sealed.withholding);
      progress(
        `Sealed ${formatCount(sealed.entries, 'entry', 'entries')} and ${formatCount(sealed.items, 'item')} with key ${sealed.signer.slice(0, 12)}.`,
      );
      print(sealed.vault);
    },
  );
  addVerify(vault);
}
