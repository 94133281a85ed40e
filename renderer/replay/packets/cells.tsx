import type { ReactNode } from 'react';

export function Address({
  address,
  name,
  port,
  process,
}: {
  address: string;
  name?: string;
  port?: number;
  process?: string;
}): ReactNode {
  const host = port !== undefined && address.includes(':') ? `[${address}]` : address;
  const text = port === undefined ? host : `${host}:${port}`;
  return (
    <span title={name ? `${name} ${text}` : text}>
      {name && `${name} `}
      {process && `(${process}) `}
      <span className={name && (port === undefined ? 'faint packet-named-address' : 'faint')}>
        {text}
      </span>
    </span>
  );
}

export function Protocol({ name }: { name: string }): ReactNode {
  return (
    <span className="packet-protocol" data-protocol={name}>
      {name}
    </span>
  );
}
