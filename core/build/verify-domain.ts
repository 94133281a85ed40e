/** Compares `active_directory` with what a Samba controller holds, and tries each member's join. */

import type { Verification } from '../format/build/manifest.ts';
import { DOMAIN_RIGHTS, type Domain } from '../model/definition/domain.ts';
import type { Channel } from '../runtime/channel/channel.ts';
import { exec } from '../runtime/channel/operations.ts';
import type { Checked } from './verify-content.ts';

const BUDGET_MS = 120_000;

// Reads the domain from stdin, and reports what the directory says of each user and right.
const OBSERVE = `
import json, sys
from ldb import binary_encode
from samba.auth import system_session
from samba.credentials import Credentials
from samba.dcerpc import security
from samba.ndr import ndr_unpack
from samba.param import LoadParm
from samba.samdb import SamDB
domain = json.loads(sys.stdin.readline())
settings = LoadParm(); settings.load_default()
db = SamDB(session_info=system_session(), lp=settings)
def find(name):
    wanted = ['memberOf', 'servicePrincipalName', 'unicodePwd', 'objectSid', 'nTSecurityDescriptor', 'primaryGroupID']
    query = '(objectClass=domainDNS)' if name.lower() == domain['name'].lower() else '(sAMAccountName=%s)' % binary_encode(name)
    return next(iter(db.search(db.domain_dn(), expression=query, attrs=wanted)), None)
def user(declared):
    found = find(declared['name'])
    if found is None: return None
    login = Credentials(); login.set_password(declared.get('password', ''))
    groups = [str(db.search(str(dn), 0, attrs=['sAMAccountName'])[0]['sAMAccountName']) for dn in found.get('memberOf', [])]
    return {'groups': groups + ['Domain Users'] * (str(found.get('primaryGroupID')) == '513'),
            'spns': [str(spn) for spn in found.get('servicePrincipalName', [])],
            'hasPassword': bytes(found.get('unicodePwd', [b''])[0]) == login.get_nt_hash()}
def grants(acl):
    holder, target = find(acl['principal']), find(acl['target'])
    if holder is None or target is None: return []
    sid = ndr_unpack(security.dom_sid, holder['objectSid'][0])
    aces = ndr_unpack(security.descriptor, target['nTSecurityDescriptor'][0]).dacl.aces
    return [{'mask': ace.access_mask, 'guid': str(ace.object.type) if ace.type == 5 else None}
            for ace in aces if ace.trustee == sid and ace.type in (0, 5)]
print(json.dumps({'name': db.domain_dns_name(), 'netbios': settings.get('workgroup'),
                  'users': [user(one) for one in domain['users']], 'acls': [grants(one) for one in domain['acls']]}))`;

interface Observed {
  name: string;
  netbios: string;
  users: ({ groups: string[]; spns: string[]; hasPassword: boolean } | null)[];
  acls: { mask: number; guid: string | null }[][];
}

const lacking = (wanted: string[], held: string[]): string[] =>
  wanted.filter((one) => !held.some((other) => other.toLowerCase() === one.toLowerCase()));

function userProblem(
  { password, groups, spns }: Domain['users'][number],
  found: Observed['users'][number] | undefined,
): string | undefined {
  if (!found) return 'there is no such account';
  if (password !== undefined && !found.hasPassword) return 'it has another password';
  const missing = [...lacking(groups, found.groups), ...lacking(spns, found.spns)];
  return missing.length > 0 ? `it lacks ${missing.join(', ')}` : undefined;
}

/** Each `loc` is within the domain. */
export async function checkDomain(
  channel: Channel,
  domain: Domain,
  signal: AbortSignal,
): Promise<Checked[]> {
  const input = Buffer.from(`${JSON.stringify(domain)}\n`);
  const options = { input, budgetMs: BUDGET_MS, signal };
  const { rc, stdout, stderr } = await exec(channel, ['python3', '-c', OBSERVE], options);
  const result = (name: string, declared: string, problem: string | undefined): Verification => ({
    guest: channel.guest,
    kind: 'directory',
    name,
    ok: problem === undefined,
    declared,
    observed: problem ?? 'the directory has it',
  });
  const identity = `the domain ${domain.netbios}`;
  if (rc !== 0) {
    const cause = stderr.toString().trim().split('\n').at(-1)?.slice(0, 300);
    return [{ result: result(domain.name, identity, `it cannot be read: ${cause}`), loc: [] }];
  }
  const seen = JSON.parse(stdout.toString()) as Observed;
  const isOther = lacking([domain.name, domain.netbios], [seen.name, seen.netbios]).length > 0;
  const other = isOther ? `it is ${seen.name}, or ${seen.netbios}` : undefined;
  return [
    { result: result(domain.name, identity, other), loc: [] },
    ...domain.users.map((user, index) => {
      const declared = ['an account', ...user.groups, ...user.spns].join(', ');
      const problem = userProblem(user, seen.users[index]);
      return { result: result(user.name, declared, problem), loc: ['users', index] };
    }),
    ...domain.acls.map(({ principal, target, right }, index) => {
      const { mask, guid = null } = DOMAIN_RIGHTS[right];
      const isHeld = seen.acls[index]?.some(
        (ace) => (ace.mask & mask) === mask && ace.guid === guid,
      );
      const problem = isHeld ? undefined : 'no entry grants it';
      return {
        result: result(`${principal} over ${target}`, right, problem),
        loc: ['acls', index],
      };
    }),
  ];
}

export async function checkMembership(
  channel: Channel,
  domain: Domain,
  signal: AbortSignal,
): Promise<Checked> {
  const options = { budgetMs: BUDGET_MS, signal };
  const { rc, stdout, stderr } = await exec(channel, ['net', 'ads', 'testjoin'], options);
  const observed = `${stderr}${stdout}`.trim().split('\n').at(-1)?.slice(0, 300) ?? '';
  const declared = 'a member of the domain';
  return {
    result: {
      guest: channel.guest,
      kind: 'directory',
      name: domain.name,
      ok: rc === 0,
      declared,
      observed,
    },
    loc: [],
  };
}
