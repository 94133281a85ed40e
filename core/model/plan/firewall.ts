import type { Service } from '../../base/service.ts';
import type { AclMatch, PlanAclRule } from './types.ts';

export function serviceMatch(service: Service): string {
  if (service.protocol === 'icmp') return 'ip protocol icmp';
  const { protocol, from, to } = service;
  return `${protocol} dport ${from === to ? from : `${from}-${to}`}`;
}

/** An nftables base chain, as indented lines. */
export function chain(hook: string, policy: 'accept' | 'drop', rules: string[]): string[] {
  const type = hook === 'postrouting' ? 'nat' : 'filter';
  return [
    `  chain ${hook} {`,
    `    type ${type} hook ${hook} priority 0; policy ${policy};`,
    ...rules.map((rule) => `    ${rule}`),
    '  }',
  ];
}

function endpointMatch(match: AclMatch, side: 'source' | 'destination'): string {
  if ('device' in match) return `${side === 'source' ? 'iifname' : 'oifname'} "${match.device}"`;
  return `ip ${side === 'source' ? 'saddr' : 'daddr'} { ${match.cidrs.join(', ')} }`;
}

/** A router's ACL as nftables lines. An empty list forwards everything, and needs none. */
export function routerRuleset(acl: PlanAclRule[]): string[] {
  if (acl.length === 0) return [];
  const entries = acl.flatMap(({ source, destination, services, action }, index) => {
    const flow = `${endpointMatch(source, 'source')} ${endpointMatch(destination, 'destination')}`;
    const verdict = `counter ${action === 'allow' ? 'accept' : 'drop'} comment "acl[${index}]"`;
    return services.map((service) => `${flow} ${serviceMatch(service)} ${verdict}`);
  });
  const rules = [
    'ct state established,related accept',
    // A reply to a request that took another path must not pass as a new flow. Other packets that
    // conntrack cannot place go on to the rules, since only the way back may have bypassed us.
    'ct state invalid tcp flags & (syn | ack) == syn | ack drop',
    'ct state invalid ip protocol icmp drop',
    ...entries,
  ];
  return ['table ip range {', ...chain('forward', 'drop', rules), '}'];
}
